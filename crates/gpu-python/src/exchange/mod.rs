//! Sharing memory with other libraries.

pub(crate) mod cuda_array;
pub(crate) mod dlpack;
pub(crate) mod import;
pub(crate) mod list;
pub(crate) mod numpy;
