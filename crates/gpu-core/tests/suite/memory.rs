//! Allocators and untyped blocks.

use std::ptr::NonNull;
use std::sync::Arc;

use gpu_core::{
    Allocator, Error, MatSpec, PlainAllocator, Result, Size, StreamOrderedAllocator, StreamRef,
};
use rstest::rstest;

use crate::support::counting::Counting;
use crate::support::{assert_refused, download, stream};

const SIZE: Size = Size::new(64, 64);

#[rstest]
#[case(Arc::new(StreamOrderedAllocator))]
#[case(Arc::new(PlainAllocator))]
fn an_allocator_serves_matrices_that_outlive_their_stream(#[case] inner: Arc<dyn Allocator>) {
    let counting = Counting::around(inner);
    let (first, second) = (stream().with_allocator(Some(counting.clone())), stream());
    let matrices: Vec<_> = (1..50)
        .map(|side| first.filled::<f64>(Size::new(side, side), side as f64).unwrap())
        .collect();
    assert_eq!((counting.live(), first.pool().stats().misses), (49, 0));
    drop(first);
    for matrix in matrices {
        assert_eq!(download(&second, &matrix), vec![matrix.rows() as f64; matrix.rows().pow(2)]);
    }
    assert_eq!(counting.live(), 0);
}

#[test]
fn a_matrix_s_allocator_comes_before_its_stream_s() {
    let [of_matrix, of_stream] =
        [(); 2].map(|()| Counting::around(Arc::new(StreamOrderedAllocator)));
    let stream = stream().with_allocator(Some(of_stream.clone()));
    let _matrix = stream.zeros(MatSpec::<u8>::new(SIZE).allocator(of_matrix.clone())).unwrap();
    assert_eq!((of_matrix.live(), of_stream.live()), (1, 0));
    assert!(stream.allocator().is_some() && stream.with_allocator(None).allocator().is_none());
}

enum Faulty {
    Fails,
    IsFull,
    Misaligns,
    PanicsAllocating,
    PanicsFreeing,
}

// SAFETY: the library refuses the odd address before it uses it, and the rest is the built-in's.
unsafe impl Allocator for Faulty {
    fn allocate(&self, bytes: usize, stream: StreamRef<'_>) -> Result<NonNull<u8>> {
        match self {
            Self::Fails => Err(Error::allocator("the arena is closed")),
            Self::IsFull => Err(Error::out_of_memory(stream.device().id(), bytes)),
            Self::Misaligns => Ok(NonNull::dangling()),
            Self::PanicsAllocating => panic!("{bytes} bytes are too many"),
            Self::PanicsFreeing => StreamOrderedAllocator.allocate(bytes, stream),
        }
    }

    unsafe fn free(&self, _: NonNull<u8>, _: usize, _: StreamRef<'_>) -> Result<()> {
        panic!("this must not unwind out of a destructor")
    }
}

#[rstest]
#[case(Faulty::Fails, "the allocator failed: the arena is closed")]
#[case(Faulty::IsFull, "is out of memory: 4096 bytes were asked for")]
#[case(Faulty::Misaligns, "not aligned to 16 bytes")]
#[case(Faulty::PanicsAllocating, "the allocator panicked: 4096 bytes are too many")]
fn an_allocator_s_failure_is_reported_and_changes_nothing(
    #[case] fault: Faulty,
    #[case] message: &str,
) {
    let stream = stream();
    let mut kept = stream.filled::<u8>(Size::new(1, 1), 5).unwrap();
    assert_refused(stream.with_allocator(Some(Arc::new(fault))).create(&mut kept, SIZE), message);
    assert_eq!(download(&stream, &kept), [5]);
}

#[test]
fn a_panic_while_freeing_only_leaks() {
    let stream = stream().with_allocator(Some(Arc::new(Faulty::PanicsFreeing)));
    for value in [1, 2] {
        assert_eq!(
            download(&stream, &stream.filled::<u8>(Size::new(1, 1), value).unwrap()),
            [value]
        );
    }
}

#[test]
fn a_block_takes_any_shape_and_is_written_only_when_unshared() {
    let stream = stream();
    let mut data = stream.zeroed_data(12).unwrap();
    stream.fill(data.view_mut::<u16>(4, Size::new(1, 2)).unwrap(), 0x0101).unwrap();
    let shared = data.clone();
    assert_eq!((shared.len(), shared.as_ptr()), (12, data.as_ptr()));
    assert_eq!(
        download(&stream, shared.view::<i32>(0, Size::new(3, 1)).unwrap()),
        [0, 0x0101_0101, 0]
    );
    assert_refused(data.view_mut::<u8>(0, Size::new(1, 1)), "the block is shared");
    assert_refused(data.view::<i32>(4, Size::new(3, 1)), "takes 12 bytes, but the buffer has 8");
    assert_refused(data.view::<i32>(2, Size::new(1, 1)), "not whole elements");
}
