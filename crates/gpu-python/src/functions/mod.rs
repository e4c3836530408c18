//! The module's functions, with cv2's names and arguments.

pub(crate) mod arithmetic;
pub(crate) mod channels;
pub(crate) mod colour;
mod destination;
pub(crate) mod devices;
pub(crate) mod filter;
pub(crate) mod geometry;
pub(crate) mod matrices;
pub(crate) mod memory;
pub(crate) mod morphology;
mod pair;
pub(crate) mod statistics;
pub(crate) mod tensor;
