//! Everything that needs the driver.

mod context;
mod copy;
mod device;
mod error;
mod event;
mod graph;
mod library;
mod memory;
mod module;
pub mod raw;
mod stream;
pub mod types;

pub use context::Context;
pub use copy::Rows;
pub use device::{Device, driver_version};
pub use error::{Error, Result};
pub use event::{Event, EventFlags};
pub use graph::{Chain, Graph};
pub use library::{NoDriver, load_driver, require_unforked};
pub use memory::{HostFlags, HostMemory, MemoryPool};
pub use module::{Function, Launch};
pub use stream::Stream;
