//! Exchanging pixels, memory and streams with other libraries.

pub(crate) mod aliased;
#[cfg(feature = "cuda")]
mod cust;
pub(crate) mod extension;
mod foreign;
#[cfg(feature = "image")]
pub(crate) mod image;
#[cfg(feature = "ndarray")]
pub(crate) mod ndarray;
