//! The two operands of cv2's arithmetic, of which one may be a scalar.

use gpu_core::extend::constant;
use gpu_core::{Depth, Expr, MatView, Scalar};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use smallvec::SmallVec;

use crate::arguments::gpu_mat::GpuMat;
use crate::arguments::input::Input;
use crate::arguments::numbers::Constant;
use crate::error::{Error, Result};
use crate::memory::form::Form;

pub(super) struct Pair {
    /// One or two, in order.
    arrays: SmallVec<[Input; 2]>,
    /// The scalar, and whether it is the first operand.
    scalar: Option<(Scalar, bool)>,
}

impl Pair {
    pub(super) fn of(src1: &Bound<'_, PyAny>, src2: &Bound<'_, PyAny>) -> Result<Self> {
        Self::with(src1, src2, Constant::for_channels)
    }

    /// `spread` makes a scalar for that many channels.
    pub(super) fn with(
        src1: &Bound<'_, PyAny>,
        src2: &Bound<'_, PyAny>,
        spread: fn(&Constant, usize) -> Result<Scalar>,
    ) -> Result<Self> {
        let array = |object: &Bound<'_, PyAny>| {
            let is_array = object.is_instance_of::<GpuMat>() || !Constant::is_meant_by(object)?;
            // NumPy's own integers, as in `np.array([35, 50, 50])`, can be a scalar though they are no image.
            let is_short =
                || object.cast::<PyUntypedArray>().is_ok_and(|it| it.ndim() == 1 && it.len() <= 4);
            match is_array.then(|| object.extract::<Input>()) {
                Some(Err(_)) if is_short() => Ok(None),
                array => array.transpose(),
            }
        };
        let with_scalar = |array: Input, scalar: Constant, is_first| {
            let scalar = Some((spread(&scalar, array.form().channels())?, is_first));
            Ok(Self { arrays: [array].into_iter().collect(), scalar })
        };
        match (array(src1)?, array(src2)?) {
            (Some(a), Some(b)) if a.form().is_shaped_like(b.form()) => {
                Ok(Self { arrays: [a, b].into(), scalar: None })
            }
            (Some(a), Some(b)) if is_scalar(&b) => with_scalar(a, values_of(src2, &b)?, false),
            (Some(a), Some(b)) if is_scalar(&a) => with_scalar(b, values_of(src1, &a)?, true),
            (Some(a), Some(b)) => {
                Err(b.form().require_shape(a.form(), "src2").expect_err("the shapes differ"))
            }
            (Some(a), None) => with_scalar(a, src2.extract()?, false),
            (None, Some(b)) => with_scalar(b, src1.extract()?, true),
            (None, None) => Err(Error::of_type("src1 or src2 must be an array")),
        }
    }

    pub(super) fn inputs(&self) -> SmallVec<[&Input; 2]> {
        self.arrays.iter().collect()
    }

    /// That of its first array.
    pub(super) fn form(&self) -> &Form {
        self.arrays[0].form()
    }

    pub(super) fn depths(&self) -> impl Iterator<Item = Depth> {
        self.arrays.iter().map(|input| input.form().depth())
    }

    pub(super) fn scalar(&self) -> Option<Scalar> {
        self.scalar.map(|(scalar, _)| scalar)
    }

    /// Both operands, given the views of its [inputs](Self::inputs).
    pub(super) fn exprs<'a>(&self, views: &[MatView<'a>]) -> (Expr<'a>, Expr<'a>) {
        match self.scalar {
            None => (views[0].expr(), views[1].expr()),
            Some((scalar, true)) => (constant(scalar), views[0].expr()),
            Some((scalar, false)) => (views[0].expr(), constant(scalar)),
        }
    }
}

/// Beside an array of another shape, cv2 takes a line of up to four numbers as a scalar.
fn is_scalar(input: &Input) -> bool {
    let (count, shape) = (input.form().len(), input.form().shape());
    input.is_host && (1..=4).contains(&count) && (shape.is_empty() || shape.contains(&count))
}

fn values_of(object: &Bound<'_, PyAny>, input: &Input) -> Result<Constant> {
    let line = if input.form().shape().is_empty() {
        object.clone()
    } else {
        object.call_method1("reshape", (-1,))?
    };
    line.call_method0("tolist")?.extract()
}
