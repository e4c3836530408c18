//! Fused expressions: kernels that interpret a short program instead of being compiled for it.
//!
//! A step of the program works on a whole packet in registers, and every thread takes the same
//! steps. So choosing a step costs a few instructions for 16 elements, and no thread diverges.

pub mod arrangement;
mod bins;
pub mod kernels;
mod lanes;
mod machine;
pub mod program;
pub mod stash;
mod validity;
