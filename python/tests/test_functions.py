"""What cv2 cannot judge: literal cases, aliasing, tensors and refusals."""

import functools
import inspect

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import gpumat
from gpumat import GpuMat
from support import assert_same, refused

IMAGE = np.arange(30, dtype=np.uint8).reshape(5, 6)
COLOUR = np.dstack([IMAGE, IMAGE + 1, IMAGE + 2])
on_both = pytest.mark.parametrize("place", [np.copy, GpuMat])


def test_the_conventions_of_cv2():
    row = np.array([[0, 3, 200, 7, 9]], np.uint8)
    assert gpumat.divide(row, row * 0).tolist() == [[0] * 5]
    assert gpumat.divide(scale=18, src2=row).tolist() == [[0, 6, 0, 3, 2]]
    assert gpumat.compare(row, 3.000000001, gpumat.CMP_GE).tolist() == [[0, 0, 255, 255, 255]]
    assert gpumat.minMaxLoc(row, row * 0) == gpumat.minMaxLoc(row[:0]) == (0, 0, (-1, -1), (-1, -1))
    assert gpumat.norm(row[:, :2], gpumat.NORM_L2SQR) == 9
    assert gpumat.max(COLOUR, 3)[0, 0].tolist() == [3, 1, 2]
    assert gpumat.compare(COLOUR, 1, gpumat.CMP_GE)[0, 0].tolist() == [0, 255, 255]
    for mean in (np.array([1.0, 2, 0]), np.array([[1], [2], [0]], np.uint8), [1, 2]):
        assert gpumat.add(COLOUR, mean)[0, 0].tolist() == [1, 3, 2]
    assert gpumat.add(IMAGE, np.float32(2))[0, 0] == gpumat.add(IMAGE, np.array(2.0))[0, 0] == 2
    assert gpumat.add(IMAGE[..., None], IMAGE).shape == (5, 6)


def test_bool_and_float16_arrays():
    assert gpumat.countNonZero(IMAGE > 20) == 9
    assert_same(gpumat.copyTo(IMAGE, (IMAGE > 20)[::-1]), IMAGE * (IMAGE > 20)[::-1])
    halves = (IMAGE / 7).astype(np.float16)
    assert_same(gpumat.multiply(halves, halves), halves * halves)


def test_broadcast_and_empty_arrays():
    assert_same(gpumat.add(np.broadcast_to(IMAGE[0], (5, 6)), IMAGE), IMAGE + IMAGE[0])
    for strides in [(0, 1), (1, 1)]:
        row = np.lib.stride_tricks.as_strided(IMAGE, (1, 3), strides)
        assert gpumat.from_dlpack(row).download().tolist() == [[0, 1, 2]]
    for shape in [(0,), (0, 4), (3, 0, 3), (0, 3, 4, 4)]:
        empty = np.zeros(shape, np.float32)
        assert gpumat.add(empty, 1).shape == gpumat.add(GpuMat(empty), empty).shape == shape
        assert gpumat.sumElems(empty) == (0, 0, 0, 0)


@on_both
@pytest.mark.parametrize("shape", [(40,), (3, 20, 200), (2, 3, 4, 5), (2, 1, 3, 2, 2)])
def test_tensors(place, shape):
    values = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    tensor = place(values)
    assert_same(gpumat.add(tensor, tensor, mask=values > 5), 2 * values * (values > 5))
    assert gpumat.sumElems(tensor[..., 1:])[0] == values[..., 1:].sum(dtype=float)
    if len(shape) > 1:
        gpumat.multiply(tensor[:, :2], 3, tensor[:, :2])
        values[:, :2] *= 3
        assert_same(tensor, values)


