//! What a function can return, and where it goes.

use super::arguments::nest;
use super::lanes::Lanes;
use super::{Pixel, fingerprint, mix};
use crate::engine::access::packet::lanes_for;
use crate::engine::access::plane::Plane;
use crate::engine::access::sink::Blend;
use crate::engine::access::source::Matrix;
use crate::engine::run::contract::Item;

/// A pixel for each output matrix: one pixel, or a tuple of two to four.
pub trait Outputs: Copy + private::Sealed {
    /// The same pixels as nested pairs, which is how sinks combine.
    type Nested: Copy;
    /// Their types.
    const ITEMS: &[Item];
    /// Stands in where there is no result.
    const BLANK: Self;
    /// The packet that makes the largest pixel whole chunks. A longer one would store slowly.
    const LANES: usize;
    /// Differs if the number or layouts of the pixels do.
    const FINGERPRINT: u64;

    /// Regroups the pixels.
    fn nested(self) -> Self::Nested;

    /// The matrices at `planes`.
    fn sink(planes: &[Plane]) -> impl Blend<Item = Self::Nested>;
}

mod private {
    pub trait Sealed {}
}

impl<P: Pixel> private::Sealed for P {}

impl<P: Pixel> Outputs for P {
    type Nested = P;
    const ITEMS: &[Item] = &[P::ITEM];
    // SAFETY: a pixel is numbers, for which zero bits are a value.
    const BLANK: Self = unsafe { core::mem::zeroed() };
    const LANES: usize = lanes_for(size_of::<P>());
    const FINGERPRINT: u64 = fingerprint::<P>(5);

    #[inline(always)]
    fn nested(self) -> P {
        self
    }

    #[inline(always)]
    fn sink(planes: &[Plane]) -> impl Blend<Item = P> {
        Lanes(Matrix::new(planes[0]))
    }
}

macro_rules! tuple {
    ($($type:ident $value:ident $index:tt),+) => {
        impl<$($type: Pixel),+> private::Sealed for ($($type),+) {}

        impl<$($type: Pixel),+> Outputs for ($($type),+) {
            type Nested = nest!($($type)+);
            const ITEMS: &[Item] = &[$($type::ITEM),+];
            const BLANK: Self = ($($type::BLANK),+);
            const LANES: usize = 1 << ($($type::LANES)|+).trailing_zeros();
            const FINGERPRINT: u64 = {
                let mut fingerprint = 0;
                $(fingerprint = mix(fingerprint, $type::FINGERPRINT);)+
                fingerprint
            };

            #[inline(always)]
            fn nested(self) -> Self::Nested {
                let ($($value),+) = self;
                nest!($($value)+)
            }

            #[inline(always)]
            fn sink(planes: &[Plane]) -> impl Blend<Item = Self::Nested> {
                $(let $value = Lanes(Matrix::<$type>::new(planes[$index]));)+
                nest!($($value)+)
            }
        }
    };
}

tuple!(A a 0, B b 1);
tuple!(A a 0, B b 1, C c 2);
tuple!(A a 0, B b 1, C c 2, D d 3);

/// What a function returns: [`Outputs`], or an `Option` of them to leave some pixels out.
#[diagnostic::on_unimplemented(
    message = "a kernel's function cannot return `{Self}`",
    note = "it returns a pixel, a tuple of two to four, or an `Option` of either"
)]
pub trait Outcome: Copy {
    /// The pixels, when there are any.
    type Outputs: Outputs;
    /// Whether there may be none.
    const IS_PARTIAL: bool;

    /// The pixels, or blanks, and a mask byte that says which.
    fn split(self) -> (Self::Outputs, u8);
}

impl<O: Outputs> Outcome for O {
    type Outputs = O;
    const IS_PARTIAL: bool = false;

    #[inline(always)]
    fn split(self) -> (O, u8) {
        (self, 1)
    }
}

impl<O: Outputs> Outcome for Option<O> {
    type Outputs = O;
    const IS_PARTIAL: bool = true;

    #[inline(always)]
    fn split(self) -> (O, u8) {
        (self.unwrap_or(O::BLANK), self.is_some().into())
    }
}
