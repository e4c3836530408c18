//! cv2's overloaded methods, which tell their forms apart by the types of the arguments.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::gpu_mat::GpuMat;
use super::numbers::Constant;
use super::stream::Stream;
use crate::error::{Error, Result};

/// A call's arguments, by the names that they have in the form that fits.
pub(crate) struct Arguments<'py>(Vec<(&'static str, Bound<'py, PyAny>)>);

impl<'py> Arguments<'py> {
    /// Takes the first of `forms` that fits. Each lists names, with `?` after those that are optional.
    pub(crate) fn bind(
        forms: &[&'static str],
        positional: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> Result<Self> {
        for form in forms {
            if let Some(arguments) = Self::bind_to(form, positional, keywords)? {
                return Ok(arguments);
            }
        }
        let forms: Vec<_> =
            forms.iter().map(|form| format!("({})", form.replace(' ', ", "))).collect();
        Err(Error::of_type(format!("the arguments fit none of {}", forms.join(", "))))
    }

    fn bind_to(
        form: &'static str,
        positional: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> Result<Option<Self>> {
        let (mut bound, mut rest, mut taken) = (Vec::new(), positional.iter(), 0);
        for word in form.split_whitespace() {
            let name = word.trim_end_matches('?');
            let by_keyword =
                keywords.map(|keywords| keywords.get_item(name)).transpose()?.flatten();
            let value = rest.next().or(by_keyword);
            taken += usize::from(value.is_some());
            match value {
                Some(value) if value.is_none() && name != word => {}
                Some(value) if suits(name, &value)? => bound.push((name, value)),
                None if name != word => {}
                _ => return Ok(None),
            }
        }
        let given = positional.len() + keywords.map_or(0, |keywords| keywords.len());
        Ok((taken == given).then_some(Self(bound)))
    }

    pub(crate) fn object(&self, name: &str) -> Option<Bound<'py, PyAny>> {
        self.0.iter().find(|argument| argument.0 == name).map(|argument| argument.1.clone())
    }

    pub(crate) fn get<T: for<'a> FromPyObject<'a, 'py, Error = Error>>(
        &self,
        name: &str,
    ) -> Result<Option<T>> {
        self.object(name).map(|object| object.extract()).transpose()
    }

    /// An argument that every form has.
    pub(crate) fn required<T: for<'a> FromPyObject<'a, 'py, Error = Error>>(
        &self,
        name: &str,
    ) -> Result<T> {
        Ok(self.get(name)?.expect("it is not optional"))
    }
}

/// Whether `value` is of the kind that cv2's parameters of this name take.
fn suits(name: &str, value: &Bound<'_, PyAny>) -> Result<bool> {
    let (is_stream, is_constant) =
        (value.is_instance_of::<Stream>(), Constant::is_meant_by(value)?);
    Ok(match name {
        "stream" => is_stream || value.is_none(),
        "m" => value.is_instance_of::<GpuMat>(),
        "arr" | "dst" | "mask" | "src1" | "src2" => !is_stream && !is_constant,
        "rows" | "cols" | "alpha" | "beta" | "cn" | "normType" => {
            is_constant && value.len().is_err()
        }
        "size" | "shape" | "roi" | "rowRange" | "colRange" => is_constant && value.len().is_ok(),
        _ => !is_stream,
    })
}
