//! Comparing elements without a branch.

use bytemuck::Pod;
use gpu_kernels::Element;
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::engine::access::pairs::BytePair;

/// Values that have an order. A NaN is skipped.
pub trait Ordered: Copy {
    /// What no other is above.
    const TOP: Self;

    /// The lesser.
    fn lower(self, other: Self) -> Self;

    /// The greater.
    fn higher(self, other: Self) -> Self;
}

macro_rules! ordered {
    ($($type:ty: $top:expr, $lower:path, $higher:path;)*) => {$(
        impl Ordered for $type {
            const TOP: Self = $top;

            #[inline(always)]
            fn lower(self, other: Self) -> Self {
                $lower(self, other)
            }

            #[inline(always)]
            fn higher(self, other: Self) -> Self {
                $higher(self, other)
            }
        }
    )*};
}

ordered! {
    u8: Self::MAX, Ord::min, Ord::max;
    u16: Self::MAX, Ord::min, Ord::max;
    u32: Self::MAX, Ord::min, Ord::max;
    f32: Self::INFINITY, Element::lesser, Element::greater;
    BytePair: Self(0x00ff_00ff), BytePair::lesser, BytePair::greater;
}

/// An element that can be compared.
pub trait Ranked: Pod {
    /// How it is held meanwhile. A GPU's registers are whole words, and a CPU's vectors take the more
    /// elements the smaller they are.
    type Held: Ordered + From<Self>;

    /// The element, with the bits of `flip` turned.
    fn released(held: Self::Held, flip: u32) -> Self;
}

macro_rules! ranked {
    ($($type:ty),*) => {$(
        impl Ranked for $type {
            #[cfg(target_arch = "nvptx64")]
            type Held = u32;
            #[cfg(not(target_arch = "nvptx64"))]
            type Held = Self;

            #[inline(always)]
            fn released(held: Self::Held, flip: u32) -> Self {
                (held ^ flip as Self::Held) as Self
            }
        }
    )*};
}

ranked!(u8, u16);

impl Ranked for f32 {
    type Held = Self;

    #[inline(always)]
    fn released(held: Self, flip: u32) -> Self {
        Self::from_bits(held.to_bits() ^ flip)
    }
}

/// The value at `rank`, counted from 0, among all of two sorted lists.
///
/// The `rank + 1` least values are a start of one list and a start of the other. Of all such choices,
/// they are the one whose greatest value is least.
#[inline(always)]
pub(crate) fn ranked<V: Ordered>(a: &[V], b: &[V], rank: usize) -> V {
    let greatest = |of_a: usize| match (of_a.checked_sub(1), rank.checked_sub(of_a)) {
        (Some(in_a), Some(in_b)) => a[in_a].higher(b[in_b]),
        (Some(in_a), None) => a[in_a],
        (None, _) => b[rank],
    };
    let fewest = (rank + 1).saturating_sub(b.len());
    let mut least = greatest(fewest);
    // A loop of fixed length unrolls before `rank` is known.
    for of_a in 1..a.len() + 1 {
        if fewest < of_a && of_a <= rank + 1 {
            least = least.lower(greatest(of_a));
        }
    }
    least
}

/// `N` values of two sorted lists together, in order from the rank `first` on.
#[inline(always)]
pub(crate) fn merged<V: Ordered, const N: usize>(a: &[V], b: &[V], first: usize) -> [V; N] {
    each(
        #[inline(always)]
        |index| ranked(a, b, first + index),
    )
}

/// `values` in order.
#[inline(always)]
pub(crate) fn sorted<V: Ordered, const N: usize>(mut values: [V; N]) -> [V; N] {
    // Neighbours trade places, from the even ones and the odd ones in turn.
    for round in 0..N {
        for at in 0..N - 1 {
            if at % 2 == round % 2 {
                let (a, b) = (values[at], values[at + 1]);
                (values[at], values[at + 1]) = (a.lower(b), a.higher(b));
            }
        }
    }
    values
}
