//! What keeps queued work safe after the borrows that queued it have ended.
//!
//! Borrows govern enqueueing, and a [`Record`] inside each [`Buffer`] governs execution. Nothing
//! here relies on a destructor running: to forget a value leaks it, and no more.

pub(crate) mod allocation;
pub(crate) mod allocator;
mod backlog;
pub(crate) mod batch;
pub(crate) mod buffer;
pub(crate) mod cache;
pub(crate) mod device;
pub(crate) mod event;
pub(crate) mod mailbox;
pub(crate) mod pool;
pub(crate) mod record;
pub(crate) mod results;
pub(crate) mod stream;
pub(crate) mod timeline;
pub(crate) mod watcher;
