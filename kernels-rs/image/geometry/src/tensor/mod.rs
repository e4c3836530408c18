//! From a batch of frames to a network's input, in one launch.
//!
//! Each layer of the grid is one image of the tensor. A thread finds that image's [`Cut`] and frame,
//! resamples as a plain resize does, and normalises what it stores.

pub mod boxes;
pub mod cut;
pub mod frames;
pub mod store;
mod window;

use core::marker::PhantomData;

use gpu_kernels::engine::access::batch::Batched;
use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::components::Decoding;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{Cover, Gather, GatherJob, Images};

use self::boxes::BoxRows;
use self::cut::{Cut, Fit};
use self::frames::Frame;
use self::store::Storing;
use self::window::{Window, cut_of};
use crate::axis::is_side;
use crate::convolve::{ROWS, convolve};
use crate::table::{SHARES, Section, Table, Weighed, cover_of_tables};
use crate::weights::Weighting;

/// The parameters of these kernels. The batch's data start with a
/// [`FrameEntry`](frames::FrameEntry) for each frame.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Tensor {
    /// How many frames there are.
    pub frames: u32,
    /// The first frame's decoding, which is number 0.
    pub decoding: Decoding,
    /// Whether any frame has another. Those follow the frames in the data.
    pub is_mixed: bool,
    /// Whether all images are known to shrink so far that no two of their rows share a tap.
    pub skips_rows: bool,
    /// The word of the data at which there is a [`Cut`] for each image, unless the boxes are a source.
    pub cuts: u32,
    /// How to read that source.
    pub boxes: BoxRows,
    /// The longest side that one of its boxes may have, as the tables have only so much room.
    pub longest_box: u32,
    /// How its boxes become images.
    pub fit: Fit,
    /// The weights of the kernels that have tables.
    pub weighting: Weighting,
    /// The output's layout.
    pub storing: Storing,
}

const _: () = assert!(size_of::<GatherJob>() + size_of::<Batched<Tensor>>() <= 4096);

const BOXES: Item = Item::bits::<u32>(1);
const TABLES: Item = Item::of::<i32>(1);
/// The tensor, and the placements of boxes that the host has not seen.
const OUTPUTS: &[Item] = &[Item::moved::<u8>(1), Item::of::<f32>(1)];

fn cover(images: &Images, tensor: &Tensor, patch_rows: u32) -> Option<Cover> {
    let ([output, placements, _], size @ [items, rows]) = (images.outputs, tensor.fit.size);
    let layers =
        tensor.storing.images_in(output, size).filter(|_| is_side(items) && is_side(rows))?;
    let overwrites = !placements.exists() || placements.size() == [4, layers];
    Some(Cover { overwrites, ..Cover::new([items, rows, layers], patch_rows) })
}

/// Names the choices of a kernel that writes a tensor, and whose boxes are source `boxes`.
#[inline(always)]
fn fix<F: Frame>(images: &mut Images, boxes: usize, batch: &mut Batched<Tensor>, form: &mut Form) {
    form.fix_presence(&mut images.sources[boxes]);
    form.fix_presence(&mut images.outputs[1]);
    form.fix(&mut images.outputs[0].channels);
    batch.fix(form);
    batch.own.storing.fix(form);
    F::fix(&mut batch.own, form);
}

/// A tensor whose frames are read as `F`, and resized with that many taps. Source 0 has the boxes.
#[derive(Debug)]
pub struct ResizeTensor<F, const TAPS: usize>(PhantomData<F>);

// SAFETY: it lists its operands, and writes every channel in each row of its patch.
unsafe impl<F: Frame, const TAPS: usize, const N: usize> Gather<N> for ResizeTensor<F, TAPS> {
    type Params = Batched<Tensor>;
    const SOURCES: &[Item] = &[BOXES];
    const OUTPUTS: &[Item] = OUTPUTS;
    const CPU_ROWS: Option<u32> = Some(32);

    fn cover(images: &Images, batch: &Batched<Tensor>) -> Option<Cover> {
        /// The elements of a tensor that fill a GPU with its shortest patches.
        const FILLING: u64 = 1 << 20;
        let [width, height] = images.outputs[0].size().map(u64::from);
        let fillings = (width * height / FILLING).clamp(1, 4) as u32;
        cover(images, &batch.own, F::patch_rows(&batch.own, fillings))
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, batch: &mut Batched<Tensor>, form: &mut Form) {
        fix::<F>(&mut job.images, 0, batch, form);
    }

