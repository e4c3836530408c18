//! Noticing that the process has forked. A child has its parent's memory, but none of its threads.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

static GENERATION: AtomicUsize = AtomicUsize::new(1);

/// A number other than 0, which is another in any child that is forked after this call.
#[inline]
pub fn generation() -> usize {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            GENERATION.fetch_add(1, Ordering::Relaxed);
        }
        static WATCH: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler only changes an atomic, which a child may do.
        WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
    }
    GENERATION.load(Ordering::Relaxed)
}

/// A value that each process makes for itself, such as one that owns threads. It is never dropped,
/// and takes no lock that a fork could leave held.
#[derive(Debug, Default)]
pub struct PerProcess<T>(AtomicPtr<(usize, T)>, PhantomData<T>);

impl<T: Sync> PerProcess<T> {
    /// No value yet.
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    /// This process's value, if it has made one.
    pub fn get(&'static self) -> Option<&'static T> {
        Self::own(self.0.load(Ordering::Acquire))
    }

    /// This process's value. If threads race to `make` it, all but one drop theirs.
    pub fn get_or_make(&'static self, make: impl FnOnce() -> T) -> &'static T {
        let old = self.0.load(Ordering::Acquire);
        Self::own(old).unwrap_or_else(|| {
            let new = Box::into_raw(Box::new((generation(), make())));
            if self.0.compare_exchange(old, new, Ordering::AcqRel, Ordering::Acquire).is_err() {
                // SAFETY: nobody else has seen this box.
                drop(unsafe { Box::from_raw(new) });
            }
            self.get().expect("this process has just stored a value")
        })
    }

    fn own(stored: *const (usize, T)) -> Option<&'static T> {
        // SAFETY: what is stored is null, or a box that is never freed.
        let (made_in, value) = unsafe { stored.as_ref() }?;
        (*made_in == generation()).then_some(value)
    }
}
