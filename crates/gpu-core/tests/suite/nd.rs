//! N-dimensional matrices against plain index arithmetic.

use std::ops::Range;

use fastrand::Rng;
use gpu_core::{Depth, GpuMatND, HostMem, HostMemKind, Scale, Size, Stream};
use proptest::prelude::*;

use crate::support::{assert_refused, download, seeded, stream};

/// A slice of `shape` somewhere in a larger matrix, with the host's model of all of it.
struct Sliced {
    parent: GpuMatND<[i16; 2]>,
    model: Vec<[i16; 2]>,
    ranges: Vec<Range<usize>>,
    /// Where each pixel of the slice is in the model.
    places: Vec<usize>,
}

impl Sliced {
    fn new(stream: &Stream, random: &mut Rng, shape: &[usize]) -> Self {
        let (mut outer, mut ranges, mut places) = (Vec::new(), Vec::new(), vec![0]);
        for &side in shape {
            let [before, after] =
                [(); 2].map(|()| random.usize(..3) * usize::from(random.u8(..3) == 0));
            let whole = before + side + after;
            places = places
                .iter()
                .flat_map(|place| (before..before + side).map(move |index| place * whole + index))
                .collect();
            outer.push(whole);
            ranges.push(before..before + side);
        }
        let model: Vec<_> = (0..outer.iter().product())
            .map(|_: usize| [random.i16(-999..999), random.i16(-999..999)])
            .collect();
        Self { parent: stream.upload_nd(&outer, &model).unwrap(), model, ranges, places }
    }

    fn pixels(&self) -> Vec<[i16; 2]> {
        self.places.iter().map(|&place| self.model[place]).collect()
    }

    #[track_caller]
    fn assert_now(&mut self, stream: &Stream, pixels: &[[i16; 2]]) {
        self.places.iter().zip(pixels).for_each(|(&place, &pixel)| self.model[place] = pixel);
        assert_eq!(stream.download_nd(&self.parent).unwrap(), self.model);
    }
}

fn pairwise(a: &[[i16; 2]], b: &[[i16; 2]], function: fn(i16, i16) -> i16) -> Vec<[i16; 2]> {
    a.iter().zip(b).map(|(a, b)| [function(a[0], b[0]), function(a[1], b[1])]).collect()
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_operation_works_on_any_slice(shape in prop::collection::vec(prop_oneof![1 => Just(0), 30 => 1..6usize], 1..6), seed: u64) {
        let (stream, random) = (stream(), &mut Rng::with_seed(seed));
        let [a, b, mut to] = [(); 3].map(|()| Sliced::new(&stream, random, &shape));
        let (a_pixels, b_pixels, ranges) = (a.pixels(), b.pixels(), to.ranges.clone());
        let (a, b) = (a.parent.slice(&a.ranges)?, b.parent.slice(&b.ranges)?);
        prop_assert_eq!(&stream.download_nd(&a)?, &a_pixels);
        prop_assert_eq!(&stream.download_nd(&stream.copy_nd(&a)?)?, &a_pixels);
        prop_assert_eq!(stream.download_nd(&stream.max_nd(&a, &b)?)?, pairwise(&a_pixels, &b_pixels, i16::max));
        let halves = stream.convert_nd::<[f32; 2]>(&a, Scale::new(0.5, 0.0))?;
        prop_assert!(stream.download_nd(&halves)?.into_iter().eq(a_pixels.iter().map(|pixel| pixel.map(|x| f32::from(x) / 2.0))));

        stream.convert_nd_into(&halves, Scale::new(2.0, 0.0), to.parent.slice_mut(&ranges)?)?;
        to.assert_now(&stream, &a_pixels);
        stream.min_nd_into(&a, &b, to.parent.slice_mut(&ranges)?)?;
        let least = pairwise(&a_pixels, &b_pixels, i16::min);
        to.assert_now(&stream, &least);
        stream.max_nd_assign(to.parent.slice_mut(&ranges)?, [0, -5])?;
        to.assert_now(&stream, &pairwise(&least, &vec![[0, -5]; least.len()], i16::max));
        stream.fill_nd(to.parent.slice_mut(&ranges)?, [7, 8])?;
        to.assert_now(&stream, &vec![[7, 8]; least.len()]);
        stream.copy_nd_into(a.view(), to.parent.slice_mut(&ranges)?)?;
        to.assert_now(&stream, &a_pixels);
        stream.upload_nd_into(&b_pixels, to.parent.slice_mut(&ranges)?)?;
        to.assert_now(&stream, &b_pixels);

        let mut pinned = HostMem::zeros(stream.device(), Size::new(least.len(), 1), HostMemKind::PageLocked)?;
        stream.download_nd_async(&a, &mut pinned)?;
        stream.upload_nd_async(&pinned, to.parent.slice_mut(&ranges)?)?;
        to.assert_now(&stream, &a_pixels);
    }
}

