//! Filters. With `GPUMAT_SIMD=off`, the CPU takes a GPU's own tiles and items.

mod cases;
mod linear;
mod order;
mod pyramid;
mod refusals;

use fastrand::Rng;
use gpu_core::{Depth, MatView, MatViewMut, Result, Size, Stream};
use gpu_image::Border;

use crate::naive::Picture;
use crate::support::oracle::Image;
use crate::support::{Within, borders, noise, written};

pub(crate) const DEPTHS: [Depth; 4] = [Depth::U8, Depth::U16, Depth::I16, Depth::F32];

/// One image to filter.
struct Trial {
    random: Rng,
    image: Image,
    border: Border,
}

/// `count` for each depth and channel count, and three times as many on bytes. They are often tiny, and
/// otherwise on either side of where a tile or a run can end.
fn trials(seed: u64, count: usize) -> impl Iterator<Item = Trial> {
    let mut seeds = Rng::with_seed(seed);
    let pixels = DEPTHS
        .into_iter()
        .chain([Depth::U8; 2])
        .flat_map(|depth| [1, 2, 3, 4].map(|channels| (depth, channels)));
    pixels.cycle().take(24 * count).map(move |(depth, channels)| {
        let mut random = seeds.fork();
        let mut near = |edges: &[usize]| random.choice(edges).unwrap() + random.usize(..3) - 1;
        let (width, height) =
            (near(&[16, 32, 64, 128, 256 / channels, 512 / channels]), near(&[8, 16, 32, 48, 64]));
        let size = match random.u8(..4) {
            0 => Size::new(random.usize(1..7), random.usize(1..7)),
            1 => Size::new(width, random.usize(1..4)),
            2 => Size::new(random.usize(1..20), height),
            _ => Size::new(width.min(130), height.min(33)),
        };
        Trial::new(random, size, depth, channels)
    })
}

impl Trial {
    fn new(mut random: Rng, size: Size, depth: Depth, channels: usize) -> Self {
        let image = noise(&mut random, size, depth, channels);
        let border = borders(&mut random, &image)[random.usize(..5)];
        Self { random, image, border }
    }

    fn picture(&self) -> Picture {
        Picture::from(&self.image)
    }

    fn is_bytes(&self) -> bool {
        self.image.depth() == Depth::U8
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *self.random.choice(choices).unwrap()
    }

    /// Asserts that `operation` makes `expected` of the image, in `depth`.
    #[track_caller]
    fn check(
        &mut self,
        (expected, depth, within): (&Picture, Depth, Within),
        what: &str,
        operation: impl Fn(&Stream, MatView<'_>, Border, MatViewMut<'_>) -> Result<()>,
    ) {
        let Self { random, image, border } = self;
        let what = format!("{what} of {} of {} to {depth}, {border:?}", image.size, image.pixel);
        let old = noise(random, expected.size, depth, expected.channels);
        let found = written(random, (&[image], &old), &what, |stream, from, to| {
            operation(stream, from[0], *border, to)
        });
        within.assert(&found, &expected.values(), depth, &what);
    }
}
