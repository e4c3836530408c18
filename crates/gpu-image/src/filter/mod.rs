//! The operations that make each pixel of those around it.

pub(crate) mod blur;
pub(crate) mod correlate;
pub(crate) mod derivative;
pub(crate) mod element;
pub(crate) mod morphology;
mod operands;
pub(crate) mod options;
mod plan;
pub(crate) mod pyramid;
pub(crate) mod threshold;
