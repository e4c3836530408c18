"""The analysis family, bits and elementary functions, beside cv2's."""

import cv2
import numpy as np
import pytest
from hypothesis import given, strategies as st

import gpumat
from support import LAYOUTS, assert_same, both, cases, host, refused

INTEGERS = ["uint8", "int8", "uint16", "int16", "int32"]
grey_bytes = cases((1,), ["uint8"])
PHOTO = np.random.default_rng(1).integers(0, 256, (70, 150, 3), "uint8")
GREY = PHOTO[..., 0].copy()


@given(cases(dtypes=["uint8", "float32"]), st.integers(0, 5), st.sampled_from([None, "u1", "f4"]))
def test_matching(case, method, mask_dtype):
    image, template = case.image(), case.image()[:2, :4].copy()
    mask = mask_dtype and np.array([[1, 0, 3, 1], [2, 1, 0, 1]], mask_dtype)
    found, expected = both("matchTemplate", case, image, template, method, mask=mask)
    if method == cv2.TM_SQDIFF_NORMED:
        expected = np.minimum(expected, 1)  # Under a mask, cv2 does not stop there.
    is_normed, is_defined = method % 2 == 1, np.isfinite(expected)
    error = np.abs(host(found) - expected)[is_defined]
    assert error.max() <= (2e-3 if is_normed else 1e-5 * np.abs(expected).max() + 1)


@pytest.mark.parametrize("layout", ["packed", "GpuMat view"])
def test_the_best_places(layout):
    image = PHOTO.copy()
    image[40:56, 100:120] = part = PHOTO[5:21, 30:50]
    image, method = LAYOUTS[layout](image), gpumat.TM_CCOEFF_NORMED
    assert gpumat.bestMatch(image, part, method) == (1, (30, 5))
    first, second, third = gpumat.bestMatches(image, part, method, 3, 10)
    assert [first, second] == [(1, (30, 5)), (1, (100, 40))]
    assert third[0] < 0.5
    matcher = gpumat.cuda.createTemplateMatching(cv2.CV_8UC3, method)
    assert_same(matcher.match(image, part), host(gpumat.matchTemplate(image, part, method)))


@given(
    cases(dtypes=["uint8", "uint16", "float32"]),
    st.sampled_from([1, 5, 180, 256]),
    st.sampled_from([(0, 256), (2, 180), (-300.5, 40000)]),
    st.booleans(),
)
def test_histograms(case, bins, ends, is_masked):
    image, mask = case.image(), case.mask() if is_masked else None
    channel = [int(case.random.integers(np.atleast_3d(image).shape[2]))]
    ours, our_mask = case.laid_out(image, mask)
    found = gpumat.calcHist([ours], channel, our_mask, [bins], ends)
    assert_same(found, cv2.calcHist([image], channel, mask, [bins], ends).ravel())


def test_a_histogram_of_a_later_image_accumulates():
    counts = gpumat.calcHist([PHOTO, GREY], [3], None, [8], [0, 256])
    assert gpumat.calcHist([PHOTO], [0], None, [8], [0, 256], counts, True) is counts
    assert_same(counts, 2 * cv2.calcHist([GREY], [0], None, [8], [0, 256]).ravel())


@given(grey_bytes)
def test_equalising(case):
    assert_same(*both("equalizeHist", case, case.image()))


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("kind", range(5))
def test_otsu(dtype, kind):
    image = cv2.blur(GREY.astype(dtype) * (1 if dtype == "uint8" else 200), (3, 1))
    found, expected = (it.threshold(image, 7, 99, kind | cv2.THRESH_OTSU) for it in (gpumat, cv2))
    assert found[0] == expected[0]
    assert_same(found[1], expected[1])


@given(cases(dtypes=["uint8"]), st.sampled_from(["uint8", "int16", "float32"]), st.booleans())
def test_tables(case, dtype, for_each_channel):
    shape = (256, 1, *case.shape[2:]) if for_each_channel else (256, 1)
    assert_same(*both("LUT", case, case.image(), case.random.integers(0, 200, shape).astype(dtype)))


def test_a_palette():
    assert_same(gpumat.LUT(GREY % 21, PHOTO[0, :21]), PHOTO[0, :21][GREY % 21])


