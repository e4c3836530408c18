//! What takes no memory from the host's heap.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

use gpu_core::{Scale, Size};

use crate::support::stream;
use crate::turn;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counted;

// SAFETY: the memory is the system allocator's.
unsafe impl GlobalAlloc for Counted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        LIVE_BYTES.fetch_add(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counted = Counted;

/// What all threads hold of the heap.
pub(crate) fn live_bytes() -> usize {
    LIVE_BYTES.load(Ordering::Relaxed)
}

/// What the process holds in all, which only Linux tells.
pub(crate) fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    resident.map_or(0, |text| text.trim_end_matches("kB").trim().parse::<usize>().unwrap() << 10)
}

fn allocations(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

#[test]
fn building_an_everyday_expression_allocates_nothing() {
    let (_turn, stream) = (turn(), stream());
    let [a, b, c, d] = [(); 4].map(|()| stream.zeros::<[u8; 3]>(Size::new(8, 8)).unwrap());
    let range = stream.min_max(&a).unwrap();
    let build = || {
        let blend = a.expr() * 0.25 + b.expr() * [0.1, 0.2, 0.3] + c.expr() * 0.5 - d.expr().abs();
        black_box((blend / range.max()).clamp(0, 255))
    };
    assert_eq!(allocations(|| drop(build())), 0);
    assert!(allocations(|| drop(build() + build())) > 0);
}

#[test]
fn a_warm_call_into_an_existing_matrix_allocates_nothing() {
    let (_turn, stream) = (turn(), stream());
    let [a, b, mut to] = [(); 3].map(|()| stream.zeros::<u8>(Size::new(8, 8)).unwrap());
    let mut calls = || {
        stream.min_into(&a, &b, to.masked_mut(&b)).unwrap();
        stream.convert_into(&a, Scale::new(2.0, 1.0), &mut to).unwrap();
        let range = stream.min_max(a.expr() - &b).unwrap();
        stream.eval_into((a.expr() - range.min()).sqrt(), &mut to).unwrap();
        stream.eval_assign(&mut to, |old| old * 0.5 + &a).unwrap();
        range.wait().unwrap();
    };
    assert!(allocations(&mut calls) > 0);
    assert_eq!(allocations(calls), 0);
}
