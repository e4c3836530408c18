//! The matrices of warps, which are NumPy's.

use gpu_image::{Affine, Perspective};
use pyo3::prelude::*;

use crate::arguments::input::Input;
use crate::arguments::numbers::{Int, Real};
use crate::arguments::stream::OnStream;
use crate::arguments::table::{Table, array_of};
use crate::call::target::Target;
use crate::call::transfer::transfer;
use crate::error::{Error, Result};

type Object<'py> = Bound<'py, PyAny>;

#[pyfunction(name = "getRotationMatrix2D")]
pub(crate) fn get_rotation_matrix(
    py: Python<'_>,
    center: Table,
    angle: Real,
    scale: Real,
) -> Result<Object<'_>> {
    let [centre] = center.rows("center")?;
    array_of(py, &Affine::rotation(centre, angle.0, scale.0).0)
}

#[pyfunction(name = "invertAffineTransform", signature = (M, iM=None))]
#[expect(non_snake_case, reason = "cv2's keywords")]
pub(crate) fn invert_affine_transform<'py>(
    M: &Object<'py>,
    iM: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let (py, Affine(rows)) = (M.py(), Affine(M.extract::<Table>()?.rows("M")?).inverse()?);
    let inverse = match M.is_instance_of::<numpy::PyArray2<f32>>() {
        true => array_of(py, &rows.map(|row| row.map(|value| value as f32)))?,
        false => array_of(py, &rows)?,
    };
    let Some(dst) = iM else { return Ok(inverse) };
    let inverse: Input = inverse.extract()?;
    transfer(py, &inverse, Target::given(inverse.form().clone(), dst)?, OnStream::default())
}

#[pyfunction(name = "getAffineTransform")]
pub(crate) fn get_affine_transform(py: Python<'_>, src: Table, dst: Table) -> Result<Object<'_>> {
    array_of(py, &Affine::from_points(src.rows("src")?, dst.rows("dst")?)?.0)
}

#[pyfunction(name = "getPerspectiveTransform", signature = (src, dst, solveMethod=Int(0)))]
#[expect(non_snake_case, reason = "cv2's keyword")]
pub(crate) fn get_perspective_transform(
    py: Python<'_>,
    src: Table,
    dst: Table,
    solveMethod: Int,
) -> Result<Object<'_>> {
    if solveMethod.0 != 0 {
        return Err(Error::value(
            "solveMethod is not supported, as the solution has a closed form",
        ));
    }
    array_of(py, &Perspective::from_points(src.rows("src")?, dst.rows("dst")?)?.0)
}
