//! A reader-writer lock over ranges of addresses, which stands in for Rust's borrows.
//!
//! It goes by address because two imports of one tensor share nothing else. A call makes all its
//! claims at once and waits only for earlier ones, so none can deadlock or starve.

use std::ops::Range;

use gpu_sys::fork::PerProcess;
use parking_lot::{Condvar, Mutex};

use super::array::Array;

pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

struct Claim {
    ticket: u64,
    addresses: Range<usize>,
    is_write: bool,
}

#[derive(Default)]
struct Queue {
    /// The oldest first.
    claims: Vec<Claim>,
    last_ticket: u64,
}

impl Queue {
    fn must_wait(&self, ticket: u64) -> bool {
        let (earlier, rest) =
            self.claims.split_at(self.claims.partition_point(|it| it.ticket < ticket));
        let conflict = |a: &Claim, b: &Claim| {
            (a.is_write || b.is_write) && overlap(&a.addresses, &b.addresses)
        };
        let mut own = rest.iter().take_while(|claim| claim.ticket == ticket);
        own.any(|claim| earlier.iter().any(|other| conflict(claim, other)))
    }
}

fn queue() -> &'static (Mutex<Queue>, Condvar) {
    static QUEUE: PerProcess<(Mutex<Queue>, Condvar)> = PerProcess::new();
    QUEUE.get_or_make(Default::default)
}

/// While this lives, no other thread writes what it reads, or touches what it writes.
pub(crate) struct Claims {
    ticket: u64,
}

impl Claims {
    /// This can wait, so the caller must not hold the GIL.
    pub(crate) fn take<'a>(
        reads: impl IntoIterator<Item = &'a Array>,
        writes: impl IntoIterator<Item = &'a Array>,
    ) -> Self {
        let (queue, shortened) = queue();
        let mut queue = queue.lock();
        queue.last_ticket += 1;
        let ticket = queue.last_ticket;
        let claim = |is_write| {
            move |array: &Array| Claim { ticket, addresses: array.addresses(), is_write }
        };
        queue
            .claims
            .extend(reads.into_iter().map(claim(false)).chain(writes.into_iter().map(claim(true))));
        shortened.wait_while(&mut queue, |queue| queue.must_wait(ticket));
        Self { ticket }
    }
}

impl Drop for Claims {
    fn drop(&mut self) {
        let (queue, shortened) = queue();
        queue.lock().claims.retain(|claim| claim.ticket != self.ticket);
        shortened.notify_all();
    }
}