#[test]
fn a_matrix_knows_its_shape_and_gives_its_planes() {
    let stream = stream();
    let mut cube = stream
        .upload_nd(&[2, 3, 4], &std::array::from_fn::<u16, 24, _>(|index| index as u16))
        .unwrap();
    assert_eq!(
        (cube.shape(), cube.steps(), cube.len(), cube.span_bytes()),
        (&[2, 3, 4][..], &[24, 8, 2][..], 24, 48)
    );
    assert!(cube.is_continuous() && !cube.is_submatrix() && !cube.is_foreign() && !cube.is_empty());

    stream.fill(cube.plane_mut(&[1]).unwrap().col_mut(2).unwrap(), 99).unwrap();
    let part = cube.slice(&[1..2, 1..3, 1..3]).unwrap();
    assert!(!part.is_continuous() && part.is_submatrix());
    assert_eq!(
        (part.as_ptr(), part.pixel_type()),
        (cube.as_ptr().wrapping_add(34), Depth::U16.into())
    );
    assert_eq!(
        download(&stream, part.plane(&[0]).unwrap().adjust_roi(1, 1, 1, 1)),
        [17, 99, 21, 99]
    );

    let address = cube.as_ptr();
    stream.create_nd(&mut cube, &[24]).unwrap();
    assert_eq!((cube.as_ptr(), cube.plane(&[]).unwrap().size()), (address, Size::new(24, 1)));
    stream.create_nd(&mut cube, &[1; 32]).unwrap();
    let one = stream
        .convert_nd_dyn(&cube, Depth::I8, Scale::new(1.0, 1.0))
        .unwrap()
        .into_typed::<i8>()
        .unwrap();
    assert_eq!(stream.download_nd(&stream.min_nd(&one, 5).unwrap()).unwrap(), [1]);
}

#[test]
fn foreign_memory_has_its_own_steps() {
    let stream = stream();
    let owner =
        stream.upload_nd(&[12], &std::array::from_fn::<u8, 12, _>(|index| index as u8)).unwrap();
    // SAFETY: the pixels are the owner's, which is left alone meanwhile.
    let wrap = |steps| unsafe {
        stream.wrap_nd(owner.as_ptr().cast_mut(), &[2, 2, 2], steps, Depth::U8, ())
    };
    let foreign = wrap(Some(&[6, 3])).unwrap();
    assert!(foreign.is_foreign());
    assert_eq!(stream.download_nd(&foreign).unwrap(), [0, 1, 3, 4, 6, 7, 9, 10]);
    assert_refused(wrap(Some(&[5, 3])), "a pitch of 5 bytes does not fit rows of 6");
    assert_refused(wrap(Some(&[6])), "3 dimensions take 2 steps");
}

#[test]
fn shapes_and_indices_are_checked() {
    let stream = stream();
    let (mut a, b) =
        (stream.zeros_nd::<u8>(&[2, 3, 4]).unwrap(), stream.zeros_nd::<u8>(&[3, 2, 4]).unwrap());
    assert_refused(
        stream.min_nd_assign(&mut a, &b),
        "the second operand has the shape [3, 2, 4], but must have [2, 3, 4]",
    );
    assert_refused(stream.max_nd_into(&b, 0, &mut a), "the destination has the shape [2, 3, 4]");
    assert_refused(
        stream.upload_nd_into(&[0; 23], &mut a),
        "takes 24 bytes, but the buffer has 23",
    );
    assert_refused(a.slice(&[0..1, 2..4]), "2..4 are not a range within 0..3");
    let mut signed = stream.zeros_nd_dyn(b.shape(), Depth::I8).unwrap();
    assert_refused(stream.copy_nd_into(b.view().into_dyn(), &mut signed), "i8, but must have u8");
    assert_refused(a.plane(&[2]), "has no plane [2]");
    assert_refused(stream.zeros_nd::<u8>(&[1; 33]), "1 to 32 dimensions, not 33");
    assert_refused(stream.zeros_nd::<u8>(&[1 << 30; 3]), "too large");
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn planes_and_rows_reach_the_pixels_of_any_slice(shape in prop::collection::vec(prop_oneof![1 => Just(0), 30 => 1..5usize], 1..5), seed: u64) {
        let (stream, random) = (stream(), &mut Rng::with_seed(seed));
        let mut sliced = Sliced::new(&stream, random, &shape);
        let (pixels, places) = (sliced.pixels(), sliced.places.clone());
        let mut view = sliced.parent.slice_mut(&sliced.ranges).unwrap();
        let by_plane: Vec<_> = view.planes().flat_map(|plane| download(&stream, plane)).collect();
        assert_eq!(by_plane, pixels);

        let starts: Vec<_> = places.iter().step_by(shape[shape.len() - 1].max(1)).collect();
        let is_even = starts.windows(3).all(|three| three[1] - three[0] == three[2] - three[1]);
        match view.as_2d_mut() {
            Ok(rows) => assert_eq!(download(&stream, &rows), pixels),
            Err(error) => assert!(!is_even && error.to_string().contains("evenly spaced"), "{error}"),
        }

        let (planes, mut numbers) = (view.planes_mut().collect::<Vec<_>>(), Vec::new());
        for (number, plane) in (0..).zip(planes) {
            numbers.extend(vec![[number; 2]; plane.size().area()]);
            stream.fill(plane, number).unwrap();
        }
        sliced.assert_now(&stream, &numbers);
    }
}

#[test]
fn only_a_continuous_matrix_takes_another_shape_of_as_many_pixels() {
    let stream = stream();
    let line = stream.upload_nd(&[24], &Vec::from_iter(0..24u8)).unwrap();
    let refused = line.into_shape(&[5, 5]).unwrap_err();
    assert!(refused.to_string().contains("a [24] matrix cannot become [5, 5]"), "{refused}");
    let cube = refused.into_inner().into_shape(&[2, 3, 4]).unwrap();
    let second = cube.slice(&[1..2, 0..3]).unwrap().into_shape(&[6, 2]).unwrap();
    assert_eq!(
        download(&stream, second.as_2d().unwrap().col(1).unwrap()),
        [13, 15, 17, 19, 21, 23]
    );
    assert_refused(cube.slice(&[0..2, 0..2]).unwrap().into_shape(&[16]), "gaps");
}
