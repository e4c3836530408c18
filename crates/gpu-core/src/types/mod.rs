//! Sizes, pixels, scalars and errors: plain values that know no device.

pub(crate) mod device_id;
pub(crate) mod error;
pub(crate) mod geometry;
pub(crate) mod layout;
pub(crate) mod pixel;
pub(crate) mod results;
pub(crate) mod scalar;
pub(crate) mod scale;
