//! What a filter makes of the elements in its window.

use core::hint::select_unpredictable;
use core::marker::PhantomData;

use bytemuck::Pod;
use gpu_kernels::engine::access::image::Image;
use gpu_kernels::engine::access::lanes::{each_in_rows, next_round};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::math::{floor_to_byte, mul_add, sqrt, to_f32};
use gpu_kernels::{Depth, Element};

use crate::filter::{Filter, Finish};
use crate::order::{Ordered, Ranked};

/// A way to combine elements.
pub trait Arithmetic {
    /// An element of the source.
    type Element: Pod;
    /// A total, in registers.
    type Value: Copy;
    /// The same in a sheet.
    type Kept: Pod;
    /// What each tap has.
    type Weight: Copy;
    /// The source's elements.
    const SOURCES: &'static [Item];
    /// The outputs'.
    const OUTPUTS: &'static [Item];
    /// The total of no elements.
    const NOTHING: Self::Value;
    /// A weight to [`add`](Self::add) with, if that ignores it. Totals can then be shared between windows.
    const ANY_WEIGHT: Option<Self::Weight> = None;
    /// The most weights along one line of a separable filter.
    const MOST_TAPS: u32 = u32::MAX;
    /// Whether an element is already such a total as a sheet keeps.
    const KEEPS_ELEMENTS: bool;

    /// An element as a total of one.
    fn of(element: Self::Element) -> Self::Value;

    /// A total for a sheet.
    fn keep(total: Self::Value) -> Self::Kept;

    /// And back.
    fn recall(kept: Self::Kept) -> Self::Value;

    /// `total` with one more.
    fn add(total: Self::Value, value: Self::Value, weight: Self::Weight) -> Self::Value;

    /// Whether it can write these outputs, given the source.
    fn can_put(images: &Images, filter: &Filter) -> bool;

    /// Writes totals as [`Tile::put`] does.
    ///
    /// # Safety
    /// The same, for outputs that it can write.
    unsafe fn put<const WIDE: bool, const ROWS: usize, const N: usize>(
        to: (&Tile<WIDE>, &Images, &Filter),
        at: [u32; 2],
        totals: [[Self::Value; N]; ROWS],
    );
}

/// The depths that sums can be stored in.
pub const SUM_DEPTHS: [Depth; 6] =
    [Depth::U8, Depth::U16, Depth::I16, Depth::I32, Depth::F32, Depth::F64];

impl Finish {
    /// Whether `output`, which is an image of bytes, has the size and the channels of `source`.
    fn suits(&self, source: Image, output: Image) -> bool {
        let bytes = self.depth.bytes();
        SUM_DEPTHS.contains(&self.depth)
            && (output.size(), output.channels) == (source.size(), source.channels * bytes as u32)
            && (output.start.addr() | output.pitch as usize).is_multiple_of(bytes)
    }

    #[inline(always)]
    pub(crate) fn scaled(&self, sum: f32) -> f32 {
        mul_add(sum, self.scale, self.delta)
    }

    /// # Safety
    /// As for [`Tile::put`], with an output that this suits.
    #[inline(always)]
    unsafe fn put<const WIDE: bool, const ROWS: usize, const N: usize>(
        &self,
        (tile, output): (&Tile<WIDE>, Image),
        at: [u32; 2],
        value: impl Fn(usize, usize) -> f32,
    ) {
        let values: [[f32; N]; ROWS] = each_in_rows(value);
        macro_rules! all {
            ($convert:expr) => {
                each_in_rows::<_, ROWS, N>(|row, index| $convert(values[row][index]))
            };
        }
        // SAFETY: the output's elements have the size of this depth's.
        unsafe {
            match self.depth {
                Depth::U8 => tile.put(
                    output,
                    at,
                    match self.rounds_down {
                        true => all!(floor_to_byte),
                        false => all!(u8::round_from_f32),
                    },
                ),
                Depth::U16 | Depth::I16 => tile.put(
                    output,
                    at,
                    match self.depth {
                        Depth::U16 => all!(u16::round_from_f32),
                        _ => all!(|sum| i16::round_from_f32(sum) as u16),
                    },
                ),
                Depth::F64 => tile.put(output, at, all!(f64::from)),
                _ => tile.put(
                    output,
                    at,
                    match self.depth {
                        Depth::I32 => all!(|sum| i32::round_from_f32(sum) as u32),
                        _ => all!(f32::to_bits),
                    },
                ),
            }
        }
    }
}

/// Sums in `f32`, of weighted elements unless they are `PLAIN`.
#[derive(Debug)]
pub struct Sums<T, const PLAIN: bool>(PhantomData<T>);

impl<T: Element, const PLAIN: bool> Arithmetic for Sums<T, PLAIN> {
    type Element = T;
    type Value = f32;
    type Kept = f32;
    type Weight = f32;
    const SOURCES: &[Item] = &[Item::gathered::<T>(1)];
    const OUTPUTS: &[Item] = &[Item::moved::<u8>(1)];
    // Adding −0 changes nothing, so the compiler can leave it out.
    const NOTHING: f32 = if PLAIN { -0.0 } else { 0.0 };
    const ANY_WEIGHT: Option<f32> = if PLAIN { Some(1.0) } else { None };
    const KEEPS_ELEMENTS: bool = matches!(T::DEPTH, Depth::F32);

    #[inline(always)]
    fn of(element: T) -> f32 {
        to_f32(element)
    }

    #[inline(always)]
    fn keep(total: f32) -> f32 {
        total
    }

    #[inline(always)]
    fn recall(kept: f32) -> f32 {
        kept
    }

