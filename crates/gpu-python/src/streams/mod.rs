//! Which device and stream a call runs on, and the streams of other libraries.

pub(crate) mod current;
pub(crate) mod peers;
