//! Random expressions against a naive evaluator, into every kind of sink.

use fastrand::Rng;
use gpu_core::Depth::{self, F16, F32, F64, I8, I16, I32, U8, U16};
use gpu_core::{Expr, Size, Stream};
use proptest::prelude::*;
use rstest::rstest;

use crate::support::framed::{Framed, Margins, assert_equals, check_writes, sweep};
use crate::support::oracle::Image;
use crate::support::reductions::{compare_extrema, compare_sums};
use crate::support::tree::{Function, Tree};
use crate::support::{any_channels, any_depth, seeded, stream};

/// A tree, and its sources on the host and on the device.
struct Case {
    stream: Stream,
    tree: Tree,
    images: Vec<Image>,
    sources: Vec<Framed>,
}

impl Case {
    fn new(random: &mut Rng, tree: Tree, images: Vec<Image>) -> Self {
        let (stream, are_packed) = (stream(), random.u8(..4) == 0);
        let place = |image| {
            let margins = if are_packed { Margins::NONE } else { Margins::random(random) };
            Framed::new(&stream, random, image, margins)
        };
        Self { sources: images.iter().map(place).collect(), stream, tree, images }
    }

    /// Mostly of a size that takes one pass, and sometimes of one that takes many.
    fn random(random: &mut Rng, size: Size, channels: usize) -> Self {
        let (operators, sources) =
            if random.u8(..8) == 0 { (random.usize(20..90), 12) } else { (random.usize(..9), 4) };
        let depths = if random.u8(..3) == 0 { Depth::ALL } else { &[U8, I8, U16, I16, F16, F32] };
        let mut image = |_| {
            let depth = *random.choice(depths).unwrap();
            Image::everyday(random, size, depth, channels)
        };
        let images = (0..sources).map(&mut image).collect();
        let tree = Tree::random(random, operators, sources, channels);
        Self::new(random, tree, images)
    }

    fn expr(&self) -> Expr<'_> {
        self.tree.expr(&self.sources.iter().map(|source| source.view().expr()).collect::<Vec<_>>())
    }

    fn check_stores(&self, random: &mut Rng, depth: Depth, margins: Margins) {
        let (stream, expr) = (&self.stream, self.expr());
        let expected = self.tree.values(&self.images, Some(depth));
        check_writes!(stream, random, &expected, margins, |to| stream.eval_into(&expr, to));

        let mask = Image::random_mask_for(random, &expected);
        let framed_mask = Framed::anywhere(stream, random, &mask);
        let new = stream.eval_dyn(expr.masked(framed_mask.view()), depth).unwrap();
        assert_equals(stream, new.view(), &expected.over(&expected.with(|_| 0.0), &mask));
    }

    fn check_reductions(&self, random: &mut Rng) {
        let (stream, expr) = (&self.stream, self.expr());
        let expected = self.tree.values(&self.images, None);
        let mask = Image::random_mask(random, expected.size, 1);
        let framed_mask = Framed::anywhere(stream, random, &mask);
        let masked = gpu_core::Masked::new(&expr, framed_mask.view());
        compare_extrema(stream, &expr, &expected, None);
        compare_extrema(stream, masked, &expected, Some(&mask));
        compare_sums(stream, &expr, &expected, None);
        compare_sums(stream, masked, &expected, Some(&mask));
    }

    /// Into the middle of a batch of sevens, whose other pixels must stay.
    fn check_planes(&self, random: &mut Rng, depth: Depth) {
        let (stream, expr) = (&self.stream, self.expr());
        let expected = self.tree.values(&self.images, Some(depth));
        let (Size { width, height }, channels) = (expected.size, expected.channels());
        let mut order: Vec<_> = (0..random.usize(..7)).map(|_| random.usize(..channels)).collect();
        if random.bool() && channels < 20 {
            order = (0..channels).collect();
            random.shuffle(&mut order);
        }
        let mask = Image::random_mask(random, expected.size, 1);
        let framed_mask = Framed::anywhere(stream, random, &mask);
        let (is_masked, border) = (random.bool(), random.usize(..2) * random.usize(..5));

        let shape = [3, order.len(), height + border, width + border];
        let mut batch = stream.zeros_nd_dyn(&shape, depth).unwrap();
        stream.fill_nd(&mut batch, 7).unwrap();
        let ranges = [1..2, 0..order.len(), border..shape[2], border..shape[3]];
        let mut inner = batch.slice_mut(&ranges).unwrap();
        let new = if is_masked {
            let masked = expr.masked(framed_mask.view());
            stream.eval_planes_into(masked.clone(), &order, &mut inner).unwrap();
            stream.eval_planes_dyn(masked, &order, depth)
        } else {
            stream.eval_planes_into(&expr, &order, &mut inner).unwrap();
            stream.eval_planes_dyn(&expr, &order, depth)
        };

        let new = new.unwrap();
        assert_eq!(new.shape(), [order.len(), height, width]);
        for (plane, &channel) in order.iter().enumerate() {
            let value = |index: usize, old| match is_masked && mask.values[index] == 0.0 {
                true => old,
                false => expected.values[index * channels + channel],
            };
            let wanted = mask.in_depth(depth, |index| value(index, 0.0));
            assert_equals(stream, new.plane(&[plane]).unwrap(), &wanted);

            let sevens =
                Image::random(random, Size::new(shape[3], shape[2]), depth, 1).with(|_| 7.0);
            let wanted = sevens.with(|index| {
                let (x, y) = (index % shape[3], index / shape[3]);
                if x.min(y) < border { 7.0 } else { value((y - border) * width + x - border, 7.0) }
            });
            for (member, wanted) in [&sevens, &wanted, &sevens].into_iter().enumerate() {
                assert_equals(stream, batch.plane(&[member, plane]).unwrap(), wanted);
            }
        }
    }
}

