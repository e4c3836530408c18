//! What operations accept. These traits are sealed, and their hidden methods are not public API.

use gpu_kernels::engine::run::job::MAX_OPERANDS;
use smallvec::{SmallVec, smallvec};

use super::masked::Masked;
use super::output::{AnyDestination, AnyOutput};
use super::storage::{Storage, StorageMut};
use super::{Mat, MatView, MatViewMut};
use crate::types::pixel::{Dyn, PixelKind};
use crate::types::scalar::Scalar;

pub(crate) type Views<'a> = SmallVec<[MatView<'a>; MAX_OPERANDS]>;
pub(crate) type Outputs<'a> = SmallVec<[AnyOutput<'a>; MAX_OPERANDS]>;

mod private {
    pub trait Sealed {}

    /// Apart from `Sealed`, because any type can get it by converting into a scalar.
    pub trait MatrixOrScalar {}

    #[diagnostic::on_unimplemented(
        message = "a mask has pixels of `u8`, not `{Self}`",
        note = "`stream.eval::<u8>(matrix.expr().ne(0))` makes a mask of any matrix"
    )]
    pub trait Bytes {}
}

impl<S, P> private::Sealed for Mat<S, P> {}
impl<S, P> private::Sealed for &Mat<S, P> {}
impl<S, P> private::Sealed for &mut Mat<S, P> {}
impl<V, M> private::Sealed for Masked<V, M> {}
impl<S, P> private::MatrixOrScalar for Mat<S, P> {}
impl<S, P> private::MatrixOrScalar for &Mat<S, P> {}
impl<T: Into<Scalar>> private::MatrixOrScalar for T {}

/// A matrix to read: a reference to any matrix or view, or a [`MatView`] by value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a matrix to read",
    note = "pass `&matrix`, or `matrix.view()`"
)]
pub trait Input: private::Sealed {
    /// Its pixel type.
    type Pixel: PixelKind;

    /// A view of all of it, which can be asked its size and passed on any number of times.
    fn as_view(&self) -> MatView<'_, Self::Pixel> {
        self.as_input().assume()
    }

    #[doc(hidden)]
    fn as_input(&self) -> MatView<'_>;
}

impl<S: Storage, P: PixelKind> Input for &Mat<S, P> {
    type Pixel = P;

    fn as_input(&self) -> MatView<'_> {
        self.view().into_dyn()
    }
}

impl<P: PixelKind> Input for MatView<'_, P> {
    type Pixel = P;

    fn as_input(&self) -> MatView<'_> {
        self.into_dyn()
    }
}

/// An [`Input`] that selects pixels: one of `u8`, of an array of `u8`, or of [`Dyn`].
pub trait Mask: Input {}

impl<I: Input<Pixel: private::Bytes>> Mask for I {}

impl private::Bytes for u8 {}
impl<const C: usize> private::Bytes for [u8; C] {}
impl private::Bytes for Dyn {}

/// A matrix to write: a mutable reference to an owner or an exclusive view, or a [`MatViewMut`]
/// by value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a matrix to write",
    note = "pass `&mut matrix`, or `matrix.view_mut()`"
)]
pub trait Output: private::Sealed {
    /// Its pixel type.
    type Pixel: PixelKind;

    /// An exclusive view of all of it, to pass on without giving this up.
    fn as_view_mut(&mut self) -> MatViewMut<'_, Self::Pixel> {
        self.as_output().assume()
    }

    #[doc(hidden)]
    fn as_output(&mut self) -> MatViewMut<'_>;
}

impl<S: StorageMut, P: PixelKind> Output for &mut Mat<S, P> {
    type Pixel = P;

    fn as_output(&mut self) -> MatViewMut<'_> {
        self.view_mut().into_dyn()
    }
}

impl<P: PixelKind> Output for MatViewMut<'_, P> {
    type Pixel = P;

    fn as_output(&mut self) -> MatViewMut<'_> {
        self.view_mut().into_dyn()
    }
}

/// Pixels to read: any [`Input`], or a [`Masked`] view.
pub trait Selection: private::Sealed {
    /// Their type.
    type Pixel: PixelKind;

    #[doc(hidden)]
    fn as_selection(&self) -> (MatView<'_>, Option<MatView<'_>>);
}

