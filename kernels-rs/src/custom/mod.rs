//! Users' own functions as kernels.
//!
//! A function's signature says everything: each argument becomes a [`Source`], the function is
//! mapped over them, and its result says what the [`Sink`](crate::engine::access::sink::Sink) is.

pub mod arguments;
pub mod bodies;
pub(crate) mod declare;
pub mod image;
mod lanes;
pub mod outputs;

use half::f16;

use self::arguments::{Binder, Signature};
use self::outputs::Outcome;
use crate::engine::access::lanes::each;
use crate::engine::access::source::Source;
use crate::engine::run::contract::Item;
use crate::types::element::Element;

/// The most words of parameters and tables that a function can take, its fingerprint included.
pub const MAX_WORDS: usize = 129;

/// A declared function. Only the declaring macros implement this.
pub trait Function {
    /// What it returns.
    type Outcome: Outcome;
    /// What it takes.
    const SIGNATURE: Signature;

    /// The function's results over the grid.
    ///
    /// # Safety
    /// The binder's words must have been packed for this signature.
    unsafe fn source(binder: Binder<'_>) -> impl Source<Item = Self::Outcome>;
}

/// A pixel: an [`Element`](crate::Element), or an array of them.
pub trait Pixel: bytemuck::Pod + private::Sealed {
    /// The type of each channel.
    type Element: Element;
    /// The number of channels.
    const CHANNELS: usize = size_of::<Self>() / size_of::<Self::Element>();
    /// Its type, for a kernel's contract.
    const ITEM: Item = Item::of::<Self::Element>(Self::CHANNELS);

    /// The one with `value` of each channel.
    fn from_channels(value: impl FnMut(usize) -> Self::Element) -> Self;

    /// One of its channels.
    fn channel(self, index: usize) -> Self::Element;
}

mod private {
    pub trait Sealed {}
}

macro_rules! lone_elements {
    ($($element:ty),*) => {$(
        impl private::Sealed for $element {}

        impl Pixel for $element {
            type Element = Self;

            #[inline(always)]
            fn from_channels(mut value: impl FnMut(usize) -> Self) -> Self {
                value(0)
            }

            #[inline(always)]
            fn channel(self, _: usize) -> Self {
                self
            }
        }
    )*};
}

lone_elements!(u8, i8, u16, i16, i32, f16, f32, f64);

impl<E: Element, const C: usize> private::Sealed for [E; C] {}

impl<E: Element, const C: usize> Pixel for [E; C] {
    type Element = E;

    #[inline(always)]
    fn from_channels(value: impl FnMut(usize) -> E) -> Self {
        each(value)
    }

    #[inline(always)]
    fn channel(self, index: usize) -> E {
        self[index]
    }
}

/// Mixes `value` into a fingerprint.
const fn mix(fingerprint: u64, value: u64) -> u64 {
    (fingerprint ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

/// The fingerprint of a `T` in the role numbered `role`.
const fn fingerprint<T>(role: u64) -> u64 {
    mix(mix(mix(1, role), size_of::<T>() as u64), align_of::<T>() as u64)
}
