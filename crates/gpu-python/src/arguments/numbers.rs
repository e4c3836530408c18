//! Numbers, scalars and types.

use gpu_core::{Depth, Scalar};
use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple, PyType};
use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::exchange::list::List;
use crate::exchange::numpy::depth_of;
use crate::memory::form::{DEPTHS, Form, depth_code};

/// The bits of one of cv2's type codes that hold the depth. The channels, less one, are above them.
const DEPTH_BITS: usize = 5;
const MAX_SCALAR_VALUES: usize = 4;

pub(crate) fn extract<'py, T: FromPyObjectOwned<'py>>(
    object: &Bound<'py, PyAny>,
    what: &str,
) -> Result<T> {
    object
        .extract::<T>()
        .map_err(|error| Error::from(error.into()).because(object.py(), format!("expected {what}")))
}

/// Declares how an argument is made of any object.
macro_rules! argument {
    ($type:ty, |$object:ident| $body:expr) => {
        impl<'py> pyo3::FromPyObject<'_, 'py> for $type {
            type Error = $crate::error::Error;

            fn extract(
                object: pyo3::Borrowed<'_, 'py, pyo3::PyAny>,
            ) -> $crate::error::Result<Self> {
                let $object = &*object;
                $body
            }
        }
    };
}
pub(super) use argument;

#[derive(Clone, Copy)]
pub(crate) struct Real(pub(crate) f64);
argument!(Real, |object| extract(object, "a number").map(Self));

#[derive(Clone, Copy)]
pub(crate) struct Int(pub(crate) isize);
argument!(Int, |object| extract(object, "an integer").map(Self));

impl Int {
    /// The one of `choices` that it numbers, as the argument `what`. They are cv2's constants of that `family`.
    pub(crate) fn among<T: Copy>(self, what: &str, family: &str, choices: &[T]) -> Result<T> {
        let choice = usize::try_from(self.0).ok().and_then(|code| choices.get(code));
        choice.copied().ok_or_else(|| {
            Error::value(format!("the {what} {} is no {family} constant that is supported", self.0))
        })
    }
}

/// A length, or an index from the start.
#[derive(Clone, Copy)]
pub(crate) struct Count(pub(crate) usize);
argument!(Count, |object| {
    let Int(value) = object.extract()?;
    value
        .try_into()
        .map(Self)
        .map_err(|_| Error::value(format!("a size or an index cannot be {value}")))
});

/// One count, or any number in a sequence.
pub(crate) struct Counts(pub(crate) Vec<usize>);
argument!(Counts, |object| {
    let List::<Count>(counts) = match object.len() {
        Ok(_) => extract(object, "a sequence of integers")?,
        Err(_) => List(vec![object.extract()?]),
    };
    Ok(Self(counts.into_iter().map(|count| count.0).collect()))
});

impl Counts {
    pub(crate) fn exactly<const N: usize>(self, what: &str) -> Result<[usize; N]> {
        self.0.try_into().map_err(|found| Error::value(format!("expected {what}, not {found:?}")))
    }
}

/// A bare number, or one for each channel.
#[derive(Clone)]
pub(crate) enum Constant {
    Bare(f64),
    Channels(SmallVec<[f64; MAX_SCALAR_VALUES]>),
}

argument!(Constant, |object| {
    if object.len().is_err() {
        return object.extract().map(|Real(value)| Self::Bare(value));
    }
    let List(values) = extract(object, "a number for each channel")?;
    match values.len() {
        1..=MAX_SCALAR_VALUES => Ok(Self::Channels(values.into())),
        count => {
            Err(Error::value(format!("a scalar has 1 to {MAX_SCALAR_VALUES} values, not {count}")))
        }
    }
});

impl Constant {
    /// Whether `object` is a constant and no array.
    pub(crate) fn is_meant_by(object: &Bound<'_, PyAny>) -> Result<bool> {
        static REAL: pyo3::sync::PyOnceLock<Py<PyType>> = pyo3::sync::PyOnceLock::new();
        Ok(object.is_instance_of::<PyTuple>()
            || object.is_instance_of::<PyList>()
            || object.is_instance(REAL.import(object.py(), "numbers", "Real")?)?)
    }

    /// As in cv2's arithmetic: a bare number is for all channels, and others are cut or padded with 0.
    pub(crate) fn for_channels(&self, channels: usize) -> Result<Scalar> {
        let values = match self {
            Self::Bare(value) => return Ok(Scalar::from(*value)),
            Self::Channels(values) => values,
        };
        let padded: SmallVec<[_; MAX_SCALAR_VALUES]> =
            (0..channels).map(|channel| values.get(channel).copied().unwrap_or(0.0)).collect();
        let is_uniform = padded.iter().all(|value| value.to_bits() == padded[0].to_bits());
        if !is_uniform && channels > MAX_SCALAR_VALUES {
            return Err(Error::value(format!(
                "with {channels} channels, a scalar must be one bare number"
            )));
        }
        Ok(Scalar::new(if is_uniform { &padded[..1] } else { &padded })?)
    }

    /// As in cv2's `setTo`, `min` and `max`, where a bare number is for the first of up to four
    /// channels alone. With more, it or four equal numbers are for all.
    pub(crate) fn as_colour(&self, channels: usize) -> Result<Scalar> {
        match self {
            Self::Bare(value) if channels <= MAX_SCALAR_VALUES => {
                Self::Channels([*value][..].into()).for_channels(channels)
            }
            Self::Channels(values)
                if channels > MAX_SCALAR_VALUES && values[..] == [values[0]; MAX_SCALAR_VALUES] =>
            {
                Ok(Scalar::from(values[0]))
            }
            _ => self.for_channels(channels),
        }
    }
}

/// One of cv2's type codes, or a NumPy dtype. A negative code names none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Type(pub(crate) Option<(Depth, usize)>);

argument!(Type, |object| {
    if object.is_none() {
        return Ok(Self(None));
    }
    let is_dtype = object.is_instance_of::<PyType>()
        || object.is_instance_of::<PyString>()
        || object.is_instance_of::<PyArrayDescr>();
    if is_dtype {
        let dtype = PyArrayDescr::new(object.py(), object);
        let dtype =
            dtype.map_err(|error| Error::from(error).because(object.py(), "expected a dtype"))?;
        return Ok(Self(Some((depth_of(&dtype)?, 1))));
    }
    let Ok(code) = usize::try_from(object.extract::<Int>()?.0) else { return Ok(Self(None)) };
    let (depth, _) = DEPTHS.get(code % (1 << DEPTH_BITS)).ok_or_else(|| {
        Error::of_type(format!("the type {code} is not supported; the depths are CV_8U to CV_16F"))
    })?;
    Ok(Self(Some((*depth, (code >> DEPTH_BITS) + 1))))
});

impl Type {
    pub(crate) fn depth_or(self, default: Depth) -> Depth {
        self.0.map_or(default, |(depth, _)| depth)
    }

    pub(crate) fn form(self, grid: &[usize]) -> Result<Form> {
        let (depth, channels) =
            self.0.ok_or_else(|| Error::value("name a type, such as CV_8UC3"))?;
        Form::of_pixels(grid, channels, depth)
    }

    pub(crate) fn code_of(form: &Form) -> usize {
        depth_code(form.depth()) + ((form.channels() - 1) << DEPTH_BITS)
    }
}
