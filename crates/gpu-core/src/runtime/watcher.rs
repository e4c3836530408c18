//! Waking futures when a device has got far enough.
//!
//! One thread looks at all that is awaited, between naps, and sleeps while nothing is. A host callback
//! could not do this: it holds its stream up, and would wait for work that was queued after the result.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::task::{Poll, Waker};
use std::time::Instant;
use std::{mem, thread};

use gpu_sys::fork::PerProcess;
use parking_lot::Mutex;

use crate::backend::wait;
use crate::types::error::{Error, Result, contain};

pub(crate) type Awaited<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// What one future waits for. Only the future keeps it alive, so to drop that ends the watch.
struct Watch {
    is_done: Box<dyn Fn() -> Result<bool> + Send + Sync>,
    since: Instant,
    state: Mutex<State>,
}

enum State {
    Waiting(Waker),
    Ended(Result<()>),
}

/// Ends once `is_done` holds or fails. Its task is woken only then.
pub(super) async fn until(
    is_done: impl Fn() -> Result<bool> + Send + Sync + 'static,
) -> Result<()> {
    if is_done()? {
        return Ok(());
    }
    let state = Mutex::new(State::Waiting(Waker::noop().clone()));
    let watch = Arc::new(Watch { is_done: Box::new(is_done), since: Instant::now(), state });
    watcher()
        .and_then(|watcher| watcher.send(Arc::downgrade(&watch)).ok())
        .ok_or_else(|| Error::invalid("the thread that wakes futures could not be started"))?;
    poll_fn(|context| match &mut *watch.state.lock() {
        State::Waiting(waker) => {
            waker.clone_from(context.waker());
            Poll::Pending
        }
        State::Ended(outcome) => Poll::Ready(outcome.clone()),
    })
    .await
}

fn watcher() -> Option<&'static Sender<Weak<Watch>>> {
    static WATCHER: PerProcess<Option<Sender<Weak<Watch>>>> = PerProcess::new();
    let start = || {
        let (sender, arrivals) = mpsc::channel();
        let thread = thread::Builder::new().name("gpumat-watch".into());
        thread.spawn(move || keep_watch(&arrivals)).ok().map(|_| sender)
    };
    WATCHER.get_or_make(start).as_ref()
}

fn keep_watch(arrivals: &Receiver<Weak<Watch>>) {
    while let Ok(first) = arrivals.recv() {
        let (mut watches, mut youngest) = (vec![first], Instant::now());
        while !watches.is_empty() {
            watches.extend(arrivals.recv_timeout(wait::nap(youngest.elapsed())));
            watches.extend(arrivals.try_iter());
            // A waker, or a destructor of the user's, must not take the other futures down with it.
            let mut is_open = |watch: &Weak<Watch>| {
                watch.upgrade().is_some_and(|watch| {
                    youngest = youngest.max(watch.since);
                    !watch.look()
                })
            };
            watches.retain(|watch| contain("a waker", || is_open(watch)).unwrap_or(false));
        }
    }
}

impl Watch {
    /// Whether it has ended, in which case its task is woken.
    fn look(&self) -> bool {
        let outcome = match (self.is_done)() {
            Ok(false) => return false,
            outcome => outcome.map(drop),
        };
        // The lock is free by the time of the wake, as an executor may poll the future in it.
        let before = mem::replace(&mut *self.state.lock(), State::Ended(outcome));
        if let State::Waiting(waker) = before {
            waker.wake();
        }
        true
    }
}

#[cfg(test)]
mod tests;
