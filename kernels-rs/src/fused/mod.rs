//! Fused expressions: kernels that interpret a short program instead of being compiled for it.
//!
//! A step of the program works on a whole packet in registers, and every thread takes the same
//! steps. So choosing a step costs a few instructions for 16 elements, and no thread diverges.

mod arrangement;
mod bins;
mod kernels;
mod lanes;
mod machine;
mod program;
mod stash;

pub use arrangement::{Elements, OneChannel, Pixels};
pub use kernels::{Fold, Fused, Store, Stores};
pub use program::{Input, MAX_INPUTS, MAX_STEPS, Number, Operand, Operation, Program, Stage, Step};
pub use stash::MAX_SAVED;
