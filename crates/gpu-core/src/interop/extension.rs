//! What the crates that add operations share with the library's own. None of it is public API.

use crate::mat::nd::MatND;
use crate::mat::output::AnyOutput;
use crate::mat::storage::Storage;
use crate::mat::{GpuMat, Mat, MatView};
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::geometry::Size;
use crate::types::pixel::{Dyn, PixelKind, PixelType};
use crate::types::scalar::Scalar;

/// An [`Error::InvalidArgument`].
pub fn invalid(message: impl Into<String>) -> Error {
    Error::invalid(message)
}

/// Checks the size of `operand`.
pub fn require_size(found: Size, expected: Size, operand: &'static str) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::SizeMismatch { operand, expected, found }) }
}

/// Checks its shape.
pub fn require_shape(found: &[usize], expected: &[usize], operand: &'static str) -> Result<()> {
    let mismatch =
        || Error::ShapeMismatch { operand, expected: expected.into(), found: found.into() };
    if found == expected { Ok(()) } else { Err(mismatch()) }
}

/// Checks its pixels.
pub fn require_type(found: PixelType, expected: PixelType, operand: &'static str) -> Result<()> {
    found.require(expected, operand)
}

/// The bytes of `scalar` as pixels of `pixel`, repeated as far as there is room.
pub fn fit_scalar(scalar: Scalar, pixel: PixelType) -> Result<[u8; 32]> {
    Ok(scalar.pattern(pixel)?.first_bytes(pixel.depth()))
}

/// As [`Stream::copy_into`].
pub fn copy(stream: &Stream, from: MatView<'_>, to: AnyOutput<'_>) -> Result<()> {
    stream.copy_to(from, to.under(None))
}

/// The pixels of a continuous matrix in `shape`.
pub fn as_tensor<S: Storage>(matrix: Mat<S, Dyn>, shape: &[usize]) -> Result<MatND<S, Dyn>> {
    Ok(matrix.into_nd()?.into_shape(shape)?)
}

/// `matrix` as one of `P`, unless that names other pixels.
pub fn as_kind<P: PixelKind>(matrix: GpuMat) -> Result<GpuMat<P>> {
    matrix.pixel_type().of_kind::<P>().map(|_| matrix.assume())
}