@given(
    cases(dtypes=["uint8", "int16", "float32", "float64"]),
    st.sampled_from([cv2.NORM_INF, cv2.NORM_L1, cv2.NORM_L2, cv2.NORM_MINMAX]),
    st.sampled_from([-1, cv2.CV_8U, cv2.CV_32F]),
)
def test_normalising(case, kind, depth):
    assert_same(*both("normalize", case, case.image(), None, 255, 10, kind, depth), within=1)


def test_normalising_in_place_under_a_mask():
    ours, theirs, mask = GREY // 3, GREY // 3, PHOTO[..., 1] // 200
    assert gpumat.normalize(ours, ours, 0, 255, cv2.NORM_MINMAX, mask=mask) is ours
    assert_same(ours, cv2.normalize(theirs, theirs, 0, 255, cv2.NORM_MINMAX, mask=mask), within=1)


@given(cases(dtypes=["uint8", "uint16", "int16", "float32", "float64"]))
def test_integrals(case):
    image = case.image()
    within = int(image.dtype.kind == "f")
    assert_same(*both("integral", case, image), within=within)
    for found, expected in zip(*both("integral2", case, image), strict=True):
        assert_same(found, expected, within=within)


def test_a_large_integral_is_float64():
    assert gpumat.integral(np.full((3000, 3000), 250, "uint8"))[-1, -1] == 2_250_000_000


@given(cases(dtypes=["uint8", "uint16", "int16", "float32"]), st.integers(0, 1), st.integers(0, 3))
def test_rows_and_columns(case, axis, kind):
    is_sum = kind in (cv2.REDUCE_SUM, cv2.REDUCE_AVG)
    found = both("reduce", case, case.image(), axis, kind, dtype=cv2.CV_64F if is_sum else -1)
    assert_same(*found, within=int(is_sum))


@given(cases((1,), ["uint8", "int32", "float32"]), st.integers(-1, 1))
def test_indices(case, axis):
    for name in ["reduceArgMin", "reduceArgMax"]:
        assert_same(*both(name, case, case.image(), axis))


@pytest.mark.parametrize("layout", ["packed", "view", "GpuMat strided"])
@pytest.mark.parametrize("shape", [(5, 7, 3), (21, 9, 130), (2, 21, 9, 30)])
def test_every_axis_of_an_array(layout, shape):
    scores = np.random.default_rng(2).integers(0, 50, shape).astype("float16")
    laid_out = LAYOUTS[layout if len(shape) == 3 else "GpuMat"](scores)
    for axis in range(len(shape)):
        found = gpumat.reduceArgMax(laid_out, axis, dtype="uint8")
        assert_same(found, scores.argmax(axis, keepdims=True).astype("uint8"))
        found = gpumat.reduce(laid_out, axis, gpumat.REDUCE_SUM, dtype="float32")
        assert_same(found, scores.sum(axis, "float32", keepdims=True))


@pytest.mark.parametrize("shape", [(2, 17, 64, 48), (17, 64, 48), (64, 48)])
def test_the_peaks_of_heat_maps(shape):
    maps = np.random.default_rng(3).random(shape, "float32")
    expected = [cv2.minMaxLoc(plane) for plane in maps.reshape(-1, 64, 48)]
    assert gpumat.minMaxLocPlanes(maps) == gpumat.minMaxLocPlanes(gpumat.GpuMat(maps)) == expected


@given(grey_bytes, st.sampled_from([4, 8]), st.sampled_from([cv2.CV_32S, cv2.CV_16U]))
def test_components(case, connectivity, ltype):
    mask = case.image() // 100
    mask[0, 0] = 0
    expected = cv2.connectedComponentsWithStatsWithAlgorithm(mask, connectivity, ltype, cv2.CCL_WU)
    for function in [gpumat.connectedComponents, gpumat.connectedComponentsWithStats]:
        count, *arrays = function(*case.laid_out(mask), connectivity=connectivity, ltype=ltype)
        assert count == expected[0]
        for found, right in zip(arrays, expected[1:], strict=False):
            assert_same(found, right)


@given(cases((1,), ["uint8", "int16", "float32"]))
def test_the_places_of_pixels(case):
    assert_same(*both("findNonZero", case, case.image()))
    assert gpumat.findNonZero(case.image() * 0) is None


