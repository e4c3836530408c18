//! Users' own kernels: plain functions of pixels, and hand-written ones.

mod function;
pub(crate) mod raw;
