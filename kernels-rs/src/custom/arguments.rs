//! What a function can take, and where each argument comes from.

use core::array::from_fn;
use core::{ptr, slice};

use bytemuck::Pod;
use half::f16;

use super::image::Image;
use super::{MAX_WORDS, Pixel, fingerprint, mix};
use crate::engine::access::plane::{Plane, Position};
use crate::engine::access::source::{Matrix, Repeat, Source};
use crate::engine::run::contract::Item;
use crate::engine::run::job::MAX_OPERANDS;
use crate::types::element::Element;
use crate::types::point::Point;

/// What the host supplies for an argument.
pub mod kind {
    use core::marker::PhantomData;

    /// A matrix of `P`.
    #[derive(Debug)]
    pub struct Matrix<P>(PhantomData<P>);
    /// The size of the grid.
    #[derive(Debug)]
    pub struct Grid;
    /// A `T`, as words.
    #[derive(Debug)]
    pub struct Parameter<T>(PhantomData<T>);
    /// A continuous matrix of `P`, as its address and length.
    #[derive(Debug)]
    pub struct Table<P>(PhantomData<P>);
    /// Any matrix of `P`, as its address, its pitch and its size.
    #[derive(Debug)]
    pub struct Image<P>(PhantomData<P>);
}

/// What some arguments need.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// Input matrices.
    pub matrices: usize,
    /// Their pixels, and then filler.
    pub pixels: [Item; MAX_OPERANDS],
    /// The size of a pixel of all those together.
    pub pixel_bytes: usize,
    /// Words for parameters and tables.
    pub words: usize,
    /// Whether an image is among them.
    pub gathers: bool,
    /// Differs if the roles or layouts of the arguments do.
    pub fingerprint: u64,
}

impl Signature {
    const NOTHING: Self = Self {
        matrices: 0,
        pixels: [Item::bits::<u8>(1); _],
        pixel_bytes: 0,
        words: 0,
        gathers: false,
        fingerprint: 0,
    };
    /// Word 0 carries the host's fingerprint to the kernel.
    const START: Self = Self { words: 1, ..Self::NOTHING };

    const fn of_matrix<P: Pixel>() -> Self {
        Self {
            matrices: 1,
            pixels: [P::ITEM; _],
            pixel_bytes: size_of::<P>(),
            fingerprint: fingerprint::<P>(1),
            ..Self::NOTHING
        }
    }

    /// These arguments, and then the one argument `next`.
    const fn then(self, next: Self) -> Self {
        let (matrices, words) = (self.matrices + next.matrices, self.words + next.words);
        assert!(matrices <= MAX_OPERANDS, "a kernel reads at most 4 matrices");
        assert!(words <= MAX_WORDS, "a kernel takes at most 1024 bytes of parameters; use a table");
        let pixel_bytes = self.pixel_bytes + next.pixel_bytes;
        let mut pixels = self.pixels;
        if next.matrices > 0 {
            pixels[self.matrices] = next.pixels[0];
        }
        Self {
            matrices,
            pixels,
            pixel_bytes,
            words,
            gathers: self.gathers || next.gathers,
            fingerprint: mix(self.fingerprint, next.fingerprint),
        }
    }
}

/// Hands out a launch's inputs and words in the order of the arguments.
#[derive(Debug)]
pub struct Binder<'a> {
    pub(super) inputs: [Plane; MAX_OPERANDS],
    pub(super) words: &'a [u64],
}

impl<'a> Binder<'a> {
    #[inline(always)]
    fn take_input(&mut self) -> Plane {
        let [first, b, c, d] = self.inputs;
        self.inputs = [b, c, d, first];
        first
    }

    #[inline(always)]
    fn take_words(&mut self, count: usize) -> &'a [u64] {
        let taken;
        (taken, self.words) = self.words.split_at(count);
        taken
    }
}

/// A type that a function can take: a pixel, a [`Point`], an [`Image`], a `&T` parameter or a `&[P]` table.
#[diagnostic::on_unimplemented(
    message = "a kernel's function cannot take `{Self}`",
    note = "it takes pixels, a `Point`, an `Image`, `&T` for a parameter that is `Pod`, and `&[P]` for a table"
)]
pub trait Argument: private::Sealed {
    /// One of [`kind`].
    type Kind;
    /// The argument itself, borrowed no longer than the launch.
    type Value<'a>: Copy;
    /// Where its values come from.
    type Source<'a>: Source<Item = Self::Value<'a>>;
    /// What it needs.
    const SIGNATURE: Signature;

    /// Takes its part of the launch.
    ///
    /// # Safety
    /// The binder's next words must have been packed for this argument.
    unsafe fn source<'a>(binder: &mut Binder<'a>) -> Self::Source<'a>;
}

mod private {
    pub trait Sealed {}
}

/// Not one blanket implementation, which the compiler could not tell from that for `&T`.
macro_rules! pixels {
    ($([$($generics:tt)*] $pixel:ty),*) => {$(
        impl<$($generics)*> private::Sealed for $pixel {}

        impl<$($generics)*> Argument for $pixel {
            type Kind = kind::Matrix<Self>;
            type Value<'a> = Self;
            type Source<'a> = Matrix<Self>;
            const SIGNATURE: Signature = Signature::of_matrix::<Self>();

            #[inline(always)]
            unsafe fn source(binder: &mut Binder<'_>) -> Matrix<Self> {
                Matrix::new(binder.take_input())
            }
        }
    )*};
}

pixels!([] u8, [] i8, [] u16, [] i16, [] i32, [] f16, [] f32, [] f64, [E: Element, const C: usize] [E; C]);

