//! Pixel types, at compile time and at run time.

use std::fmt::{self, Debug};

use bytemuck::Pod;
use gpu_kernels::{Depth, Element, f16};

use super::error::{Error, Result};
use super::scalar::Scalar;

/// The depth and channel count of a pixel, as a value. It prints as `u8` or `u8x3`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[doc(alias = "CV_MAKETYPE")]
pub struct PixelType {
    depth: Depth,
    channels: u16,
}

impl PixelType {
    /// The most channels that a pixel can have.
    pub const MAX_CHANNELS: usize = 512;

    /// The type of `channels` elements of `depth`.
    pub fn new(depth: Depth, channels: usize) -> Result<Self> {
        if !(1..=Self::MAX_CHANNELS).contains(&channels) {
            return Err(Error::InvalidChannels { channels });
        }
        Ok(Self { depth, channels: channels as u16 })
    }

    /// The type of each channel.
    pub const fn depth(self) -> Depth {
        self.depth
    }

    /// The number of channels.
    pub const fn channels(self) -> usize {
        self.channels as usize
    }

    /// The size of a pixel in bytes.
    pub const fn bytes(self) -> usize {
        self.depth.bytes() * self.channels()
    }

    /// This type, if a result of it can be a matrix of `P`.
    pub(crate) fn of_kind<P: PixelKind>(self) -> Result<Self> {
        self.require(P::KNOWN.unwrap_or(self), "result").map(|()| self)
    }

    pub(crate) fn require(self, expected: Self, operand: &'static str) -> Result<()> {
        if self == expected {
            Ok(())
        } else {
            Err(Error::TypeMismatch { operand, expected, found: self })
        }
    }
}

impl From<Depth> for PixelType {
    /// One channel of `depth`.
    fn from(depth: Depth) -> Self {
        Self { depth, channels: 1 }
    }
}

impl fmt::Display for PixelType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.channels {
            1 => write!(f, "{}", self.depth),
            channels => write!(f, "{}x{channels}", self.depth),
        }
    }
}

impl Debug for PixelType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Stands for the pixel type of a matrix that knows it only at run time.
#[derive(Clone, Copy, Debug)]
pub enum Dyn {}

/// What a matrix's type parameter can be: a [`Pixel`], or [`Dyn`].
pub trait PixelKind: Copy + Send + Sync + 'static + private::Sealed {
    /// How the value of one channel is reported: as its own type, or as `f64` for [`Dyn`].
    type Value: Element;
    /// A `T` for each channel: `T` itself for a lone element, an array for an array, and a `Vec`
    /// for [`Dyn`].
    type PerChannel<T>;
    /// One channel on its own: the element, or [`Dyn`].
    type Plane: PixelKind;
    /// The pixel of an [`Expr`](crate::Expr) of such a matrix: as many channels of `f64`, or [`Dyn`].
    type Real: PixelKind;
    /// How the sum of one channel is reported: as `i64`, or `i128` for `i32`, so that it is exact.
    /// For floats and [`Dyn`] it is the nearest `f64`.
    type Sum: Total;
    /// What a host buffer is made of: pixels, or bytes for [`Dyn`].
    type Unit: Pod + Send + Sync;

    /// One value for each channel as a slice, for code that is generic over the pixel type.
    fn each_channel<T>(channels: &Self::PerChannel<T>) -> &[T];

    #[doc(hidden)]
    const KNOWN: Option<PixelType>;

    #[doc(hidden)]
    fn per_channel<T>(channels: usize, value: impl FnMut(usize) -> T) -> Self::PerChannel<T>;
}

/// A pixel type that is known at compile time: an [`Element`], or an array of 1 to 512 of them.
pub trait Pixel: Pod + PixelKind<Unit = Self> {
    /// This type as a value, such as `<[u8; 3]>::TYPE`.
    const TYPE: PixelType;
}

/// The type of a sum: `i64`, `i128` or `f64`.
pub trait Total:
    Copy + Debug + fmt::Display + PartialOrd + Into<Scalar> + Send + Sync + 'static + private::Sealed
{
    /// The nearest `f64`.
    fn as_f64(self) -> f64 {
        self.into().values()[0]
    }

    /// From the nearest `f64` to the sum, and what that leaves over.
    #[doc(hidden)]
    fn of(parts: [f64; 2]) -> Self;
}

impl Total for f64 {
    fn of([nearest, _]: [f64; 2]) -> Self {
        nearest
    }
}

impl Total for i128 {
    fn of([nearest, rest]: [f64; 2]) -> Self {
        nearest as Self + rest as Self
    }
}

impl Total for i64 {
    /// It would take 256 TiB of 16-bit elements to overflow.
    fn of(parts: [f64; 2]) -> Self {
        i128::of(parts) as Self
    }
}

mod private {
    pub trait Sealed {}
}

impl private::Sealed for i64 {}
impl private::Sealed for i128 {}
impl private::Sealed for Dyn {}

impl PixelKind for Dyn {
    type Value = f64;
    type PerChannel<T> = Vec<T>;
    type Plane = Self;
    type Real = Self;
    type Sum = f64;
    type Unit = u8;
    const KNOWN: Option<PixelType> = None;

    fn each_channel<T>(channels: &Vec<T>) -> &[T] {
        channels
    }

    fn per_channel<T>(channels: usize, value: impl FnMut(usize) -> T) -> Vec<T> {
        (0..channels).map(value).collect()
    }
}

macro_rules! lone_elements {
    ($($element:ty: $sum:ty),*) => {$(
        impl private::Sealed for $element {}

        impl PixelKind for $element {
            type Value = Self;
            type PerChannel<T> = T;
            type Plane = Self;
            type Real = f64;
            type Sum = $sum;
            type Unit = Self;
            const KNOWN: Option<PixelType> = Some(Self::TYPE);

            fn each_channel<T>(channel: &T) -> &[T] {
                std::slice::from_ref(channel)
            }

            fn per_channel<T>(_: usize, mut value: impl FnMut(usize) -> T) -> T {
                value(0)
            }
        }

        impl Pixel for $element {
            const TYPE: PixelType = <[Self; 1]>::TYPE;
        }
    )*};
}

lone_elements!(u8: i64, i8: i64, u16: i64, i16: i64, i32: i128, f16: f64, f32: f64, f64: f64);

impl<E: Element, const C: usize> private::Sealed for [E; C] {}

impl<E: Element + Pixel, const C: usize> PixelKind for [E; C] {
    type Value = E;
    type PerChannel<T> = [T; C];
    type Plane = E;
    type Real = [f64; C];
    type Sum = E::Sum;
    type Unit = Self;
    const KNOWN: Option<PixelType> = Some(Self::TYPE);

    fn each_channel<T>(channels: &[T; C]) -> &[T] {
        channels
    }

    fn per_channel<T>(_: usize, value: impl FnMut(usize) -> T) -> [T; C] {
        std::array::from_fn(value)
    }
}

impl<E: Element + Pixel, const C: usize> Pixel for [E; C] {
    const TYPE: PixelType = {
        assert!(C >= 1 && C <= PixelType::MAX_CHANNELS, "a pixel has 1 to 512 channels");
        PixelType { depth: E::DEPTH, channels: C as u16 }
    };
}
