//! The safe launch, as another crate's kernels use it.

use gpu_core::extend::{AnyOutput, Blank, Operands};
use gpu_core::{Depth, Dyn, GpuMat, MatView, PixelType, Size, Stream};
use gpu_kernels::engine::access::plane::Batch;
use gpu_kernels::families::builtin::{SELECT_FROM_MANY, SPLIT, SUMS};
use gpu_kernels::families::elementwise::channels::Order;
use gpu_kernels::families::statistics::samples::{Goal, MatrixParams};
use gpu_outside_kernels::JOIN;

use crate::support::{assert_refused, download, stream, upload};

const SIZE: Size = Size::new(40, 3);

fn zeros(stream: &Stream, depth: Depth, channels: usize) -> GpuMat<Dyn> {
    stream.zeros((SIZE, PixelType::new(depth, channels).unwrap())).unwrap()
}

/// A blank matrix in memory that has just held other values.
fn dirty_blank(stream: &Stream) -> Blank<u16> {
    drop(stream.filled::<u16>(SIZE, 0xdead).unwrap());
    Blank::new(stream, SIZE).unwrap()
}

#[test]
fn another_crate_s_kernel_runs_and_leaves_zeros_where_it_does_not_write() {
    let stream = stream();
    let bytes = |byte: fn(u8) -> u8| {
        upload(&stream, SIZE.width, &(0..120).map(byte).collect::<Vec<_>>()).into_dyn()
    };
    let (high, low, thirds) = (bytes(|n| n), bytes(|n| 255 - n), bytes(|n| n % 3));
    for mask in [None, Some(thirds.view())] {
        let blank = dirty_blank(&stream);
        Operands::new(&[high.view(), low.view()], &[blank.output()], mask)
            .transform(&stream, JOIN.get(mask.is_some()), &())
            .unwrap();
        let expected =
            |n: u16| if mask.is_some() && n.is_multiple_of(3) { 0 } else { 255 * n + 255 };
        let joined = download(&stream, &blank.finish(&stream).unwrap());
        assert_eq!(joined, (0..120).map(expected).collect::<Vec<_>>());
    }
    assert_eq!(download(&stream, &dirty_blank(&stream).finish(&stream).unwrap()), [0; 120]);
}

#[test]
fn matrices_that_break_the_contract_are_refused() {
    let stream = stream();
    let [bytes, signed, pairs] =
        [(Depth::U8, 1), (Depth::I8, 1), (Depth::U8, 2)].map(|(d, c)| zeros(&stream, d, c));
    let (bytes, signed, pairs) = (bytes.view(), signed.view(), pairs.view());
    let (mut to, mut narrow) = (zeros(&stream, Depth::U16, 1), zeros(&stream, Depth::U8, 1));
    let (to, narrow) = (AnyOutput::from(to.view_mut()), AnyOutput::from(narrow.view_mut()));
    let join = |inputs: &[MatView<'_>], outputs: &[AnyOutput<'_>], mask, masked| {
        Operands::new(inputs, outputs, mask).transform(&stream, JOIN.get(masked), &())
    };
    join(&[bytes, bytes], &[to], None, false).unwrap();
    for refused in [
        join(&[bytes], &[to], None, false),
        join(&[bytes, bytes, bytes], &[to], None, false),
        join(&[bytes, signed], &[to], None, false),
        join(&[bytes, pairs], &[to], None, false),
        join(&[bytes, bytes], &[], None, false),
        join(&[bytes, bytes], &[narrow], None, false),
        join(&[bytes, bytes], &[to], None, true),
        join(&[bytes, bytes], &[to], Some(bytes), false),
    ] {
        assert_refused(refused, "cannot take the matrices of this launch");
    }
    let short = bytes.slice(..2, ..).unwrap();
    assert_refused(join(&[bytes, short], &[to], None, false), "is 40x2, but must be 40x3");
}

#[test]
fn wrong_parameters_a_wrong_kind_and_a_repeated_output_are_refused() {
    let stream = stream();
    let [one, two, five] = [1, 2, 5].map(|channels| zeros(&stream, Depth::U8, channels));
    let mut to = zeros(&stream, Depth::U8, 1);
    let to = AnyOutput::from(to.view_mut());

    let select = |pick, channels| {
        let (kernel, order) =
            (&SELECT_FROM_MANY[0][Depth::U8], Order { picks: [pick; 4], channels });
        Operands::new(&[five.view()], &[to], None).transform(&stream, kernel, &order)
    };
    select(4, 5).unwrap();
    assert_refused(select(5, 5), "cannot take the parameters");
    assert_refused(select(0, 6), "cannot take the parameters");

    let sum = MatrixParams { goal: Goal::default(), channels: 1, batch: Batch::SINGLE };
    let kernel = &SUMS.get(false)[0][Depth::U8];
    assert_refused(
        Operands::new(&[one.view()], &[], None).transform(&stream, kernel, &sum),
        "the kind",
    );

    let split =
        Operands::new(&[two.view()], &[to, to], None).transform(&stream, &SPLIT[0][Depth::U8], &());
    assert_refused(split, "overlaps");
}