    #[inline(always)]
    unsafe fn write(images: &Images, batch: &Batched<Tensor>, patch: &Patch<N>) {
        let Tensor { storing, fit, .. } = &batch.own;
        let output = (images.outputs[0], fit.size[1]);
        // SAFETY: the arguments are this kernel's, the cover has checked the output, and the whole
        // strip has the same window.
        unsafe {
            let window = Window::<F>::open::<0, N>(images, batch, patch);
            for y in patch.rows.clone() {
                if !window.is_some_and(|window| window.shows(1, y)) {
                    storing.put(output, patch, y, &each(|channel| [storing.pad()[channel]; N]));
                }
            }
            if let Some(window) = window {
                window.resize::<N, TAPS>(
                    patch,
                    #[inline(always)]
                    |y, pixels| storing.put(output, patch, y, pixels),
                );
            }
        }
    }
}

/// The same by tables of weights, which are the rows of source 0. Source 1 has the boxes.
#[derive(Debug)]
pub struct ConvolveTensor<F>(PhantomData<F>);

// SAFETY: as for `ResizeTensor`.
unsafe impl<F: Frame> Gather<1> for ConvolveTensor<F> {
    type Params = Batched<Tensor>;
    const SOURCES: &[Item] = &[TABLES, BOXES];
    const OUTPUTS: &[Item] = OUTPUTS;

    fn cover(images: &Images, batch: &Batched<Tensor>) -> Option<Cover> {
        cover(images, &batch.own, ROWS as u32).filter(|_| images.sources[0].exists())
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, batch: &mut Batched<Tensor>, form: &mut Form) {
        fix::<F>(&mut job.images, 1, batch, form);
    }

    #[inline(always)]
    unsafe fn write(images: &Images, batch: &Batched<Tensor>, patch: &Patch<1>) {
        let Tensor { storing, fit, weighting, .. } = &batch.own;
        let ([column], tables) = (patch.items(), images.sources[0]);
        let mut pixels = [storing.pad(); ROWS];
        // SAFETY: the arguments are this kernel's.
        let (window, image) =
            unsafe { (Window::<F>::open::<1, 1>(images, batch, patch), Pixels::new(tables)) };
        if let Some(window) = window {
            let sections =
                Section::both(weighting.curve, window.cut.axes, window.cut.origin, fit.size);
            let table = Table { image, layer: patch.layer, sections };
            // SAFETY: the whole strip has the same window.
            let resized = unsafe {
                convolve(
                    (table, weighting.curve.kept_bits()),
                    column,
                    patch,
                    |x, y| window.read(x, y),
                    |_| None::<fn(_) -> _>,
                )
            };
            pixels = each(|row| {
                let is_shown =
                    window.shows(0, column) & window.shows(1, patch.rows.start + row as u32);
                each(|channel| if is_shown { resized[row][channel] } else { pixels[row][channel] })
            });
        }
        patch.each_row(pixels, |y, pixel| {
            // SAFETY: the cover has checked the output, and the whole strip is here.
            unsafe {
                storing.put(
                    (images.outputs[0], fit.size[1]),
                    patch,
                    y,
                    &each(|channel| [pixel[channel]]),
                )
            }
        });
    }
}

/// Those tables, as output 0. Source 0 has the boxes.
#[derive(Debug)]
pub struct WeighTensor;

// SAFETY: it lists its operands, and each entry of a table, or after its end, is the share of one patch.
unsafe impl Gather<1> for WeighTensor {
    type Params = Batched<Tensor>;
    const SOURCES: &[Item] = &[BOXES];
    const OUTPUTS: &[Item] = &[TABLES];
    const CPU_ROWS: Option<u32> = Some(SHARES);

    fn cover(images: &Images, batch: &Batched<Tensor>) -> Option<Cover> {
        cover_of_tables(batch.own.fit.size, images.outputs[0].height)
    }

    #[inline(always)]
    unsafe fn write(images: &Images, batch: &Batched<Tensor>, patch: &Patch<1>) {
        let Some(item) = patch.item(0) else { return };
        // SAFETY: the arguments are this kernel's.
        let (cut, to) = unsafe {
            (cut_of::<0>(images, batch, patch.layer), Canvas::<i32, 1, 1>::new(images.outputs[0]))
        };
        let (Tensor { weighting, fit, .. }, mut end) = (batch.own, 0);
        let put = |entry, value| to.put(entry, patch.layer, [value]);
        if let Some(Cut { axes, origin, .. }) = cut {
            let weighed = Weighed::new(weighting, axes, origin, fit.size);
            weighed.write(patch, put);
            end = weighed.entries();
        }
        let items = fit.size[0] + fit.size[1];
        for share in patch.rows.clone() {
            let mut entry = end + share * items + item;
            while entry < images.outputs[0].width {
                put(entry, 0);
                entry += SHARES * items;
            }
        }
    }
}
