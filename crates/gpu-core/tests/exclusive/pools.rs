//! What a pool keeps. Any allocation that runs out of memory empties all the pools of its device.

use gpu_core::Size;

use crate::support::{download, stream};
use crate::turn;

const SIZE: Size = Size::new(64, 64);

#[test]
fn pool_buffers_are_dropped_in_any_order_and_outlive_the_pool() {
    let _turn = turn();
    let first = stream();
    let pool = first.pool();
    let (a, mut b) = (pool.get::<u8>(SIZE).unwrap(), pool.get::<u8>(SIZE).unwrap());
    first.fill(&mut b, 2).unwrap();
    let address = a.as_ptr();
    drop(a);
    let mut c = pool.get::<u8>(SIZE).unwrap();
    first.fill(&mut c, 3).unwrap();
    assert_eq!((c.as_ptr(), pool.stats().hits, pool.stats().misses), (address, 1, 2));
    drop((pool, first));
    assert_eq!(download(&stream(), &b), [2; 64 * 64]);
}

#[test]
fn a_pool_keeps_within_its_limits() {
    let _turn = turn();
    let pool = stream().pool();
    let cycle = || {
        drop([(); 4].map(|()| pool.get::<u8>(SIZE).unwrap()));
        (pool.stats().buffers, pool.stats().bytes)
    };
    assert_eq!(cycle(), (4, 4 * 4096));
    pool.set_limits(1 << 20, 3);
    assert_eq!(cycle(), (3, 3 * 4096));
    pool.set_limits(10_000, 3);
    assert_eq!(cycle(), (2, 2 * 4096));
    pool.set_enabled(false);
    assert_eq!(cycle(), (0, 0));
    pool.set_enabled(true);
    assert_eq!(cycle(), (2, 2 * 4096));
    pool.trim();
    assert_eq!(pool.stats().bytes, 0);
}