@given(cases(dtypes=INTEGERS), st.sampled_from([None, 77, (3, 9, 100, 5)]), st.booleans())
def test_bits(case, scalar, is_masked):
    image, mask = case.image(), case.mask() if is_masked else None
    for name in ["bitwise_and", "bitwise_or", "bitwise_xor"]:
        assert_same(*both(name, case, image, scalar or case.image(), mask=mask))
    assert_same(*both("bitwise_not", case, image, mask=mask))


@given(
    cases(dtypes=["uint8", "int16", "float32"]),
    st.sampled_from([(0, 3), (1.4, (200, 99.6, 255, 300)), ((1, 0, 2, -9), (9, 99, 2, 9)), None]),
)
def test_ranges(case, bounds):
    bounds = bounds or (case.image(), case.image())
    assert_same(*both("inRange", case, case.image(), *bounds))


def test_bounds_as_people_give_them():
    low, high = np.array([35, 50, 50]), np.array([185, 255, 255])
    assert_same(gpumat.inRange(PHOTO, low, high), cv2.inRange(PHOTO, low, high))


@given(cases(dtypes=["float32", "float64"]), st.sampled_from([2, 0.5, -1, 2.2]))
def test_elementary_functions(case, power):
    image = np.abs(case.image()) / 100 + 0.01
    for name, arguments in [("exp", ()), ("log", ()), ("pow", (power,))]:
        assert_same(*both(name, case, image, *arguments), within=1, absolute=1e-6)


def test_expressions_with_places_logic_and_one_channel():
    grey, photo, Expr = gpumat.Expr(GREY), gpumat.Expr(PHOTO), gpumat.Expr
    y, x = np.indices(GREY.shape, "float32")
    angle = (Expr.y(GREY.shape) - 35).atan2(Expr.x(GREY.shape) - 75)
    assert_same(angle.eval(), np.arctan2(y - 35, x - 75), within=1, absolute=1e-6)
    gamma = ((grey / 255) ** 2.2 * 255).round().eval("uint8")
    assert_same(gamma, ((GREY / 255) ** 2.2 * 255).round().astype("uint8"), within=1)
    assert_same((2 ** (grey / 64).floor()).log().exp().eval("uint8"), 2 ** (GREY // 64))
    kept = ((grey > 99) & ~(photo > 200) | (grey == 7)).select(photo, 0)
    holds = (GREY[..., None] > 99) & ~(PHOTO > 200) | (GREY[..., None] == 7)
    assert_same(kept.eval("uint8"), PHOTO * holds)
    assert gpumat.sumElems(kept)[:3] == tuple((PHOTO * holds).sum((0, 1)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gpumat.matchTemplate(GREY[:5], GREY, 0), "does not fit"),
        (lambda: gpumat.matchTemplate(GREY, GREY, 6), "no TM constant"),
        (lambda: gpumat.bestMatches(GREY, GREY, 0, 0, 1), "1 to 65536"),
        (lambda: gpumat.calcHist([PHOTO], [0, 1], None, [4, 4], [0, 9, 0, 9]), "one channel at"),
        (lambda: gpumat.calcHist([PHOTO], [3], None, [4], [0, 9]), "no channel 3"),
        (lambda: gpumat.calcHist([PHOTO], [0], None, [4], [9, 0]), "rising"),
        (lambda: gpumat.threshold(PHOTO, 0, 1, gpumat.THRESH_OTSU), "one channel"),
        (lambda: gpumat.normalize(GREY, None, norm_type=6), "NORM_MINMAX"),
        (lambda: gpumat.integral(np.ones((3000, 3000), "u1"), sdepth=cv2.CV_32S), "may not fit"),
        (lambda: gpumat.reduce(GREY, 2, 0), "axis 2"),
        (lambda: gpumat.reduce(GREY, 0, 4), "no REDUCE constant"),
        (lambda: gpumat.reduceArgMax(GREY, 0, lastIndex=True), "not supported"),
        (lambda: gpumat.connectedComponents(GREY, connectivity=6), "4 or 8"),
        (
            lambda: gpumat.connectedComponents(
                np.tile(np.eye(2, dtype="u1"), (200, 200)), None, 4, cv2.CV_16U
            ),
            "do not fit CV_16U",
        ),
    ],
)
def test_bad_arguments(call, message):
    with refused(ValueError, message):
        call()
