//! The module's functions, with cv2's names and arguments.

pub(crate) mod arithmetic;
pub(crate) mod axis;
pub(crate) mod bits;
pub(crate) mod channels;
pub(crate) mod colour;
pub(crate) mod components;
mod destination;
pub(crate) mod devices;
pub(crate) mod filter;
pub(crate) mod geometry;
pub(crate) mod levels;
pub(crate) mod matching;
pub(crate) mod matrices;
pub(crate) mod memory;
pub(crate) mod morphology;
mod pair;
pub(crate) mod statistics;
pub(crate) mod tensor;