impl<I: Input> Selection for I {
    type Pixel = I::Pixel;

    fn as_selection(&self) -> (MatView<'_>, Option<MatView<'_>>) {
        (self.as_input(), None)
    }
}

impl<V: Input, M: Mask> Selection for Masked<V, M> {
    type Pixel = V::Pixel;

    fn as_selection(&self) -> (MatView<'_>, Option<MatView<'_>>) {
        (self.view.as_input(), Some(self.mask.as_input()))
    }
}

/// Pixels to write: any [`Output`], or one that is [`Masked`].
pub trait Destination: private::Sealed {
    /// Their type.
    type Pixel: PixelKind;

    #[doc(hidden)]
    fn as_destination(&mut self) -> AnyDestination<'_>;
}

impl<O: Output> Destination for O {
    type Pixel = O::Pixel;

    fn as_destination(&mut self) -> AnyDestination<'_> {
        AnyOutput::from(self.as_output()).under(None)
    }
}

impl<V: Output, M: Mask> Destination for Masked<V, M> {
    type Pixel = V::Pixel;

    fn as_destination(&mut self) -> AnyDestination<'_> {
        AnyDestination { mask: Some(self.mask.as_input()), output: self.view.as_output().into() }
    }
}

/// A tuple of two to four [`Input`]s.
pub trait Inputs: private::Sealed {
    /// The tuple of their pixel types.
    type Pixels;

    #[doc(hidden)]
    fn as_inputs(&self) -> Views<'_>;
}

/// A [`Destination`], or a tuple of two to four [`Output`]s, which [`Masked::new`] can put under
/// one mask.
pub trait Destinations: private::Sealed {
    /// The pixel type, or the tuple of them.
    type Pixels;

    #[doc(hidden)]
    fn as_destinations(&mut self) -> (Outputs<'_>, Option<MatView<'_>>);
}

impl<D: Destination> Destinations for D {
    type Pixels = D::Pixel;

    fn as_destinations(&mut self) -> (Outputs<'_>, Option<MatView<'_>>) {
        let AnyDestination { output, mask } = self.as_destination();
        (smallvec![output], mask)
    }
}

macro_rules! tuple {
    ($($type:ident $index:tt),+) => {
        impl<$($type),+> private::Sealed for ($($type),+) {}

        impl<$($type: Input),+> Inputs for ($($type),+) {
            type Pixels = ($($type::Pixel),+);

            fn as_inputs(&self) -> Views<'_> {
                smallvec![$(self.$index.as_input()),+]
            }
        }

        impl<$($type: Output),+> Destinations for ($($type),+) {
            type Pixels = ($($type::Pixel),+);

            fn as_destinations(&mut self) -> (Outputs<'_>, Option<MatView<'_>>) {
                (smallvec![$(self.$index.as_output().into()),+], None)
            }
        }

        impl<$($type: Output),+, M: Mask> Destinations for Masked<($($type),+), M> {
            type Pixels = ($($type::Pixel),+);

            fn as_destinations(&mut self) -> (Outputs<'_>, Option<MatView<'_>>) {
                (self.view.as_destinations().0, Some(self.mask.as_input()))
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);

/// The second operand for pixels of `P`: a reference to a matrix of the same size and type, a
/// [`MatView`] of them, or anything that converts into a [`Scalar`].
pub trait Operand<P>: private::MatrixOrScalar {
    #[doc(hidden)]
    fn as_operand(&self) -> AnyOperand<'_>;
}

/// An [`Operand`] without its type.
#[derive(Clone, Copy, Debug)]
pub enum AnyOperand<'a> {
    Matrix(MatView<'a>),
    Scalar(Scalar),
}

impl<S: Storage, P: PixelKind> Operand<P> for &Mat<S, P> {
    fn as_operand(&self) -> AnyOperand<'_> {
        AnyOperand::Matrix(self.as_input())
    }
}

impl<P: PixelKind> Operand<P> for MatView<'_, P> {
    fn as_operand(&self) -> AnyOperand<'_> {
        AnyOperand::Matrix(self.as_input())
    }
}

impl<P, T: Into<Scalar> + Copy> Operand<P> for T {
    fn as_operand(&self) -> AnyOperand<'_> {
        AnyOperand::Scalar((*self).into())
    }
}
