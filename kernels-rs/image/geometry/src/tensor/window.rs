//! A box of a frame, as the image that a resize reads.

use gpu_kernels::engine::access::batch::Batched;
use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::{Planar, each, each_in_rows};
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::run::gather::Images;

use super::Tensor;
use super::cut::Cut;
use super::frames::{Frame, FrameEntry};
use crate::blend::shortened;
use crate::lines::Line;
use crate::resample::{Resampler, Taps};

/// The cut of image `layer`, unless its box is bad. If there are boxes, they are the last source.
///
/// # Safety
/// The arguments must be the running kernel's, whose last source is `LAST` and is [`BOXES`](super::BOXES).
#[inline(always)]
pub(super) unsafe fn cut_of<const LAST: usize>(
    images: &Images,
    batch: &Batched<Tensor>,
    layer: u32,
) -> Option<Cut> {
    let Tensor { cuts, boxes, fit, longest_box, frames, .. } = batch.own;
    // SAFETY: the caller's promise is the same.
    unsafe {
        let source = images.sources[LAST];
        if !source.exists() {
            return batch.entry(cuts, layer);
        }
        let (frame, corners) = boxes.read(Pixels::new(source), layer)?;
        Cut::new(frame, corners, fit).filter(|cut| {
            frame < frames && cut.axes[0].source.max(cut.axes[1].source) <= longest_box
        })
    }
}

/// It has the pad wherever it lies outside its frame.
#[derive(Clone, Copy)]
pub(super) struct Window<F> {
    pub(super) cut: Cut,
    frame: F,
    size: [u32; 2],
    pad: [u8; 3],
}

impl<F: Frame> Window<F> {
    /// That of the image of `patch`. One thread also writes its placement, if the launch wants it.
    ///
    /// # Safety
    /// As for [`cut_of`], in a kernel that has [`OUTPUTS`](super::OUTPUTS).
    #[inline(always)]
    pub(super) unsafe fn open<const LAST: usize, const N: usize>(
        images: &Images,
        batch: &Batched<Tensor>,
        patch: &Patch<N>,
    ) -> Option<Self> {
        // SAFETY: the caller's promise is the same, and only one thread has an image's first pixel.
        unsafe {
            let cut = cut_of::<LAST>(images, batch, patch.layer);
            if images.outputs[1].exists() && patch.rows.start == 0 && patch.item(0) == Some(0) {
                let (to, placement) = (
                    Canvas::<f32, 1, 1>::new(images.outputs[1]),
                    cut.map_or([0.0; 4], |cut| cut.placement()),
                );
                (0..4).for_each(|part| to.put(part as u32, patch.layer, [placement[part]]));
            }
            let cut = cut?;
            let (frame, size) = F::open(batch, batch.entry::<FrameEntry>(0, cut.frame as u32)?)?;
            Some(Self { cut, frame, size, pad: batch.own.storing.pad() })
        }
    }

    /// Whether `index` along an axis of the tensor is inside the picture.
    #[inline(always)]
    pub(super) fn shows(&self, axis: usize, index: u32) -> bool {
        ((index as i32 - self.cut.origin[axis]) as u32) < self.cut.axes[axis].target
    }

    /// Where in the frame the box's nearest pixel to `index` is, and whether the frame has that.
    #[inline(always)]
    fn in_frame(&self, axis: usize, index: i32) -> (i32, bool) {
        let Cut { axes, corner, .. } = self.cut;
        let place = corner[axis] + index.min(axes[axis].source as i32 - 1).max(0);
        (place, (place as u32) < self.size[axis])
    }

    /// The box's nearest pixel to `x` and `y`.
    #[inline(always)]
    pub(super) fn read(&self, x: i32, y: i32) -> [u8; 3] {
        let ((x, has_column), (y, has_row)) = (self.in_frame(0, x), self.in_frame(1, y));
        let pixel = self.frame.read(x, y);
        each(|channel| if has_column & has_row { pixel[channel] } else { self.pad[channel] })
    }

    /// Gives `put` each row of `patch` that [shows](Self::shows) the picture, resized with that many taps.
    ///
    /// A column outside the frame or the picture costs nothing extra: its weight goes to the pad.
    ///
    /// # Safety
    /// All threads of the strip must call.
    #[inline(always)]
    pub(super) unsafe fn resize<const N: usize, const TAPS: usize>(
        &self,
        patch: &Patch<N>,
        put: impl Fn(u32, &Planar<u8, 3, N>),
    ) {
        let (Cut { axes, origin, .. }, items) = (self.cut, patch.items());
        let end = (origin[1] + axes[1].target as i32).min(patch.rows.end as i32);
        let shown = origin[1].max(patch.rows.start as i32)..end;
        if shown.is_empty() {
            return;
        }
        Taps::<u8, TAPS>::fetch_ahead(axes, patch, origin, |x, y| {
            self.frame.prefetch(self.in_frame(0, x).0, self.in_frame(1, y).0);
        });
        let columns: [_; N] =
            each(|index| Taps::<u8, TAPS>::across(axes[0], items[index] as i32 - origin[0]));
        let place = |tap: usize, index: usize| self.in_frame(0, columns[index].first + tap as i32);
        let weights = each_in_rows::<_, TAPS, N>(|tap, index| {
            let is_read = self.shows(0, items[index]) & place(tap, index).1;
            if is_read { columns[index].weights[tap] } else { 0 }
        });
        let totals: [i32; N] = each(|index| columns[index].weights.into_iter().sum());
        let pad_weights: [i32; N] =
            each(|index| (0..TAPS).fold(totals[index], |rest, tap| rest - weights[tap][index]));
        let line = self.frame.lines(each_in_rows(|tap, index| place(tap, index).0), weights);
        let pad_times = |weights: &[i32; N]| -> Line<u8, 3, N> {
            each_in_rows(|channel, index| weights[index] * i32::from(self.pad[channel]))
        };

        // SAFETY: the whole strip goes through the same rows.
        let rows = unsafe { Taps::down(axes[1], patch, origin[1]) };
        let mut resampler = Resampler::new(axes, &columns, 3);
        let is_within_frame = self.in_frame(1, 0).1 & self.in_frame(1, i32::MAX).1;
        for y in shown {
            let taps = rows(y as u32);
            resampler.move_to(
                taps,
                #[inline(always)]
                |y| line(self.in_frame(1, y).0, &pad_times(&pad_weights)),
            );
            if !is_within_frame {
                for tap in 0..TAPS {
                    if !self.in_frame(1, taps.first + tap as i32).1 {
                        let sums = pad_times(&totals);
                        resampler.lines[tap] =
                            each_in_rows(|channel, index| shortened::<TAPS>(sums[channel][index]));
                    }
                }
            }
            put(y as u32, &resampler.row(taps));
        }
    }
}