@on_both
@pytest.mark.parametrize("source", [np.s_[1:, 1:], np.s_[:-1, :-1], np.s_[1:, :-1], np.s_[:-1, 1:]])
def test_dst_may_overlap_a_source_or_the_mask(place, source):
    values = np.random.default_rng(1).integers(0, 4, (300, 500), np.uint8)
    image, expected = place(values), values.copy()
    gpumat.add(image[source], 5, image[1:, 1:], image[source])
    expected[1:, 1:] = np.where(values[source], values[source] + 5, values[1:, 1:])
    assert_same(image, expected)


def test_two_imports_of_one_array_are_seen_to_overlap():
    values = np.random.default_rng(2).integers(0, 99, (300, 500), np.uint8)
    expected = values[:-1] + 1
    gpumat.add(gpumat.from_dlpack(values[:-1]), 1, gpumat.from_dlpack(values[1:]))
    assert_same(values[1:], expected)


@on_both
def test_planes_may_be_parts_of_one_array(place):
    canvas = place(np.zeros((5, 18), np.uint8))
    gpumat.split(COLOUR, [canvas[:, start : start + 6] for start in (0, 6, 12)])
    assert_same(canvas, np.hstack([IMAGE, IMAGE + 1, IMAGE + 2]))


def test_an_empty_gpu_mat_is_allocated_and_then_reused():
    dst = GpuMat()
    assert gpumat.add(IMAGE, 1, dst) is dst
    address = dst.cudaPtr()
    assert_same(gpumat.add(GpuMat(IMAGE), 2, dst=dst), IMAGE + 2)
    assert dst.cudaPtr() == address


def test_mean_and_deviation_can_be_written_in_place():
    mean, deviation = np.zeros((3, 1)), np.zeros((3, 1))
    gpumat.meanStdDev(COLOUR, mean, deviation)
    assert mean.ravel() == pytest.approx([14.5, 15.5, 16.5])
    assert deviation.ravel() == pytest.approx([IMAGE.std()] * 3)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: gpumat.add(IMAGE, IMAGE.T), ValueError, r"\(6, 5\), but must have \(5, 6\)"),
        (lambda: gpumat.add(IMAGE, 1, np.zeros((5, 6))), TypeError, r"\(5, 6\) of float64"),
        (
            lambda: gpumat.add(IMAGE, 1, GpuMat(COLOUR)),
            ValueError,
            r"dst has the shape \(5, 6, 3\)",
        ),
        (lambda: gpumat.add(IMAGE, 1, np.broadcast_to(IMAGE, (5, 6))), ValueError, "read-only"),
        (
            lambda: gpumat.add(IMAGE, 1, np.broadcast_to(IMAGE[0], (5, 6))),
            gpumat.error,
            "read-only",
        ),
        (lambda: gpumat.add(IMAGE, 1, IMAGE > 0), ValueError, "bool"),
        (lambda: gpumat.add(IMAGE, 1, (IMAGE > 0)[::-1]), ValueError, "bool"),
        (lambda: gpumat.add(IMAGE, 1, mask=IMAGE / 2), TypeError, "a mask is uint8 or bool"),
        (lambda: gpumat.add(IMAGE, 1, mask=IMAGE[1:]), ValueError, r"mask has the shape \(4, 6\)"),
        (
            lambda: gpumat.add(IMAGE.astype(np.int64), 1),
            TypeError,
            r"int64 .* astype\(numpy.int32\)",
        ),
        (lambda: gpumat.add(IMAGE * 1j, 1), TypeError, r"complex128 .* astype\(numpy.float32\)"),
        (lambda: gpumat.add(IMAGE, 1, dtype=11), TypeError, "the type 11 is not supported"),
        (lambda: gpumat.add(IMAGE, 1, stream=5), TypeError, "gpumat.Stream, not int"),
        (lambda: gpumat.add(IMAGE, "1"), TypeError, "an array, not str"),
        (lambda: gpumat.add(1, 2), TypeError, "must be an array"),
        (lambda: gpumat.add(GpuMat(), 2), ValueError, "empty"),
        (lambda: gpumat.add(COLOUR, (1, 2, 3, 4, 5)), ValueError, "1 to 4 values"),
        (lambda: gpumat.min(IMAGE, IMAGE / 2), TypeError, "float64"),
        (lambda: gpumat.compare(IMAGE, 1, 6), ValueError, "cmpop"),
        (
            lambda: gpumat.threshold(IMAGE, 0, 255, gpumat.THRESH_TRIANGLE),
            ValueError,
            "not supported",
        ),
        (lambda: gpumat.norm(IMAGE, gpumat.NORM_HAMMING), ValueError, "not supported"),
        (
            lambda: gpumat.norm(IMAGE, gpumat.NORM_L1 | gpumat.NORM_RELATIVE),
            ValueError,
            "two arrays",
        ),
        (lambda: gpumat.minMaxLoc(COLOUR), ValueError, "3 channels"),
        (lambda: gpumat.merge([IMAGE, IMAGE[1:]]), ValueError, r"\(4, 6\)"),
        (lambda: gpumat.split(COLOUR, [IMAGE.copy()]), ValueError, "needs 3"),
        (lambda: GpuMat(2**30, 2**20, gpumat.CV_8U), MemoryError, "out of memory"),
        (lambda: GpuMat(2**40, 1, gpumat.CV_8U), ValueError, "too large"),
    ],
)
def test_refusals(call, kind, message):
    with refused(kind, message):
        call()


