//! Images placed inside larger matrices, with guard bytes all around.

use fastrand::Rng;
use gpu_core::{GpuMat, HostMat, MatView, MatViewMut, Rect, Size, Stream};

use super::oracle::{self, Image};
use super::streams::setting;

/// The elements to the left and right of each row. They need not be whole pixels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Margins(pub(crate) usize, pub(crate) usize);

impl Margins {
    pub(crate) const NONE: Self = Self(0, 0);

    pub(crate) fn random(random: &mut Rng) -> Self {
        if random.u8(..4) == 0 {
            Self::NONE
        } else {
            Self(random.usize(..=16), random.usize(..=16))
        }
    }
}

/// Every offset from 0 to 16 elements, at every row length up to `longest` that is within one
/// item of a multiple of `edge`, with pitches of every remainder. A slow tool can ask for a sample.
pub(crate) fn sweep(edge: usize, longest: usize) -> impl Iterator<Item = (Size, Margins)> {
    let widths = (1..=longest + 1).filter(move |width| (width + 1) % edge <= 2);
    let cases = widths.flat_map(|width| {
        (0..=16).map(move |left| (Size::new(width, 3), Margins(left, (width + 3 * left) % 5)))
    });
    cases.step_by(setting("GPUMAT_TEST_SWEEP_STEP").unwrap_or(1) as usize)
}

/// A matrix on the device that holds an image in a frame of random bytes.
pub(crate) struct Framed {
    parent: GpuMat,
    original: Vec<u8>,
    region: Rect,
    channels: usize,
}

impl Framed {
    pub(crate) fn new(
        stream: &Stream,
        random: &mut Rng,
        image: &Image,
        Margins(left, right): Margins,
    ) -> Self {
        let (depth, channels) = (image.depth(), image.channels());
        let region = Rect::new(left, 1, image.size.width * channels, image.size.height);
        let size = Size::new(left + region.width + right, region.height + 2);
        let mut bytes = vec![0; size.width * size.height * depth.bytes()];
        random.fill(&mut bytes);
        for (index, &value) in image.values.iter().enumerate() {
            let element = (1 + index / region.width) * size.width + left + index % region.width;
            bytes[element * depth.bytes()..][..depth.bytes()]
                .copy_from_slice(&oracle::encode(depth, value)[..depth.bytes()]);
        }
        let host = HostMat::from_bytes((size, depth), bytes).unwrap();
        Self {
            parent: stream.upload(&host).unwrap(),
            original: host.into_buffer(),
            region,
            channels,
        }
    }

    /// The same, at a random offset and pitch.
    pub(crate) fn anywhere(stream: &Stream, random: &mut Rng, image: &Image) -> Self {
        let margins = Margins::random(random);
        Self::new(stream, random, image, margins)
    }

    pub(crate) fn view(&self) -> MatView<'_> {
        self.parent.roi(self.region).unwrap().into_channels(self.channels).unwrap()
    }

    pub(crate) fn view_mut(&mut self) -> MatViewMut<'_> {
        self.parent.roi_mut(self.region).unwrap().into_channels(self.channels).unwrap()
    }

    /// Asserts that the view holds `expected`, and that no byte of the frame has changed.
    #[track_caller]
    pub(crate) fn assert_holds(&self, stream: &Stream, expected: &Image) {
        assert_equals(stream, self.view(), expected);
        let (element, width) = (self.parent.depth().bytes(), self.parent.cols());
        let Rect { x, y, width: inner, height } = self.region;
        let now = stream.download(&self.parent).unwrap().into_buffer();
        for (index, (now, before)) in now.iter().zip(&self.original).enumerate() {
            let (column, row) = (index / element % width, index / element / width);
            let is_inside = (x..x + inner).contains(&column) && (y..y + height).contains(&row);
            assert!(
                is_inside || now == before,
                "guard ({column}, {row}) around {} changed",
                self.region
            );
        }
    }
}

#[track_caller]
pub(crate) fn assert_equals(stream: &Stream, view: MatView<'_>, expected: &Image) {
    assert_eq!((view.size(), view.pixel_type()), (expected.size, expected.pixel));
    let bytes = stream.download(view).unwrap().into_buffer();
    let found = bytes.chunks(view.depth().bytes()).map(|bytes| oracle::decode(view.depth(), bytes));
    for (index, (found, &wanted)) in found.zip(&expected.values).enumerate() {
        assert!(
            oracle::same(found, wanted),
            "element {index} of {view:?} is {found:?}, not {wanted:?}"
        );
    }
}

/// Asserts that an operation writes `$expected` into a framed destination: all of it, and then
/// under a mask. A macro, because the two destinations differ in type.
macro_rules! check_writes {
    ($stream:expr, $random:expr, $expected:expr, $margins:expr, |$to:ident| $operation:expr) => {{
        let old = Image::random($random, $expected.size, $expected.depth(), $expected.channels());
        let mut framed = Framed::new($stream, $random, &old, $margins);
        let mask = Image::random_mask_for($random, &old);
        let framed_mask = Framed::anywhere($stream, $random, &mask);

        let $to = gpu_core::Masked::new(framed.view_mut(), framed_mask.view());
        $operation.unwrap();
        framed.assert_holds($stream, &$expected.over(&old, &mask));
        let $to = framed.view_mut();
        $operation.unwrap();
        framed.assert_holds($stream, $expected);
    }};
}
pub(crate) use check_writes;
