//! Warps and remaps: each pixel of the output has a place of its own in the source.
//!
//! A thread whose taps are all inside the source reads them with one check. Any other goes through
//! them one at a time.

use core::marker::PhantomData;

use bytemuck::Pod;
use gpu_kernels::Element;
use gpu_kernels::engine::access::border::{Edge, Fill, Outside};
use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::image::{Pixels, Square};
use gpu_kernels::engine::access::lanes::{each, in_turn};
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{Cover, Gather, GatherJob, Images};
use gpu_kernels::math::{mul_add, to_f32};

use crate::affine::AffineWarping;
use crate::blend::{curve, dot};
use crate::place::{FixedMatrix, Place, in_fixed_point};

/// The parameters of a warp. If there are sources 1 and 2, those give each place instead: x is the
/// first channel of the one, and y the last of the other.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Warping {
    /// From the output's pixels to the source's.
    matrix: [[f64; 3]; 3],
    /// The same, if `is_fixed`.
    fixed: FixedMatrix,
    is_fixed: bool,
    /// Whether what lies outside the source is the output's own pixel, and not the fill.
    is_transparent: bool,
    edge: Edge,
    fill: Fill,
}

impl Warping {
    /// For an output of `size`. With no edge and no fill, the border is transparent.
    pub fn new(matrix: [[f64; 3]; 3], size: [u32; 2], edge: Edge, fill: Option<Fill>) -> Self {
        let fixed = in_fixed_point(matrix, size);
        Self {
            matrix,
            fixed: fixed.unwrap_or_default(),
            is_fixed: fixed.is_some(),
            is_transparent: edge == Edge::None && fill.is_none(),
            edge,
            fill: fill.unwrap_or_default(),
        }
    }

    /// The same for [tiles](crate::affine) of an output of `size`, if they can take it.
    pub fn in_tiles(&self, size: [u32; 2]) -> Option<AffineWarping> {
        let outside = Outside { edge: self.edge, fill: self.fill };
        AffineWarping::new(self.fixed, outside, size)
            .filter(|_| self.is_fixed && !self.is_transparent)
    }

    #[inline(always)]
    fn fix(&mut self, images: &mut Images, form: &mut Form) {
        form.fix_presence(&mut images.sources[2]);
        form.fix(&mut images.sources[0].channels);
        form.fix(&mut self.is_fixed);
        form.fix(&mut self.is_transparent);
        form.fix(&mut self.edge);
    }

    #[inline(always)]
    fn places<const N: usize>(
        &self,
        maps: Option<[Pixels<f32, 1>; 2]>,
        columns: [i32; N],
        y: i32,
    ) -> [[Place; 2]; N] {
        if let Some(maps) = maps {
            each(|index| each(|axis| Place::of(maps[axis].read(columns[index], y, axis as u32)[0])))
        } else if self.is_fixed {
            each(|index| {
                each(|axis| {
                    let [a, b, c] = self.fixed[axis];
                    Place::of_fixed(a * i64::from(columns[index]) + (b * i64::from(y) + c))
                })
            })
        } else {
            each(|index| {
                let [x, y, w] = each(|row| {
                    let [a, b, c] = self.matrix[row];
                    mul_add(a, columns[index].into(), mul_add(b, y.into(), c))
                });
                let scale = 1.0 / w;
                [Place::of(x * scale), Place::of(y * scale)]
            })
        }
    }
}

/// Writes `patch` with what `blend` makes of each place's taps, and of how far it is past a pixel.
///
/// # Safety
/// As for [`Gather::write`], in a kernel that has the operands of a warp, and [`cover`].
#[inline(always)]
unsafe fn warp<T: Pod, const C: usize, const N: usize, const TAPS: usize>(
    images: &Images,
    warping: &Warping,
    patch: &Patch<N>,
    blend: impl Fn([[[T; C]; TAPS]; TAPS], [f32; 2]) -> [T; C],
) {
    let Images { sources: [source, x_map, y_map, _], outputs: [output, ..] } = *images;
    // SAFETY: these are its operands. An old pixel is read only by the strip that writes it, and
    // used only by the very thread.
    let (from, maps, old, to) = unsafe {
        let maps = y_map.exists().then(|| [Pixels::new(x_map), Pixels::new(y_map)]);
        (
            Pixels::<T, C>::new(source),
            maps,
            Pixels::<T, C>::new(output),
            Canvas::<T, C, N>::new(output),
        )
    };
    let (columns, channels) = from.split_all(patch.items());
    for y in patch.rows.clone() {
        let places = warping.places(maps, columns, y as i32);
        let corner = |[x, y]: [Place; 2]| [x.first::<TAPS>(), y.first::<TAPS>()];
        let parts = |[x, y]: [Place; 2]| [x.part, y.part];
        let squares = each(|index| from.square(corner(places[index]), channels[index]));
        let pixels = match Square::read_all::<N>(squares) {
            Some(taps) => each(|index| blend(taps[index], parts(places[index]))),
            None => in_turn(
                each(|index| (index, places[index], columns[index], channels[index])),
                |(index, place, x, channel)| {
                    let outside = match warping.is_transparent && patch.item(index).is_some() {
                        true => old.read(x, y as i32, channel),
                        false => warping.fill.get(channel),
                    };
                    let taps = bordered(from, corner(place), channel, warping.edge, outside);
                    taps.map_or(outside, |taps| blend(taps, parts(place)))
                },
            ),
        };
        to.put_row(patch, y, pixels);
    }
}

