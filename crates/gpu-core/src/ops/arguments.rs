//! What operations accept. These traits are sealed, and their methods are not public API.

use crate::storage::{Storage, StorageMut};
use crate::{Masked, Mat, MatView, MatViewMut, PixelKind, Scalar};

mod private {
    pub trait Sealed {}
}

impl<S, P> private::Sealed for Mat<S, P> {}
impl<S, P> private::Sealed for &Mat<S, P> {}
impl<S, P> private::Sealed for &mut Mat<S, P> {}
impl<V, M> private::Sealed for Masked<V, M> {}
impl<T: Into<Scalar>> private::Sealed for T {}

/// A matrix to read: a reference to any matrix or view, or a [`MatView`] by value.
pub trait Input: private::Sealed {
    /// Its pixel type.
    type Pixel: PixelKind;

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

/// A matrix to write: a mutable reference to an owner or an exclusive view, or a [`MatViewMut`]
/// by value.
pub trait Output: private::Sealed {
    /// Its pixel type.
    type Pixel: PixelKind;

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

impl<V: Input, M: Input> Selection for Masked<V, M> {
    type Pixel = V::Pixel;

    fn as_selection(&self) -> (MatView<'_>, Option<MatView<'_>>) {
        (self.view.as_input(), Some(self.mask.as_input()))
    }
}

/// The second operand for pixels of `P`: an [`Input`] of the same size and type, or anything that
/// converts into a [`Scalar`].
pub trait Operand<P>: private::Sealed {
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
