//! What the operations in N dimensions accept. These traits are sealed, and their hidden methods
//! are not public API.

use super::{MatND, MatViewMutND, MatViewND};
use crate::mat::storage::{Storage, StorageMut};
use crate::types::pixel::PixelKind;
use crate::types::scalar::Scalar;

mod private {
    pub trait Sealed {}

    /// Apart from `Sealed`, because any type can get it by converting into a scalar.
    pub trait MatrixOrScalar {}
}

impl<S, P> private::Sealed for MatND<S, P> {}
impl<S, P> private::Sealed for &MatND<S, P> {}
impl<S, P> private::Sealed for &mut MatND<S, P> {}
impl<S, P> private::MatrixOrScalar for MatND<S, P> {}
impl<S, P> private::MatrixOrScalar for &MatND<S, P> {}
impl<T: Into<Scalar>> private::MatrixOrScalar for T {}

/// As [`Input`](crate::Input), in N dimensions.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an N-dimensional matrix to read",
    note = "pass `&matrix`, or `matrix.view()`"
)]
pub trait InputND: private::Sealed {
    /// Its pixel type.
    type Pixel: PixelKind;

    /// A view of all of it.
    fn as_view(&self) -> MatViewND<'_, Self::Pixel>;
}

impl<S: Storage, P: PixelKind> InputND for &MatND<S, P> {
    type Pixel = P;

    fn as_view(&self) -> MatViewND<'_, P> {
        self.view()
    }
}

impl<P: PixelKind> InputND for MatViewND<'_, P> {
    type Pixel = P;

    fn as_view(&self) -> MatViewND<'_, P> {
        self.view()
    }
}

/// As [`Output`](crate::Output), in N dimensions.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an N-dimensional matrix to write",
    note = "pass `&mut matrix`, or `matrix.view_mut()`"
)]
pub trait OutputND: private::Sealed {
    /// Its pixel type.
    type Pixel: PixelKind;

    /// An exclusive view of all of it.
    fn as_view_mut(&mut self) -> MatViewMutND<'_, Self::Pixel>;
}

impl<S: StorageMut, P: PixelKind> OutputND for &mut MatND<S, P> {
    type Pixel = P;

    fn as_view_mut(&mut self) -> MatViewMutND<'_, P> {
        self.view_mut()
    }
}

impl<P: PixelKind> OutputND for MatViewMutND<'_, P> {
    type Pixel = P;

    fn as_view_mut(&mut self) -> MatViewMutND<'_, P> {
        self.view_mut()
    }
}

/// As [`Operand`](crate::Operand), in N dimensions.
pub trait OperandND<P>: private::MatrixOrScalar {
    #[doc(hidden)]
    fn as_operand(&self) -> AnyOperandND<'_>;
}

/// An [`OperandND`] without its type.
#[derive(Debug)]
pub enum AnyOperandND<'a> {
    Matrix(MatViewND<'a>),
    Scalar(Scalar),
}

impl<S: Storage, P> OperandND<P> for &MatND<S, P> {
    fn as_operand(&self) -> AnyOperandND<'_> {
        AnyOperandND::Matrix(self.view().into_dyn())
    }
}

impl<P> OperandND<P> for MatViewND<'_, P> {
    fn as_operand(&self) -> AnyOperandND<'_> {
        AnyOperandND::Matrix(self.view().into_dyn())
    }
}

impl<P, T: Into<Scalar> + Copy> OperandND<P> for T {
    fn as_operand(&self) -> AnyOperandND<'_> {
        AnyOperandND::Scalar((*self).into())
    }
}