/// The taps from `corner` on, unless all of them are `outside`.
#[inline(always)]
fn bordered<T: Pod, const C: usize, const TAPS: usize>(
    from: Pixels<T, C>,
    corner: [i32; 2],
    channel: u32,
    edge: Edge,
    outside: [T; C],
) -> Option<[[[T; C]; TAPS]; TAPS]> {
    let [width, height] = from.size();
    let misses = |first: i32, length: u32| first <= -(TAPS as i32) || first >= length as i32;
    if edge == Edge::None && (misses(corner[0], width) || misses(corner[1], height)) {
        return None;
    }
    let columns: [i32; TAPS] = in_turn(each(|tap| corner[0] + tap as i32), |x| edge.fold(x, width));
    Some(in_turn(each(|tap| corner[1] + tap as i32), |y| {
        let y = edge.fold(y, height);
        each(|tap| {
            let (x, pixel) = (columns[tap], from.read(columns[tap], y, channel));
            if ((x as u32) < width) & ((y as u32) < height) { pixel } else { outside }
        })
    }))
}

fn cover<const C: usize>(images: &Images, warping: &Warping) -> Option<Cover> {
    let cover =
        Cover { overwrites: !warping.is_transparent, ..Cover::of::<C>(images.outputs[0], 2) };
    images.sources[0].exists().then_some(cover)
}

const MAP: Item = Item::of::<f32>(1).in_any_number();

/// Source 0 warped to output 0, by its nearest pixels.
#[derive(Debug)]
pub struct WarpNearest<T, const C: usize>(PhantomData<T>);

// SAFETY: it lists the operands of a warp.
unsafe impl<T: Pod, const C: usize, const N: usize> Gather<N> for WarpNearest<T, C> {
    type Params = Warping;
    const SOURCES: &[Item] = &[Item::moved::<T>(C), MAP, MAP];
    const OUTPUTS: &[Item] = &[Item::moved::<T>(C)];

    fn cover(images: &Images, warping: &Warping) -> Option<Cover> {
        cover::<C>(images, warping)
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, warping: &mut Warping, form: &mut Form) {
        warping.fix(&mut job.images, form);
    }

    #[inline(always)]
    unsafe fn write(images: &Images, warping: &Warping, patch: &Patch<N>) {
        // SAFETY: the caller's promise is the same.
        unsafe { warp::<T, C, N, 1>(images, warping, patch, |taps, _| taps[0][0]) }
    }
}

/// The same with two or four taps along each axis.
#[derive(Debug)]
pub struct Warp<T, const C: usize, const TAPS: usize>(PhantomData<T>);

// SAFETY: it lists the operands of a warp.
unsafe impl<T: Element, const C: usize, const TAPS: usize, const N: usize> Gather<N>
    for Warp<T, C, TAPS>
{
    type Params = Warping;
    const SOURCES: &[Item] = &[Item::gathered::<T>(C), MAP, MAP];
    const OUTPUTS: &[Item] = &[Item::gathered::<T>(C)];

    fn cover(images: &Images, warping: &Warping) -> Option<Cover> {
        cover::<C>(images, warping)
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, warping: &mut Warping, form: &mut Form) {
        warping.fix(&mut job.images, form);
    }

    #[inline(always)]
    unsafe fn write(images: &Images, warping: &Warping, patch: &Patch<N>) {
        // SAFETY: the caller's promise is the same.
        unsafe { warp::<T, C, N, TAPS>(images, warping, patch, interpolate) }
    }
}

#[inline(always)]
fn interpolate<T: Element, const C: usize, const TAPS: usize>(
    taps: [[[T; C]; TAPS]; TAPS],
    parts: [f32; 2],
) -> [T; C] {
    each(|channel| T::round_from_f32(among::<T, TAPS>(|y, x| taps[y][x][channel], parts)))
}

/// The value at a place that is so far `across` and `down` from a pixel. `tap` gets a row and a column.
#[inline(always)]
pub(crate) fn among<T: Element, const TAPS: usize>(
    tap: impl Fn(usize, usize) -> T,
    [across, down]: [f32; 2],
) -> f32 {
    between::<TAPS>(each(|y| between::<TAPS>(each(|x| to_f32(tap(y, x))), across)), down)
}

#[inline(always)]
fn between<const TAPS: usize>(values: [f32; TAPS], part: f32) -> f32 {
    match TAPS {
        2 => mul_add(part, values[TAPS - 1] - values[0], values[0]),
        _ => dot(values, curve(part)),
    }
}
