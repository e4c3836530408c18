//! The methods of the module's classes.

mod batch;
pub(crate) mod device_info;
pub(crate) mod event;
mod expr;
mod gpu_mat;
mod indexing;
mod stream;
mod work;
