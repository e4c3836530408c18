//! How much work an expression becomes. The test suite checks what that work gives.

use std::cell::Cell;

use gpu_kernels::families::fused::program::{MAX_STEPS, Operation, Step};

use super::check::Summary;
use super::compile::Pass;
use super::split::with_last_pass;
use super::*;
use crate::mat::GpuMat;
use crate::runtime::device::Device;
use crate::runtime::stream::Stream;
use crate::types::geometry::Size;

fn matrices<const N: usize>() -> (Stream, [GpuMat<u8>; N]) {
    let stream = Device::cpu().unwrap().stream().unwrap();
    let matrices = std::array::from_fn(|_| stream.zeros(Size::new(2, 2)).unwrap());
    (stream, matrices)
}

/// The number of passes, and the steps of the last.
fn passes(stream: &Stream, expr: &Expr<'_, f64>) -> (usize, Vec<Step>) {
    let nodes = expr.nodes.flattened();
    let (summary, stored) = (Summary::of(stream, &nodes, None).unwrap(), Cell::new(0));
    let store = |_: &Pass<'_>| {
        stored.set(stored.get() + 1);
        stream.zeros((summary.size, summary.pixel))
    };
    let steps = with_last_pass(&nodes, summary, store, |pass| Ok(pass.program.steps().to_vec()));
    (stored.get() + 1, steps.unwrap())
}

#[test]
fn scaling_and_limiting_take_no_steps_of_their_own() {
    let (stream, [a, b]) = matrices();
    let (passes, steps) = passes(&stream, &(3 + 1.5 * a.expr().abs_diff(&b)).min(200));
    let operations: Vec<_> = steps.iter().map(|step| step.operation).collect();
    assert_eq!((passes, operations), (1, vec![Operation::Take, Operation::Subtract]));
}

#[test]
fn everyday_expressions_take_one_pass() {
    let (stream, all) = matrices::<9>();
    let [a, b, c, d, ..] = all.each_ref().map(GpuMat::expr);
    let (across, down) = (&a - &b, &c - &d);
    let stencil = all.iter().zip(1..).fold(&a * 2, |sum, (tap, weight)| sum + tap.expr() * weight);
    let choice = a.gt(&b).select(&across * 2, &down * 3);
    for expr in [(&across * &across + &down * &down).sqrt(), stencil, choice] {
        assert_eq!(passes(&stream, &expr).0, 1, "{expr:?}");
    }
}

#[test]
fn a_long_chain_fills_each_pass() {
    let (stream, [a]) = matrices();
    let chain = (0..1000).fold(a.expr(), |chain, _| chain.sqrt());
    assert_eq!(passes(&stream, &chain).0, 1000usize.div_ceil(MAX_STEPS - 1));
}

#[test]
fn a_shared_part_is_computed_once() {
    let (stream, [a]) = matrices();
    let newton = |count| (0..count).fold(a.expr(), |root, _| (&root + a.expr() / &root) * 0.5);
    let (count, steps) = passes(&stream, &newton(5));
    let divisions = steps.iter().filter(|step| step.operation == Operation::Divide).count();
    assert_eq!((count, divisions), (1, 5));
    assert!(passes(&stream, &newton(1000)).0 <= 1000 / 5);
}

#[test]
fn small_shared_parts_are_not_stored_for_later() {
    let (stream, [a]) = matrices();
    let terms: Vec<_> = (0..600).map(|number| a.expr() - number).collect();
    let sum = terms.iter().fold(a.expr(), |sum, term| sum + term);
    let squares = terms.iter().fold(a.expr(), |sum, term| sum + term * term);
    assert!(passes(&stream, &(squares / sum)).0 < 200);
}
