//! Expressions that use their parts many times, or that are very long.

use std::sync::Arc;

use gpu_core::{Expr, GpuMat, Size, StreamOrderedAllocator};
use rstest::rstest;

use crate::support::counting::Counting;
use crate::support::{download, stream, upload};

/// More than the CPU's interpreter takes in one run.
const WIDTH: usize = 1700;

/// An expression, and what plain arithmetic makes of it.
struct Known<'a>(Expr<'a, f64>, Vec<f32>);

/// A random operation on earlier parts. With `is_whole`, whole numbers stay whole.
fn random_part<'a>(parts: &[Known<'a>], is_whole: bool, random: &mut fastrand::Rng) -> Known<'a> {
    let mut pick = || {
        let reach = if random.u8(..4) == 0 { parts.len() } else { parts.len().min(3) };
        &parts[parts.len() - 1 - random.usize(..reach)]
    };
    let (Known(a, xs), Known(b, ys), Known(c, zs)) = (pick(), pick(), pick());
    let number = f32::from(random.i8(-9..=9)) * if is_whole { 1.0 } else { 0.37 };
    let known = |expr, function: &dyn Fn(f32, f32, f32) -> f32| {
        Known(expr, (0..WIDTH).map(|at| function(xs[at], ys[at], zs[at])).collect())
    };
    match random.u8(..if is_whole { 10 } else { 11 }) {
        0 => known(a + b, &|x, y, _| x + y),
        1 => known(a - b, &|x, y, _| x - y),
        2 => known((a * b).clamp(-999, 999), &|x, y, _| (x * y).clamp(-999.0, 999.0)),
        3 => known(a.clone().min(b), &|x, y, _| x.min(y)),
        4 => known(a.clone().abs_diff(b) * number, &|x, y, _| (x - y).abs() * number),
        5 => known(f64::from(number) - a, &|x, _, _| number - x),
        6 => known(a.clone().gt(b).select(c, a), &|x, y, z| if x > y { z } else { x }),
        7 => known(a.clone().select(number, b), &|x, y, _| if x != 0.0 { number } else { y }),
        8 => known(a.clone().eq(b) * 200 * number, &|x, y, _| f32::from(x == y) * 200.0 * number),
        9 => known(a * number + 3, &|x, _, _| x * number + 3.0),
        _ => known(a / (b.clone().abs() + 1), &|x, y, _| x / (y.abs() + 1.0)),
    }
}

#[rstest]
fn shared_parts_give_what_plain_arithmetic_does(#[values(true, false)] is_whole: bool) {
    let (stream, mut random) = (stream(), fastrand::Rng::with_seed(5));
    let bytes: Vec<Vec<u8>> =
        (0..12).map(|_| (0..WIDTH).map(|_| random.u8(..) / 5 * 5).collect()).collect();
    let inputs: Vec<_> = bytes.iter().map(|bytes| upload(&stream, WIDTH, bytes)).collect();
    for length in (1..8).cycle().take(200).chain(8..80) {
        let leaf = |(input, bytes): (_, &Vec<u8>)| {
            Known(GpuMat::expr(input), bytes.iter().map(|&x| x.into()).collect())
        };
        let mut parts: Vec<_> = inputs.iter().zip(&bytes).map(leaf).collect();
        for _ in 0..length {
            parts.push(random_part(&parts, is_whole, &mut random));
        }
        let Known(expr, expected) = parts.last().unwrap();
        assert!(download(&stream, &stream.eval::<f32>(expr).unwrap()) == *expected, "{expr:?}");
        let rounded: Vec<_> = expected.iter().map(|x| x.round_ties_even() as i16).collect();
        assert!(download(&stream, &stream.eval::<i16>(expr).unwrap()) == rounded, "{expr:?}");
        let greatest = stream.min_max(expr).unwrap().wait().unwrap().map(|range| range.max as f32);
        assert_eq!(greatest, expected.iter().copied().reduce(f32::max), "{expr:?}");
    }
}

#[test]
fn newton_s_method_takes_as_many_steps_as_it_is_given() {
    let stream = stream();
    let squares = upload(&stream, 2, &[49f32, 1e6]);
    for steps in [30, 3000] {
        let root =
            (0..steps).fold(squares.expr(), |root, _| (&root + squares.expr() / &root) * 0.5);
        assert_eq!(download(&stream, &stream.eval::<f32>(&root).unwrap()), [7.0, 1000.0]);
    }
}

#[rstest]
fn a_long_sum_keeps_few_temporaries_however_it_nests(#[values(true, false)] to_the_right: bool) {
    let (counting, stream) = (Counting::around(Arc::new(StreamOrderedAllocator)), stream());
    let ones = stream.filled::<u8>(Size::new(3, 1), 1).unwrap();
    let sum = (0..10_000).fold(ones.expr(), |sum, number| {
        let term = (ones.expr() * number).min(2);
        if to_the_right { term + sum } else { &sum + term }
    });
    let total = stream.with_allocator(Some(counting.clone())).eval::<f32>(sum).unwrap();
    assert_eq!(download(&stream, &total), [19_998.0; 3]);
    assert!(counting.peak() <= 3);
}

#[test]
fn a_very_deep_expression_is_built_refused_and_dropped_without_recursion() {
    let stream = stream();
    let [small, large] = [1, 2].map(|side| stream.zeros::<u8>(Size::new(side, side)).unwrap());
    let deep = (0..400_000).fold(large.expr(), |deep, _| 1 - deep);
    let error = stream.sum(small.expr() / deep).unwrap_err().to_string();
    assert!(error.starts_with("the operands of `/` do not match"), "{error}");
}
