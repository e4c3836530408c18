//! Fused expressions: kernels that interpret a short program instead of being compiled for it.
//!
//! On a GPU, a step of the program works on a whole packet in registers, and every thread takes the same
//! steps. So choosing a step costs a few instructions for 16 elements, and no thread diverges.
//! That is `machine`. On a CPU, `runs` makes each step a loop over hundreds of elements.
//! A short program on many bytes is a `script`, which the driver compiles in.
//!
//! A *rich* program has steps with much code, such as a logarithm. Only one kernel of each precision
//! has those, so they cost the others nothing.

mod arithmetic;
pub mod arrangement;
mod bins;
pub mod cases;
pub mod kernels;
mod lanes;
mod machine;
#[cfg(not(target_arch = "nvptx64"))]
mod on_cpu;
pub mod places;
pub mod program;
#[cfg(not(target_arch = "nvptx64"))]
mod runs;
mod script;
pub mod stash;
mod validity;
#[cfg(not(target_arch = "nvptx64"))]
mod whole;