impl private::Sealed for Point {}

impl Argument for Point {
    type Kind = kind::Grid;
    type Value<'a> = Self;
    type Source<'a> = Coordinates;
    const SIGNATURE: Signature =
        Signature { fingerprint: fingerprint::<Self>(2), ..Signature::NOTHING };

    #[inline(always)]
    unsafe fn source(_: &mut Binder<'_>) -> Coordinates {
        Coordinates
    }
}

impl<T: Pod> private::Sealed for &T {}

impl<T: Pod> Argument for &T {
    type Kind = kind::Parameter<T>;
    type Value<'a> = &'a T;
    type Source<'a> = Repeat<&'a T>;
    const SIGNATURE: Signature = {
        assert!(align_of::<T>() <= align_of::<u64>(), "a parameter may be aligned to at most 8");
        Signature {
            words: size_of::<T>().div_ceil(8),
            fingerprint: fingerprint::<T>(3),
            ..Signature::NOTHING
        }
    };

    #[inline(always)]
    unsafe fn source<'a>(binder: &mut Binder<'a>) -> Repeat<&'a T> {
        let words = binder.take_words(Self::SIGNATURE.words);
        // SAFETY: the words are enough for a `T` and aligned for it, and any bits are one.
        Repeat(unsafe { &*words.as_ptr().cast() })
    }
}

impl<P: Pixel> private::Sealed for &[P] {}

impl<P: Pixel> Argument for &[P] {
    type Kind = kind::Table<P>;
    type Value<'a> = &'a [P];
    type Source<'a> = Repeat<&'a [P]>;
    const SIGNATURE: Signature =
        Signature { words: 2, fingerprint: fingerprint::<P>(4), ..Signature::NOTHING };

    #[inline(always)]
    unsafe fn source<'a>(binder: &mut Binder<'a>) -> Repeat<&'a [P]> {
        let words = binder.take_words(2);
        let start = ptr::with_exposed_provenance(words[0] as usize);
        // SAFETY: the host packed the address and length of pixels that nothing writes meanwhile.
        Repeat(unsafe { slice::from_raw_parts(start, words[1] as usize) })
    }
}

impl<P: Pixel> private::Sealed for Image<'_, P> {}

impl<P: Pixel> Argument for Image<'_, P> {
    type Kind = kind::Image<P>;
    type Value<'a> = Image<'a, P>;
    type Source<'a> = Repeat<Image<'a, P>>;
    const SIGNATURE: Signature = Signature {
        words: 3,
        gathers: true,
        fingerprint: fingerprint::<P>(6),
        ..Signature::NOTHING
    };

    #[inline(always)]
    unsafe fn source<'a>(binder: &mut Binder<'a>) -> Repeat<Image<'a, P>> {
        let words = binder.take_words(3);
        let start = ptr::with_exposed_provenance(words[0] as usize);
        // SAFETY: the host has checked the size and the pitch of pixels that nothing writes meanwhile.
        Repeat(unsafe { Image::at(start, words[1] as u32 as usize, bytemuck::cast(words[2])) })
    }
}

/// Each pixel's own position. The host does not flatten rows for a function that takes it.
#[derive(Clone, Copy, Debug)]
pub struct Coordinates;

impl Source for Coordinates {
    type Item = Point;
    type Fetched<const N: usize> = Position;

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> Position {
        at
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, at: Position) -> [Point; N] {
        // Both fit 31 bits. Saying so lets the GPU use its fast 32-bit arithmetic.
        from_fn(|lane| Point::new((at.x as u32 + lane as u32) as usize, at.y as u32 as usize))
    }
}

/// A tuple of [`Argument`]s.
pub trait ArgumentList {
    /// What they need together.
    const SIGNATURE: Signature;
}

/// Arguments that `F` takes, to give an `R`.
pub trait Call<F, R>: ArgumentList {
    /// `function` of the arguments' sources.
    ///
    /// # Safety
    /// The binder's words must have been packed for these arguments.
    unsafe fn source(binder: Binder<'_>, function: F) -> impl Source<Item = R>;
}

/// `a, b, c` as `(a, (b, c))`, in an expression, a pattern or a type.
macro_rules! nest {
    ($last:tt) => { $last };
    ($first:tt $($rest:tt)+) => { ($first, nest!($($rest)+)) };
}
pub(super) use nest;

/// Implements the traits for this tuple, and for each shorter one.
macro_rules! tuples {
    () => {};
    ($first:ident $first_value:ident $($rest:tt)*) => {
        tuples!(@this $first $first_value $($rest)*);
        tuples!($($rest)*);
    };
    (@this $($type:ident $value:ident)+) => {
        impl<$($type: Argument),+> ArgumentList for ($($type,)+) {
            const SIGNATURE: Signature = Signature::START$(.then($type::SIGNATURE))+;
        }

        impl<Function, R: Copy, $($type: Argument),+> Call<Function, R> for ($($type,)+)
        where
            Function: Copy + for<'a> Fn($($type::Value<'a>),+) -> R,
        {
            #[inline(always)]
            unsafe fn source(mut binder: Binder<'_>, function: Function) -> impl Source<Item = R> {
                // SAFETY: the caller vouches for the words, which are taken in order.
                let ($($value,)+) = unsafe { ($($type::source(&mut binder),)+) };
                nest!($($value)+).map(#[inline(always)] move |nest!($($value)+)| function($($value),+))
            }
        }
    };
}

tuples!(A a B b C c D d E e F f G g H h);
