//! The operations that turn pixels into answers.

pub(crate) mod axis;
pub(crate) mod components;
pub(crate) mod integral;
pub(crate) mod levels;
pub(crate) mod look_up;
pub(crate) mod matching;
pub(crate) mod method;
mod operands;
mod scoring;
