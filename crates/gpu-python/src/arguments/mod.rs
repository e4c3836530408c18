//! What functions take, from Python's objects. A bad one is a `gpumat.error`.

pub(crate) mod choices;
pub(crate) mod expr;
pub(crate) mod frames;
pub(crate) mod gpu_mat;
pub(crate) mod image;
pub(crate) mod input;
pub(crate) mod numbers;
pub(crate) mod overloads;
pub(crate) mod stream;
pub(crate) mod table;
pub(crate) mod window;
