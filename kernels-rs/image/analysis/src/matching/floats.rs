//! Matching floats, tap by tap.
//!
//! The sources are the image, the template and any mask, each as planes below each other. A window loses its
//! mean before anything is multiplied, so a large offset costs no precision. Short stretches of taps are
//! summed in `f32`, and those in `f64`.
//!
//! A thread has a few neighbouring windows, and the template as one more lane. So a window that equals the
//! template has the very same sums.

use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::lanes::{each, each_in_rows, next_round};
use gpu_kernels::engine::access::sheet::Room;
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};
use gpu_kernels::math::mul_add;

use super::scores::{Kind, Matching, OUTPUTS, Sums};
use crate::MAX_CHANNELS;

/// The windows of a thread, and the taps that it reads at once.
const N: usize = 8;
/// The most taps that are summed in `f32`.
const STRETCH: u32 = 64;

/// A number for each window, and then one for the template.
type Lanes<T> = [T; N + 1];

/// One channel of a thread's windows.
#[derive(Clone, Copy)]
struct Windows {
    image: Cells<f32>,
    template: Cells<f32>,
    mask: Option<Cells<f32>>,
    size: [u32; 2],
    /// The first window's column, and the first row of this channel in the image, the template and the mask.
    left: u32,
    tops: [u32; 3],
}

impl Windows {
    /// The weights of the taps from `x` on.
    #[inline(always)]
    fn weights(&self, x: u32, y: u32) -> [f32; N] {
        match self.mask {
            Some(mask) => mask.run(x, self.tops[2] + y),
            None => each(|tap| if x + (tap as u32) < self.size[0] { 1.0 } else { 0.0 }),
        }
    }

    /// The values at the first tap that has a weight.
    #[inline(always)]
    fn pivots(&self) -> Lanes<f32> {
        let has_weight =
            |[x, y]: &[u32; 2]| self.mask.is_none_or(|mask| mask.get(*x, self.tops[2] + y) != 0.0);
        let mut taps = (0..self.size[0] * self.size[1])
            .map(|index| [index % self.size[0], index / self.size[0]]);
        let [x, y] = taps.find(has_weight).unwrap_or([0; 2]);
        each(|lane| match lane {
            N => self.template.get(x, self.tops[1] + y),
            _ => self.image.get(self.left + x + lane as u32, self.tops[0] + y),
        })
    }

    /// Adds each tap that has a weight to `totals`. `add` gets sums, the tap's values and that weight.
    #[inline(always)]
    fn sum(
        &self,
        totals: &mut [Lanes<f64>; 2],
        add: impl Fn([Lanes<f32>; 2], Lanes<f32>, f32) -> [Lanes<f32>; 2],
    ) {
        let (mut x, mut y, mut sums) = (0, 0, [[0.0; N + 1]; 2]);
        while y < self.size[1] {
            let pixels: [f32; 2 * N] = bytemuck::cast(
                self.image.runs::<N, 2>([self.left + x, self.tops[0] + y], [N as u32, 0]),
            );
            let (template, weights) =
                (self.template.run::<N>(x, self.tops[1] + y), self.weights(x, y));
            for tap in 0..N {
                if weights[tap] != 0.0 {
                    sums = add(
                        sums,
                        each(|lane| if lane == N { template[tap] } else { pixels[tap + lane] }),
                        weights[tap],
                    );
                }
            }
            x = next_round(x) + (N as u32 - 1);
            if x % STRETCH == 0 || x >= self.size[0] {
                *totals =
                    each_in_rows(|kind, lane| totals[kind][lane] + f64::from(sums[kind][lane]));
                sums = [[0.0; _]; _];
            }
            if x >= self.size[0] {
                (x, y) = (0, y + 1);
            }
        }
    }

