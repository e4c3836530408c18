//! Copy and fill, which move bits and need no depth.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::pattern::Pattern;
use crate::engine::packet::{MAX_CHUNK, lanes_for};
use crate::engine::{Job, Matrix, Producer, Source};

/// The bytes of input 0.
#[derive(Debug)]
pub struct Bytes;

impl Producer for Bytes {
    type Params = ();
    type Item = u8;
    const LANES: usize = MAX_CHUNK;

    #[inline(always)]
    fn source(job: &Job, (): &()) -> impl Source<Item = u8> {
        Matrix::new(job.inputs[0])
    }
}

/// A scalar, in elements of `T`'s size.
#[derive(Debug)]
pub struct Fill<T>(PhantomData<T>);

impl<T: Pod> Producer for Fill<T> {
    type Params = Pattern;
    type Item = T;
    const LANES: usize = lanes_for(size_of::<T>());

    #[inline(always)]
    fn source(_: &Job, scalar: &Pattern) -> impl Source<Item = T> {
        scalar.source()
    }
}
