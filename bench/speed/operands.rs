//! Random matrices to time the operations on.

use std::iter::repeat_with;
use std::sync::LazyLock;

use anyhow::Result;
use gpu_core::{Depth, GpuMat, HostMat, MatView, MatViewMut, PixelType, Rect, Size, Stream};

/// Calls rotate over this many bytes of each operand, well past any GPU's cache.
pub(crate) const ROTATION_BYTES: usize = 200 << 20;

/// Random bytes. None is over 0x7b, so no float made of them is NaN or infinite.
pub(crate) fn noise() -> &'static [u8] {
    static NOISE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut random = fastrand::Rng::with_seed(1);
        repeat_with(|| random.u8(..=0x7b) | random.u8(..) & 0x80).take(64 << 20).collect()
    });
    &NOISE
}

/// Zero or not, with even odds.
fn coin_flips() -> &'static [u8] {
    static FLIPS: LazyLock<Vec<u8>> =
        LazyLock::new(|| noise().iter().map(|byte| byte & 0x80).collect());
    &FLIPS
}

/// Matrices of one size, each whole or a view of a wider parent.
pub(crate) struct Operand {
    parents: Vec<GpuMat>,
    region: Rect,
}

impl Operand {
    /// With a `column` other than 0, they are views that start there.
    pub(crate) fn random(
        stream: &Stream,
        size: Size,
        pixel: PixelType,
        column: usize,
    ) -> Result<Self> {
        Self::new(stream, size, pixel, column, noise())
    }

    pub(crate) fn mask(stream: &Stream, size: Size) -> Result<Self> {
        Self::new(stream, size, Depth::U8.into(), 0, coin_flips())
    }

    fn new(
        stream: &Stream,
        size: Size,
        pixel: PixelType,
        column: usize,
        bytes: &[u8],
    ) -> Result<Self> {
        let width = size.width + if column == 0 { 0 } else { 32 };
        let pitch = width * pixel.bytes();
        let band = (bytes.len() / 2 / pitch).min(size.height);
        let parent = || {
            let mut parent = stream.zeros((Size::new(width, size.height), pixel))?;
            for y in (0..size.height).step_by(band) {
                let region = Rect::new(0, y, width, band.min(size.height - y));
                let host = HostMat::from_bytes(
                    region.size(),
                    pixel,
                    pitch,
                    &bytes[fastrand::usize(..bytes.len() / 2)..],
                )?;
                stream.upload_into(&host, parent.roi_mut(region)?)?;
            }
            Ok(parent)
        };
        let parents = repeat_with(parent).take(ROTATION_BYTES.div_ceil(pitch * size.height));
        Ok(Self {
            parents: parents.collect::<Result<_>>()?,
            region: Rect::new(column, 0, size.width, size.height),
        })
    }

    pub(crate) fn view(&self, call: usize) -> MatView<'_> {
        self.parents[call % self.parents.len()].roi(self.region).expect("the parent is wide enough")
    }

    pub(crate) fn view_mut(&mut self, call: usize) -> MatViewMut<'_> {
        let index = call % self.parents.len();
        self.parents[index].roi_mut(self.region).expect("the parent is wide enough")
    }
}