/// `(a - b) * scalar`, with a scalar for each channel, so that a slip in any lane shows.
fn weighted_difference(random: &mut Rng, size: Size, depth: Depth, channels: usize) -> Case {
    let difference = Tree::Apply(Function::Binary("-"), vec![Tree::Source(0), Tree::Source(1)]);
    let weights = [0.5, -1.25, 3.0, 0.1][..if channels > 4 { 1 } else { channels }].to_vec();
    let tree = Tree::Apply(Function::Binary("*"), vec![difference, Tree::Scalar(weights)]);
    let images = [depth, U8].map(|depth| Image::everyday(random, size, depth, channels));
    Case::new(random, tree, images.into())
}

#[rstest]
fn every_offset_and_packet_edge(
    #[values((U8, U8, 1), (I8, F32, 3), (U16, I8, 2), (F16, F16, 4), (F32, I16, 1), (I32, U16, 3), (F64, F64, 1))]
    types: (Depth, Depth, usize),
) {
    let ((from, to, channels), random) = (types, &mut Rng::with_seed(1));
    for (size, margins) in sweep(16, 80 / channels) {
        let case = weighted_difference(random, size, from, channels);
        case.check_stores(random, to, margins);
        case.check_reductions(random);
    }
}

#[rstest]
fn shapes_that_span_many_blocks(
    #[values((U8, 1), (I8, 3), (F16, 4), (F64, 2), (U16, 5))] pixel: (Depth, usize),
    #[values((100_001, 1), (1, 20_003), (2099, 47), (70, 1003))] shape: (usize, usize),
) {
    let random = &mut Rng::with_seed((shape.0 + pixel.1) as u64);
    let case = weighted_difference(random, Size::new(shape.0, shape.1), pixel.0, pixel.1);
    case.check_stores(random, U8, Margins(3, 2));
    case.check_reductions(random);
    case.check_planes(random, F32);
}

proptest! {
    #![proptest_config(seeded(700))]

    #[test]
    fn any_tree_stored(depth in any_depth(), channels in any_channels(), width in 0..150usize, height in 0..4usize, seed: u64) {
        let random = &mut Rng::with_seed(seed);
        let case = Case::random(random, Size::new(width.min(1000 / channels), height), channels);
        let margins = Margins::random(random);
        case.check_stores(random, depth, margins);
        case.check_planes(random, depth);
    }

    #[test]
    fn any_tree_reduced(channels in any_channels(), width in 0..150usize, height in 0..4usize, seed: u64) {
        let random = &mut Rng::with_seed(seed);
        Case::random(random, Size::new(width.min(1000 / channels), height), channels).check_reductions(random);
    }

    /// These run the kernels of conversion, `min` and `max` where the bits allow.
    #[test]
    fn any_lone_operation(from in any_depth(), other in any_depth(), channels in 1..=4usize, seed: u64) {
        let random = &mut Rng::with_seed(seed);
        let [second, to] = [(); 2].map(|()| if random.u8(..3) == 0 { other } else { from });
        let count = if random.bool() { channels } else { 1 };
        let scalar = (0..count).map(|_| crate::support::oracle::scalar(random, from)).collect();
        let mut operands = vec![Tree::Source(0), if random.bool() { Tree::Source(1) } else { Tree::Scalar(scalar) }];
        random.shuffle(&mut operands);
        let tree = Tree::Apply(Function::Binary(random.choice(["+", "-", "*", "min", "max"]).unwrap()), operands);
        let images = [from, second].map(|depth| Image::random(random, Size::new(40, 2), depth, channels));
        Case::new(random, tree, images.into()).check_stores(random, to, Margins::NONE);
    }

    #[test]
    fn any_tree_assigned(channels in 1..=5usize, width in 0..150usize, seed: u64) {
        let random = &mut Rng::with_seed(seed);
        let mut case = Case::random(random, Size::new(width, 2), channels);
        let (old, mut target) = (case.images[0].clone(), case.sources.remove(0));
        let mask = Image::random_mask_for(random, &old);
        let framed_mask = Framed::anywhere(&case.stream, random, &mask);
        let expected = case.tree.values(&case.images, Some(old.depth()));

        let update = |old| {
            let others = case.sources.iter().map(|source| source.view().expr());
            case.tree.expr(&[old].into_iter().chain(others).collect::<Vec<_>>())
        };
        case.stream.eval_assign(gpu_core::Masked::new(target.view_mut(), framed_mask.view()), update).unwrap();
        target.assert_holds(&case.stream, &expected.over(&old, &mask));
    }
}

/// A GPU compiles these in, and does not interpret them.
#[rstest]
#[ignore = "takes long without a GPU"]
fn short_programs_on_millions_of_bytes(#[values(0, 1, 2, 3, 4, 5)] seed: u64) {
    let (random, channels) = (&mut Rng::with_seed(seed), [1, 1, 2, 3, 3, 4][seed as usize]);
    let size = Size::new(2051, 2050 / channels + 1);
    let images = vec![
        Image::everyday(random, size, U8, channels),
        Image::random(random, size, U8, channels),
    ];
    let difference = Tree::Apply(Function::Binary("-"), vec![Tree::Source(0), Tree::Source(1)]);
    let further = Tree::random(random, seed as usize % 2, 2, channels);
    let operator = ["*", "max", "/", "abs_diff", "+", "<"][seed as usize];
    let case = Case::new(
        random,
        Tree::Apply(Function::Binary(operator), vec![difference, further]),
        images,
    );
    let (depth, margins) = ([U8, F32, I16, F16, U8, U16][seed as usize], Margins::random(random));
    case.check_stores(random, depth, margins);
    case.check_planes(random, depth);
    case.check_reductions(random);
}
