//! Conversion between depths, with a scale and an offset.

use core::marker::PhantomData;

use crate::engine::access::packet::lanes_for;
use crate::engine::access::source::{Matrix, Source};
use crate::engine::run::contract::{Contract, Item, Items};
use crate::engine::run::job::Job;
use crate::engine::run::transform::Producer;
use crate::math::mul_add;
use crate::types::element::Element;

/// `alpha` and `beta` of `alpha * x + beta`, in both precisions.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Affine {
    double: [f64; 2],
    single: [f32; 2],
}

impl Affine {
    /// With 1 and 0 it changes no value, so the plain conversion needs no kernels of its own.
    pub fn new(alpha: f64, beta: f64) -> Self {
        // Adding +0 would turn −0 into +0.
        let double = if (alpha, beta) == (1.0, 0.0) { [1.0, -0.0] } else { [alpha, beta] };
        Self { double, single: double.map(|value| value as f32) }
    }

    #[inline(always)]
    fn apply<From: Element, To: Element>(self, value: From) -> To {
        if From::DEPTH.fits_f32() && To::DEPTH.fits_f32() {
            To::round_from_f32(mul_add(self.single[0], value.as_f32(), self.single[1]))
        } else {
            To::round_from_f64(mul_add(self.double[0], value.as_f64(), self.double[1]))
        }
    }
}

/// The elements of input 0, converted.
#[derive(Debug)]
pub struct Convert<From, To>(PhantomData<(From, To)>);

// SAFETY: the contract lists the matrices that it uses.
unsafe impl<From: Element, To: Element> Producer for Convert<From, To> {
    type Params = Affine;
    type Item = To;
    const CONTRACT: Contract =
        Contract::new(Items::Elements, &[Item::of::<From>(1)], &[Item::of::<To>(1)]);
    /// One chunk to store, unless that would be more than two to load.
    const LANES: usize = {
        let (stored, loaded) = (lanes_for(size_of::<To>()), 2 * lanes_for(size_of::<From>()));
        if stored < loaded { stored } else { loaded }
    };

    #[inline(always)]
    unsafe fn source(job: &Job, &affine: &Affine) -> impl Source<Item = To> {
        Matrix::<From>::new(job.inputs[0]).map(move |value| affine.apply(value))
    }
}
