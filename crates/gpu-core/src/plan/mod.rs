//! Planning a launch: pure functions of shapes and addresses, which need no device.

#[cfg_attr(not(feature = "driver"), allow(dead_code, reason = "only a GPU has grids"))]
pub(crate) mod grid;
pub(crate) mod policy;
pub(crate) mod walk;
