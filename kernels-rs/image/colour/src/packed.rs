//! Conversions in which each pixel depends only on the same pixel of the input.

use core::marker::PhantomData;

use bytemuck::Pod;
use gpu_kernels::engine::access::border::Fill;
use gpu_kernels::engine::access::components::Mix;
use gpu_kernels::engine::access::lanes::{each, map_pixels};
use gpu_kernels::engine::access::packet::{Window, lanes_for};
use gpu_kernels::engine::access::plane::Position;
use gpu_kernels::engine::access::source::{Matrix, Source};
use gpu_kernels::engine::run::contract::{Contract, Item, Items};
use gpu_kernels::engine::run::job::Job;
use gpu_kernels::engine::run::transform::Producer;
use gpu_kernels::math::mul_add;
use gpu_kernels::{Depth, Element};

/// The parameters of every such conversion, of which each uses some.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Recipe {
    /// The matrix of a [`Linear`] one, on bytes.
    pub mix: Mix,
    /// The same on other depths.
    pub rows: [[f32; 4]; 3],
    /// Whether another kind trades the first channel for the third.
    pub swaps: bool,
    /// The value of an alpha channel that is added.
    pub opaque: Fill,
}

/// `pixel` with its first and third channels traded, if `swaps`.
#[inline(always)]
pub(crate) fn swapped<T: Copy>([a, b, c]: [T; 3], swaps: bool) -> [T; 3] {
    [if swaps { c } else { a }, b, if swaps { a } else { c }]
}

/// A function of the first three channels of a pixel.
pub trait Function<T>: Copy {
    /// The elements that it takes.
    const ELEMENT: Item;

    /// Its result. A grey one is the first.
    fn apply(pixel: [T; 3], recipe: &Recipe) -> [T; 3];
}

/// The same colours in another order, so that `T` stands only for a size.
#[derive(Clone, Copy, Debug)]
pub struct Reorder;

impl<T: Pod> Function<T> for Reorder {
    const ELEMENT: Item = Item::bits::<T>(1);

    #[inline(always)]
    fn apply(pixel: [T; 3], recipe: &Recipe) -> [T; 3] {
        swapped(pixel, recipe.swaps)
    }
}

/// A product with a matrix: to grey, and to and from YCrCb.
#[derive(Clone, Copy, Debug)]
pub struct Linear;

impl<T: Element> Function<T> for Linear {
    const ELEMENT: Item = Item::of::<T>(1);

    #[inline(always)]
    fn apply(pixel: [T; 3], recipe: &Recipe) -> [T; 3] {
        if T::DEPTH == Depth::U8 {
            return bytemuck::cast(Mix { floor: 0, ..recipe.mix }.apply(bytemuck::cast(pixel)));
        }
        let [a, b, c]: [f32; 3] = each(|channel| pixel[channel].as_f32());
        each(|channel| {
            let [of_a, of_b, of_c, constant] = recipe.rows[channel];
            T::round_from_f32(mul_add(of_c, c, mul_add(of_b, b, mul_add(of_a, a, constant))))
        })
    }
}

/// `F` from `FROM` channels of input 0 to `TO` channels of output 0. Grey stands for three equal
/// channels, and alpha is kept, dropped or added.
#[derive(Debug)]
pub struct Convert<F, T, const FROM: usize, const TO: usize>(PhantomData<(F, T)>);

// SAFETY: the contract lists the matrices that it uses.
unsafe impl<F: Function<T>, T: Pod, const FROM: usize, const TO: usize> Producer
    for Convert<F, T, FROM, TO>
{
    type Params = Recipe;
    type Item = [T; TO];
    const CONTRACT: Contract = Contract::new(
        Items::Pixels,
        &[Item { channels: Some(FROM), ..F::ELEMENT }],
        &[Item { channels: Some(TO), ..F::ELEMENT }],
    );
    const LANES: usize = if FROM == 4 && TO == 4 {
        lanes_for(size_of::<[T; 4]>())
    } else {
        lanes_for(size_of::<T>())
    };

    #[inline(always)]
    unsafe fn source(job: &Job, recipe: &Recipe) -> impl Source<Item = [T; TO]> {
        Converted::<F, T, FROM, TO> {
            input: Matrix::new(job.inputs[0]),
            recipe,
            function: PhantomData,
        }
    }
}

#[derive(Clone, Copy)]
struct Converted<'a, F, T, const FROM: usize, const TO: usize> {
    input: Matrix<[T; FROM]>,
    recipe: &'a Recipe,
    function: PhantomData<F>,
}

impl<F: Function<T>, T: Pod, const FROM: usize, const TO: usize> Source
    for Converted<'_, F, T, FROM, TO>
{
    type Item = [T; TO];
    type Fetched<const N: usize> = Window<[T; FROM], N>;

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> Self::Fetched<N> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.input.fetch(at) }
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, fetched: Self::Fetched<N>) -> [[T; TO]; N] {
        let [opaque] = self.recipe.opaque.get(0);
        map_pixels(
            &self.input.unpack(fetched),
            #[inline(always)]
            |pixel| {
                let colours = F::apply(each(|channel| pixel[channel % FROM]), self.recipe);
                each(|channel| match channel {
                    ..3 => colours[channel],
                    _ if FROM == 4 => pixel[FROM - 1],
                    _ => opaque,
                })
            },
        )
    }
}
