"""Each function beside cv2's, over depths, channels, sizes and layouts."""

import cv2
import numpy as np
import pytest
from hypothesis import given, strategies as st

import gpumat
from support import DTYPES, assert_same, both, cases, host

CODES = dict(zip(DTYPES, range(7), strict=True))
# That version has faults that the next mends, which docs/python.md lists. Its inputs avoid them.
IS_CV2_5_0 = cv2.__version__.startswith("5.0.")
numbers = st.integers(-1200, 1200).map(lambda number: number / 4)
if IS_CV2_5_0:
    numbers = numbers.filter(lambda number: number % 1 != 0.5)
colours = st.lists(numbers, min_size=1, max_size=4).map(tuple)


def second_operand(name, case):
    image = case.image()
    if IS_CV2_5_0 and name == "multiply" and image.dtype in (np.uint16, np.int32):
        image //= 8
    if IS_CV2_5_0 and name == "divide" and image.dtype.kind != "f":
        image[image == 0] = 1
    return image


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "absdiff", "min", "max"])
@given(cases())
def test_two_arrays(name, case):
    assert_same(*both(name, case, case.image(), second_operand(name, case)))


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "absdiff"])
@given(cases(), numbers | colours, st.booleans())
def test_an_array_and_a_scalar(name, case, scalar, is_first):
    operands = (scalar, case.image()) if is_first else (case.image(), scalar)
    assert_same(*both(name, case, *operands))


@pytest.mark.parametrize("name", ["min", "max"])
@given(cases(), numbers | st.tuples(numbers, numbers, numbers, numbers))
def test_a_limit_for_each_channel(name, case, scalar):
    assert_same(*both(name, case, case.image(), scalar))


@pytest.mark.parametrize("name", ["add", "subtract"])
@given(cases(), st.sampled_from(DTYPES), st.sampled_from(DTYPES))
def test_masks_and_depths(name, case, second, result):
    a, b, mask = case.image(), case.image(second), case.mask()
    is_mixed = len({np.dtype(dtype).kind == "f" for dtype in (a.dtype, b.dtype, result)}) > 1
    is_mixed |= "float64" in (a.dtype, b.dtype, result)
    assert_same(*both(name, case, a, b, mask=mask, dtype=CODES[result]), within=int(is_mixed))


@pytest.mark.parametrize("name", ["multiply", "divide"])
@given(cases(), st.sampled_from([1, 0.5, 1 / 255, 3]), st.sampled_from([-1, cv2.CV_32F]))
def test_scales(name, case, scale, dtype):
    a, b = case.image(), second_operand(name, case)
    assert_same(*both(name, case, a, b, scale=scale, dtype=dtype), within=1)


@given(cases(dtypes=["uint8", "int16"]), st.integers(-999, 999))
def test_a_number_over_an_array(case, number):
    assert_same(*both("divide", case, number, second_operand("divide", case)), within=1)


@given(cases(), st.floats(-2, 2), st.floats(-2, 2), numbers)
def test_weighted_sums(case, alpha, beta, gamma):
    a, b = case.image(), case.image()
    assert_same(*both("addWeighted", case, a, alpha, b, beta, gamma), within=1)
    assert_same(*both("convertScaleAbs", case, a, alpha=alpha, beta=gamma), within=1)


@given(cases(), st.integers(0, 5), st.none() | st.sampled_from([0, 1, 2.5, -7, 70_000]))
def test_compare(case, cmpop, scalar):
    other = case.image() if scalar is None else (scalar,) * 4
    assert_same(*both("compare", case, case.image(), other, cmpop))


@given(
    cases(dtypes=["uint8", "uint16", "int16", "float32", "float64"]),
    st.integers(0, 4),
    numbers,
    numbers,
)
def test_threshold(case, kind, level, maxval):
    (our_level, ours), (their_level, theirs) = both(
        "threshold", case, case.image(), level, abs(maxval), kind
    )
    assert our_level == their_level
    assert_same(ours, theirs)