    /// What to take from each value, in two steps, so that its mean is 0.
    #[inline(always)]
    fn centres(&self) -> [Lanes<f32>; 2] {
        let (pivots, mut totals) = (self.pivots(), [[0.0; N + 1]; 2]);
        self.sum(
            &mut totals,
            #[inline(always)]
            |[sums, weights], values, weight| {
                [
                    each(|lane| mul_add(values[lane] - pivots[lane], weight, sums[lane])),
                    [weights[0] + weight; _],
                ]
            },
        );
        [pivots, each(|lane| (totals[0][lane] / totals[1][0]) as f32)]
    }
}

/// Matches planes of `f32`, by [differences](Kind::Difference) or else by products.
#[derive(Debug)]
pub struct MatchFloats<const BY_DIFFERENCES: bool>;

impl<const BY_DIFFERENCES: bool> MatchFloats<BY_DIFFERENCES> {
    /// The scores of the windows from `left` and `y` on.
    #[inline(always)]
    fn scores(matching: &Matching, windows: Windows, [left, y]: [u32; 2]) -> [f32; N] {
        let (size, has_planes) =
            (windows.size, windows.mask.is_some_and(|mask| mask.size()[1] > windows.size[1]));
        let (mut totals, mut channel) = ([[0.0; N + 1]; 2], 0);
        while channel < matching.channels {
            let plane = windows.image.size()[1] / matching.channels * channel;
            let tops =
                [plane + y, size[1] * channel, if has_planes { size[1] * channel } else { 0 }];
            let windows = Windows { left, tops, ..windows };
            let is_centred = !BY_DIFFERENCES && matching.kind == Kind::CentredProduct;
            let [pivots, means] = if is_centred { windows.centres() } else { [[0.0; _]; _] };
            windows.sum(
                &mut totals,
                #[inline(always)]
                |[terms, squares], values, weight| {
                    let weighted: Lanes<f32> =
                        each(|lane| (values[lane] - pivots[lane] - means[lane]) * weight);
                    let term =
                        |lane: usize| match (BY_DIFFERENCES, (values[lane] - values[N]) * weight) {
                            (true, gap) => mul_add(gap, gap, terms[lane]),
                            (false, _) => mul_add(weighted[lane], weighted[N], terms[lane]),
                        };
                    [
                        each(term),
                        each(|lane| mul_add(weighted[lane], weighted[lane], squares[lane])),
                    ]
                },
            );
            channel = next_round(channel);
        }
        let [terms, squares] = totals;
        each(|lane| {
            matching.score::<f64>(Sums { terms: terms[lane], squares: [squares[lane], squares[N]] })
        })
    }
}

// SAFETY: it writes only through `put`.
unsafe impl<const BY_DIFFERENCES: bool> Tiled for MatchFloats<BY_DIFFERENCES> {
    type Params = Matching;
    type Sheets = ();
    const SOURCES: &[Item] = &[Item::of::<f32>(1); 3];
    const OUTPUTS: &[Item] = OUTPUTS;

    fn tiling(images: &Images, matching: &Matching) -> Option<Tiling> {
        let (template, [width, height]) = (images.sources[1], matching.template);
        let fits = (1..=MAX_CHANNELS).contains(&matching.channels)
            && template.exists()
            && (width, height.checked_mul(matching.channels))
                == (template.width, Some(template.height))
            && width.checked_mul(height).is_some();
        matching.tiling(images).filter(|_| fits)
    }

    fn sheets(_: &Images, _: &Matching, _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        matching: &Matching,
        tile: &Tile<WIDE>,
        (): (),
    ) {
        let ([image, template, mask, _], size) = (images.sources, matching.template);
        // SAFETY: these are its operands.
        let windows = unsafe {
            let (image, template) = (Cells::new(image), Cells::new(template));
            Windows {
                image,
                template,
                mask: mask.exists().then_some(Cells::new(mask)),
                size,
                left: 0,
                tops: [0; 3],
            }
        };
        // SAFETY: the caller's promise is the same.
        unsafe {
            matching.put::<WIDE, 1, N>(
                (images, tile),
                #[inline(always)]
                |x, y| [Self::scores(matching, windows, [tile.corner[0] + x, tile.corner[1] + y])],
            )
        }
    }
}