    #[inline(always)]
    fn add(total: f32, value: f32, weight: f32) -> f32 {
        if PLAIN { total + value } else { mul_add(value, weight, total) }
    }

    fn can_put(images: &Images, filter: &Filter) -> bool {
        filter.finish.suits(images.sources[0], images.outputs[0])
    }

    #[inline(always)]
    unsafe fn put<const WIDE: bool, const ROWS: usize, const N: usize>(
        (tile, images, Filter { finish, .. }): (&Tile<WIDE>, &Images, &Filter),
        at: [u32; 2],
        totals: [[f32; N]; ROWS],
    ) {
        let value = |row: usize, index: usize| finish.scaled(totals[row][index]);
        // SAFETY: the caller's promise is the same.
        unsafe { finish.put::<WIDE, ROWS, N>((tile, images.outputs[0]), at, value) }
    }
}

/// The longest side of [`Gradients`]. A tile has room for no more, on every kind of pixel.
pub const LARGEST_GRADIENT: u32 = 7;

/// Two weighted sums at once. They go to outputs 0 and 1, or else the length of the pair to output 0.
#[derive(Debug)]
pub struct Gradients<T>(PhantomData<T>);

impl<T: Element> Arithmetic for Gradients<T> {
    type Element = T;
    type Value = [f32; 2];
    type Kept = u64;
    type Weight = [f32; 2];
    const SOURCES: &[Item] = &[Item::gathered::<T>(1)];
    const OUTPUTS: &[Item] = &[Item::moved::<u8>(1); 2];
    const NOTHING: [f32; 2] = [0.0; 2];
    const MOST_TAPS: u32 = LARGEST_GRADIENT;
    const KEEPS_ELEMENTS: bool = false;

    #[inline(always)]
    fn of(element: T) -> [f32; 2] {
        [to_f32(element); 2]
    }

    #[inline(always)]
    fn keep(total: [f32; 2]) -> u64 {
        bytemuck::cast(total)
    }

    #[inline(always)]
    fn recall(kept: u64) -> [f32; 2] {
        bytemuck::cast(kept)
    }

    #[inline(always)]
    fn add(total: [f32; 2], value: [f32; 2], weight: [f32; 2]) -> [f32; 2] {
        [mul_add(value[0], weight[0], total[0]), mul_add(value[1], weight[1], total[1])]
    }

    fn can_put(images: &Images, filter: &Filter) -> bool {
        let suits = |output| filter.finish.suits(images.sources[0], output);
        suits(images.outputs[0]) && (suits(images.outputs[1]) || !images.outputs[1].exists())
    }

    #[inline(always)]
    unsafe fn put<const WIDE: bool, const ROWS: usize, const N: usize>(
        (tile, images, Filter { finish, .. }): (&Tile<WIDE>, &Images, &Filter),
        at: [u32; 2],
        totals: [[[f32; 2]; N]; ROWS],
    ) {
        let ([first, second, _], mut round) = (images.outputs, 0);
        while round < 1 + u32::from(second.exists()) {
            let mut values: [[f32; N]; ROWS] = each_in_rows(|row, index| {
                let [x, y] = totals[row][index];
                select_unpredictable(round == 0, x, y)
            });
            if !second.exists() {
                values = each_in_rows(|row, index| {
                    let [x, y] = totals[row][index];
                    sqrt(mul_add(x, x, y * y))
                });
            }
            let output = Image {
                start: select_unpredictable(round == 0, first.start, second.start),
                pitch: select_unpredictable(round == 0, first.pitch, second.pitch),
                ..first
            };
            let value = |row: usize, index: usize| finish.scaled(values[row][index]);
            // SAFETY: the caller's promise is the same.
            unsafe { finish.put::<WIDE, ROWS, N>((tile, output), at, value) };
            round = next_round(round);
        }
    }
}

/// The least element. An integer `T` stands only for a size, as the window's flip sets the order.
#[derive(Debug)]
pub struct Least<T>(PhantomData<T>);

impl<T: Ranked> Arithmetic for Least<T> {
    type Element = T;
    type Value = T::Held;
    type Kept = T;
    type Weight = f32;
    const SOURCES: &[Item] = &[Item::moved::<T>(1)];
    const OUTPUTS: &[Item] = Self::SOURCES;
    const NOTHING: T::Held = Ordered::TOP;
    const ANY_WEIGHT: Option<f32> = Some(1.0);
    const KEEPS_ELEMENTS: bool = true;

    #[inline(always)]
    fn of(element: T) -> T::Held {
        element.into()
    }

    #[inline(always)]
    fn keep(total: T::Held) -> T {
        T::released(total, 0)
    }

    #[inline(always)]
    fn recall(kept: T) -> T::Held {
        kept.into()
    }

    #[inline(always)]
    fn add(total: T::Held, value: T::Held, _: f32) -> T::Held {
        total.lower(value)
    }

    fn can_put(images: &Images, _: &Filter) -> bool {
        are_alike(images.sources[0], images.outputs[0])
    }

    #[inline(always)]
    unsafe fn put<const WIDE: bool, const ROWS: usize, const N: usize>(
        (tile, images, filter): (&Tile<WIDE>, &Images, &Filter),
        at: [u32; 2],
        totals: [[T::Held; N]; ROWS],
    ) {
        let element =
            |row: usize, index: usize| T::released(totals[row][index], filter.window.flip);
        // SAFETY: the caller's promise is the same.
        unsafe { tile.put(images.outputs[0], at, each_in_rows::<_, ROWS, N>(element)) }
    }
}

/// Whether they have the same size and channels.
pub(crate) fn are_alike(a: Image, b: Image) -> bool {
    (a.size(), a.channels) == (b.size(), b.channels)
}