@functools.cache
def odd_values():
    shapes = [(), (1,), (0, 2), (5, 6), (5, 6, 1), (5, 6, 3), (1, 1, 200), (2, 2, 2, 2)]
    arrays = [np.ones(shape, dtype) for shape in shapes for dtype in ("uint8", "float32")]
    others = [
        None,
        "",
        "uint8",
        -1,
        0,
        1,
        3,
        2**31,
        2**63 - 1,
        -(2**63),
        2**70,
        0.5,
        np.nan,
        np.inf,
    ]
    sequences = [
        (),
        (1, 2),
        (0, 0, 2, 2),
        (-1, 2**62),
        [arrays[6]] * 2,
        range(2**40),
        {},
        slice(1, None, 2**62),
    ]
    matrices = [GpuMat(), *map(GpuMat, arrays), GpuMat(COLOUR)[1:, ::2], GpuMat(IMAGE).expr()]
    return [*arrays, *others, *sequences, *matrices, gpumat.Stream(), ..., object()]


def test_a_vast_sequence_is_refused_before_it_is_read():
    class Vast:
        __cuda_array_interface__ = {"shape": range(2**40), "typestr": "|u1", "data": (0, False)}

    for call in [
        lambda: gpumat.merge(range(2**40)),
        lambda: gpumat.split(COLOUR, range(2**40)),
        lambda: GpuMat(IMAGE).reshape((1,) * 200),
        lambda: GpuMat(IMAGE).setTo(range(2**40)),
    ]:
        with refused(ValueError, "too many"):
            call()
    with refused(TypeError, "cannot be shared"):
        gpumat.countNonZero(Vast())


@settings(max_examples=4000)
@given(st.data())
def test_any_arguments_give_a_result_or_a_clear_error(data):
    matrix = GpuMat(data.draw(st.sampled_from([IMAGE, COLOUR, IMAGE[0]])))
    owner = data.draw(st.sampled_from([gpumat, matrix, matrix.expr()]))
    # These would change the device, take an address, or fill the memory.
    skipped = {"setDevice", "zerosPageLocked", "create", "CV_MAKETYPE", "trim"}
    names = [name for name in dir(owner) if name[0] != "_" or name in ("__getitem__", "__add__")]
    names = [
        name for name in names if name not in skipped and inspect.isroutine(getattr(owner, name))
    ]
    call = getattr(owner, data.draw(st.sampled_from(names)))
    try:
        call(*data.draw(st.lists(st.sampled_from(odd_values()), max_size=4)))
    except gpumat.error:
        pass
    except TypeError as error:
        assert "argument" in str(error)
