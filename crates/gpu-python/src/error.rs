//! Every failure as `gpumat.error`, or one of its subclasses.

use std::fmt::Display;

use pyo3::exceptions::{PyException, PyMemoryError};
use pyo3::{PyErr, Python};

mod classes {
    pyo3::import_exception!(gpumat._errors, error);
    pyo3::import_exception!(gpumat._errors, ArgumentValueError);
    pyo3::import_exception!(gpumat._errors, ArgumentTypeError);
    pyo3::import_exception!(gpumat._errors, OutOfRangeError);
    pyo3::import_exception!(gpumat._errors, OutOfMemoryError);
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// An exception, which can be made without the GIL. The box keeps every `Result` small.
#[derive(Debug)]
pub(crate) struct Error(Box<PyErr>);

impl Error {
    pub(crate) fn value(message: impl Display) -> Self {
        classes::ArgumentValueError::new_err(message.to_string()).into()
    }

    pub(crate) fn of_type(message: impl Display) -> Self {
        classes::ArgumentTypeError::new_err(message.to_string()).into()
    }

    pub(crate) fn index(message: impl Display) -> Self {
        classes::OutOfRangeError::new_err(message.to_string()).into()
    }

    /// Says that `what` failed, because other code raised this. An interrupt stays as it is.
    pub(crate) fn because(self, py: Python<'_>, what: impl Display) -> Self {
        let Self(cause) = self;
        if cause.is_instance_of::<classes::error>(py) || !cause.is_instance_of::<PyException>(py) {
            return Self(cause);
        }
        let message = format!("{what}: {}", cause.value(py));
        let error = match cause.is_instance_of::<PyMemoryError>(py) {
            true => classes::OutOfMemoryError::new_err(message),
            false => classes::ArgumentTypeError::new_err(message),
        };
        error.set_cause(py, Some(*cause));
        error.into()
    }
}

impl From<gpu_core::Error> for Error {
    fn from(error: gpu_core::Error) -> Self {
        use gpu_core::Error::{DeviceUnavailable, Driver, OutOfMemory, Panicked, TypeMismatch};
        match error {
            TypeMismatch { .. } => Self::of_type(error),
            OutOfMemory { .. } => classes::OutOfMemoryError::new_err(error.to_string()).into(),
            DeviceUnavailable { .. } | Driver { .. } | Panicked { .. } => {
                classes::error::new_err(error.to_string()).into()
            }
            _ => Self::value(error),
        }
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(Box::new(error))
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        *error.0
    }
}