@given(cases(), st.booleans())
def test_copy_under_a_mask(case, is_per_channel):
    mask = case.image("uint8") % 2 if is_per_channel else case.mask()
    assert_same(*both("copyTo", case, case.image(), mask))


@given(cases(channels=(1, 2, 3, 4, 7)))
def test_split_and_merge(case):
    ours, theirs = both("split", case, case.image())
    assert isinstance(ours, tuple)
    for found, expected in zip(ours, theirs, strict=True):
        assert_same(found, expected)
    assert_same(gpumat.merge(ours[::-1]), cv2.merge(theirs[::-1]))
    parts = [case.image(), theirs[0]]
    assert_same(gpumat.merge(case.laid_out(*parts)), cv2.merge(parts))


@given(cases(channels=(1,)), st.booleans())
def test_searches_and_counts(case, is_masked):
    image = case.image()
    ours, theirs = both("minMaxLoc", case, image, case.mask() if is_masked else None)
    assert ours == theirs
    ours, theirs = both("countNonZero", case, image)
    assert ours == theirs


@given(cases(), st.booleans())
def test_sums_and_means(case, is_masked):
    image, mask = case.image(), case.mask() if is_masked else None
    for ours, theirs in [
        both("sumElems", case, image),
        both("mean", case, image, mask),
        both("meanStdDev", case, image, mask=mask),
    ]:
        assert type(ours) is tuple
        np.testing.assert_allclose(
            np.array(ours), np.array(theirs), rtol=1e-6, atol=1e-2, strict=True
        )


@given(
    cases(), st.sampled_from([1, 2, 4, 5]), st.sampled_from([0, cv2.NORM_RELATIVE]), st.booleans()
)
def test_norms(case, kind, flag, is_masked):
    a, b, mask = case.image(), case.image(), case.mask() if is_masked else None
    for ours, theirs in [
        both("norm", case, a, kind, mask),
        both("norm", case, a, b, kind | flag, mask),
        both("norm", case, a, b),
    ]:
        assert ours == pytest.approx(theirs, rel=1e-6)


@given(
    cases(),
    st.sampled_from(
        ["packed", "view", "strided", "reversed", "fortran", "GpuMat view", "GpuMat strided"]
    ),
)
def test_dst_is_written_in_place_and_keeps_what_the_mask_leaves_out(case, layout):
    a, b, old, mask = case.image(), case.image(), case.image(), case.mask()
    operands = case.laid_out(a, b)
    case.layouts = [layout]
    [dst] = case.laid_out(old)
    assert gpumat.add(*operands, dst, mask) is dst
    assert_same(host(dst), cv2.add(a, b, old.copy(), mask))


def test_the_constants_are_those_of_cv2():
    names = [
        name for name in dir(gpumat) if name[:2].isupper() and not callable(getattr(gpumat, name))
    ]
    names = [name for name in names if "2YUV_NV" not in name]
    assert len(names) > 50
    assert {name: getattr(gpumat, name) for name in names} == {
        name: getattr(cv2, name) for name in names
    }
    assert gpumat.CV_MAKETYPE(gpumat.CV_32F, 9) == cv2.CV_MAKETYPE(cv2.CV_32F, 9)
    flags = [name for name in dir(gpumat.cuda) if name.startswith("EVENT_")]
    assert [getattr(gpumat.cuda, name) for name in flags] == [
        getattr(cv2.cuda, name) for name in flags
    ]


@pytest.mark.parametrize("name", ["GpuMat", "Stream", "Event", "DeviceInfo"])
def test_the_classes_have_the_methods_of_cv2(name):
    ours = getattr(gpumat, name)
    assert ours is getattr(gpumat.cuda, name) is getattr(gpumat, f"cuda_{name}")
    missing = {method for method in dir(getattr(cv2.cuda, name)) if method[0] != "_"} - set(
        dir(ours)
    )
    assert {method for method in missing if "Allocator" not in method} <= {"updateContinuityFlag"}
