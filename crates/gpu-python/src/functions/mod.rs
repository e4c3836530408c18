//! The module's functions, with cv2's names and arguments.

pub(crate) mod arithmetic;
pub(crate) mod channels;
pub(crate) mod colour;
pub(crate) mod devices;
pub(crate) mod geometry;
pub(crate) mod matrices;
pub(crate) mod memory;
mod pair;
pub(crate) mod statistics;
pub(crate) mod tensor;
