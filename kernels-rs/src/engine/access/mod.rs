//! Moving items between memory and registers, from a [`Source`](source::Source) or into a
//! [`Sink`](sink::Sink).

pub(crate) mod bytes;
pub mod mask;
pub mod packet;
pub mod parameter;
pub mod plane;
pub mod sink;
pub mod source;
#[cfg(target_arch = "nvptx64")]
mod warp_store;
