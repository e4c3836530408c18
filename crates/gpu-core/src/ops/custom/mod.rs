//! Users' own kernels: plain functions of pixels, and hand-written ones.

pub(crate) mod function;
pub(crate) mod raw;
