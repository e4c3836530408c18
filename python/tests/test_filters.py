"""Filters, beside cv2's."""

import cv2
import numpy as np
import pytest
from hypothesis import given, strategies as st

import gpumat
from support import LAYOUTS, assert_same, both, cases, host, refused

FILTERED = ["uint8", "uint16", "int16", "float32"]
DTYPES = {cv2.CV_16S: "int16", cv2.CV_32F: "float32", cv2.CV_64F: "float64"}
images = cases(dtypes=FILTERED)
of_bytes = cases(dtypes=["uint8"])
# cv2 refuses to wrap in most filters.
borders = st.sampled_from(
    [cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT, cv2.BORDER_DEFAULT]
)
odd = st.integers(0, 10).map(lambda half: 2 * half + 1)
sizes = st.tuples(st.integers(1, 18), st.integers(1, 7))
PHOTO = np.random.default_rng(1).integers(0, 256, (70, 150, 3), "uint8")


def anchor_in(case, size):
    return tuple(int(case.random.integers(-1, side)) for side in size)


def assert_close(case, found, expected, gain=1):
    """Integers are within 1, and floats within 1e-5 of what the weights can make of the data."""
    largest = {"uint8": 255, "float32": 1000}.get(case.dtype, 65535)
    assert_same(found, expected, within=1, absolute=1e-5 * largest * gain)


def in_f64(name, image, dtype, *arguments, **keywords):
    """cv2's result with no rounding on the way, as on integers it keeps some in 16 bits."""
    exact = getattr(cv2, name)(image.astype(float), *arguments, **keywords)
    if np.dtype(dtype).kind == "f":
        return exact.astype(dtype)
    return exact.round().clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def assert_exact_on_bytes(case, found, expected, gain=1):
    if case.dtype == "uint8":
        assert_same(found, expected)
    assert_close(case, found, expected, gain)


@given(
    images | of_bytes,
    st.tuples(odd, odd) | st.just((0, 0)),
    st.floats(0.3, 4),
    st.sampled_from([0, 1.7]),
    borders,
)
def test_gaussians(case, size, across, down, border):
    image, options = case.image(), {"sigmaY": down, "borderType": border}
    found, expected = both("GaussianBlur", case, image, size, across, **options)
    if case.dtype == "uint16":
        expected = in_f64("GaussianBlur", image, case.dtype, size, across, **options)
    assert_exact_on_bytes(case, found, expected)


@pytest.mark.parametrize("side", [1, 3, 5, 7, 9, 11, 31, 301])
def test_a_gaussian_without_a_sigma(side):
    assert_same(*(it.GaussianBlur(PHOTO, (side, side), 0) for it in (gpumat, cv2)))


@pytest.mark.parametrize("side", [3, 5, 15, 17, 51, 101, 255])
def test_odd_boxes_are_exact(side):
    assert_same(*(it.blur(PHOTO, (side, side)) for it in (gpumat, cv2)))


@given(images, sizes, st.sampled_from([-1, cv2.CV_32F, cv2.CV_64F]), st.booleans(), borders)
def test_boxes(case, size, depth, normalize, border):
    options = {"anchor": anchor_in(case, size), "normalize": normalize, "borderType": border}
    assert_close(
        case,
        *both("boxFilter", case, case.image(), depth, size, **options),
        gain=1 if normalize else 126,
    )


@given(images, sizes, st.sampled_from([-1, cv2.CV_32F]), st.integers(-9, 9), borders)
def test_weights_of_your_own(case, size, depth, delta, border):
    image, weights = case.image(), case.random.normal(0, 0.3, size[::-1])
    options = {"anchor": anchor_in(case, size), "delta": delta, "borderType": border}
    for name, kernels in [("filter2D", [weights]), ("sepFilter2D", [weights[0], weights[:, :1]])]:
        found = getattr(gpumat, name)(*case.laid_out(image), depth, *kernels, **options)
        assert_close(case, found, getattr(cv2, name)(image, depth, *kernels, **options), gain=10)


def wider(case):
    return case.random.choice(
        [-1, cv2.CV_32F, cv2.CV_64F] + [cv2.CV_16S] * 3 * (case.dtype == "uint8")
    )


@given(
    images | of_bytes,
    st.sampled_from([(1, 0), (0, 1), (1, 1), (2, 0), (2, 1)]),
    st.sampled_from([1, 3, 5, 7]),
    borders,
)
def test_derivatives(case, orders, side, border):
    image, depth = case.image(), int(wider(case))
    for name, arguments, options, gain in [
        ("Sobel", orders, {"ksize": side, "borderType": border}, 2000),
        ("Laplacian", (), {"ksize": side, "borderType": border}, 2000),
        ("Scharr", (0, 1), {"borderType": border}, 32),
        ("Sobel", orders, {"scale": 0.3, "delta": 100}, 16),
        ("Laplacian", (), {"scale": 0.3, "delta": 100}, 16),
    ]:
        found = host(getattr(gpumat, name)(*case.laid_out(image), depth, *arguments, **options))
        exact = in_f64(name, image, DTYPES.get(depth, case.dtype), -1, *arguments, **options)
        assert_close(case, found, exact, gain)
        if case.dtype == "uint8" and "scale" not in options:
            assert_same(found, getattr(cv2, name)(image, depth, *arguments, **options))


def test_both_gradients_and_their_length():
    grey = PHOTO[..., 0]
    for ours, theirs in zip(gpumat.spatialGradient(grey), cv2.spatialGradient(grey), strict=True):
        assert_same(ours, theirs)
    both_ways = [cv2.Scharr(PHOTO, cv2.CV_32F, 1 - down, down) for down in (0, 1)]
    found = gpumat.spatialGradient(
        gpumat.GpuMat(PHOTO), ksize=gpumat.FILTER_SCHARR, ddepth=gpumat.CV_32F
    )
    assert_same(np.stack([host(it) for it in found]), np.stack(both_ways))
    assert_same(
        gpumat.gradientMagnitude(PHOTO, gpumat.CV_32F, ksize=-1), np.hypot(*both_ways), within=1
    )


@given(images | of_bytes, st.integers(-1, 1), st.integers(-1, 1), st.sampled_from([1, 2, 3, 4]))
def test_pyramids(case, wider, higher, border):
    image, (height, width) = case.image(), case.shape[:2]
    half = ((width + max(wider, 0)) // 2, height // 2 + max(higher, 0))
    for name, options in [
        ("pyrDown", {}),
        ("pyrDown", {"dstsize": half, "borderType": border}),
        ("pyrUp", {}),
        ("pyrUp", {"dstsize": (2 * width + wider, 2 * height + higher)}),
    ]:
        assert_exact_on_bytes(case, *both(name, case, image, **options))


@given(
    images,
    st.integers(0, 6),
    st.integers(0, 3),
    sizes,
    st.integers(0, 3),
    borders,
    st.sampled_from([None, 90, (9, 80, 7)]),
)
def test_morphology(case, operation, shape, size, iterations, border, colour):
    image, kernel = case.image(), cv2.getStructuringElement(shape, size)
    options = {"iterations": iterations, "borderType": border} | (
        {"borderValue": colour} if colour else {}
    )
    found = gpumat.morphologyEx(*case.laid_out(image), operation, kernel, **options)
    assert_same(found, cv2.morphologyEx(image, operation, kernel, **options))


@pytest.mark.parametrize("name", ["erode", "dilate"])
@pytest.mark.parametrize(
    "kernel",
    [
        None,
        np.array([]),
        np.ones((4, 3)),
        np.eye(3, dtype=bool).astype("u1"),
        np.ones(3, "u1"),
        (5, 5),
    ],
)
@pytest.mark.parametrize("options", [{}, {"iterations": 3}, {"iterations": 0}, {"anchor": (0, 0)}])
def test_kernels_as_people_give_them(name, kernel, options):
    assert_same(*(getattr(it, name)(PHOTO, kernel, **options) for it in (gpumat, cv2)))


@pytest.mark.parametrize(
    "options", [{}, {"borderValue": 0}, {"borderType": cv2.BORDER_REFLECT}, {"iterations": 2}]
)
@pytest.mark.parametrize("kernel", [[[0, 1, 0], [1, -1, 1], [0, 1, 0]], [[-1, -1]], [[1, 0, 1]]])
def test_hit_or_miss(kernel, options):
    mask = np.where(PHOTO[..., 0] > 100, 255, 0).astype("uint8")
    assert_same(
        *(
            it.morphologyEx(mask, cv2.MORPH_HITMISS, np.array(kernel, "int32"), **options)
            for it in (gpumat, cv2)
        )
    )


@pytest.mark.parametrize("shape", range(4))
def test_structuring_elements(shape):
    for size in [(width, height) for width in range(1, 34) for height in range(1, 34)]:
        assert_same(*(it.getStructuringElement(shape, size) for it in (gpumat, cv2)))
    assert_same(*(it.getStructuringElement(shape, (5, 4), (1, 3)) for it in (gpumat, cv2)))


@given(
    cases(channels=(1, 3, 4), dtypes=FILTERED),
    st.sampled_from([1, 3, 5]),
    st.sampled_from([7, 9, 17]),
)
def test_medians(case, small, large):
    assert_same(*both("medianBlur", case, case.image(), small))
    assert_same(*both("medianBlur", case, case.image("uint8"), large))


@given(
    cases((1,), ["uint8"]),
    st.integers(0, 1),
    st.integers(0, 1),
    odd,
    st.floats(-9, 9),
    st.sampled_from([255, 99.5, 300, -1]),
)
def test_adaptive_thresholds(case, method, kind, side, offset, high):
    assert_same(
        *both("adaptiveThreshold", case, case.image(), high, method, kind, side + 2, offset)
    )


@pytest.mark.parametrize("layout", ["packed", "view", "GpuMat", "GpuMat view"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("GaussianBlur", ((5, 5), 1)),
        ("blur", ((71, 71),)),
        ("medianBlur", (3,)),
        ("Sobel", (-1, 1, 0)),
        ("morphologyEx", (cv2.MORPH_TOPHAT, None)),
    ],
)
def test_the_destination_may_be_the_source(layout, name, arguments):
    image = LAYOUTS[layout](PHOTO)
    assert getattr(gpumat, name)(image, *arguments, dst=image) is image
    assert_same(image, getattr(cv2, name)(PHOTO, *arguments))


def test_the_filters_of_cv2_cuda():
    cuda, bytes_, floats = gpumat.cuda, cv2.CV_8UC3, cv2.CV_32FC3
    ones, line = np.ones((3, 5), "uint8"), np.array([[1, 2, -4]], "float32")
    framed = cv2.copyMakeBorder(PHOTO, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(9, 8, 7))
    for made, expected in [
        (
            cuda.createGaussianFilter(bytes_, bytes_, (5, 7), 1.5),
            cv2.GaussianBlur(PHOTO, (5, 7), 1.5),
        ),
        (
            cuda.createGaussianFilter(bytes_, floats, (3, 3), 0),
            cv2.GaussianBlur(PHOTO.astype("f4"), (3, 3), 0),
        ),
        (
            cuda.createBoxFilter(bytes_, -1, (3, 3), borderMode=0, borderVal=(9, 8, 7)),
            cv2.blur(framed, (3, 3))[1:-1, 1:-1],
        ),
        (
            cuda.createRowSumFilter(bytes_, floats, 4),
            cv2.boxFilter(PHOTO, cv2.CV_32F, (4, 1), normalize=False),
        ),
        (
            cuda.createColumnSumFilter(bytes_, floats, 4, 0),
            cv2.boxFilter(PHOTO, cv2.CV_32F, (1, 4), anchor=(0, 0), normalize=False),
        ),
        (cuda.createLinearFilter(bytes_, floats, line), cv2.filter2D(PHOTO, cv2.CV_32F, line)),
        (
            cuda.createSeparableLinearFilter(bytes_, floats, line, line),
            cv2.sepFilter2D(PHOTO, cv2.CV_32F, line, line),
        ),
        (cuda.createLaplacianFilter(bytes_, bytes_, 3), cv2.Laplacian(PHOTO, -1, ksize=3)),
        (
            cuda.createSobelFilter(bytes_, cv2.CV_16SC3, 1, 0, 5),
            cv2.Sobel(PHOTO, cv2.CV_16S, 1, 0, ksize=5),
        ),
        (
            cuda.createScharrFilter(bytes_, floats, 0, 1, 2),
            cv2.Scharr(PHOTO, cv2.CV_32F, 0, 1, scale=2),
        ),
        *(
            (
                cuda.createDerivFilter(bytes_, floats, 1, 0, side, True),
                cv2.sepFilter2D(
                    PHOTO, cv2.CV_32F, *cv2.getDerivKernels(1, 0, side, normalize=True)
                ),
            )
            for side in (-1, 1, 5)
        ),
        (cuda.createMedianFilter(bytes_, 7), cv2.medianBlur(PHOTO, 7)),
        (
            cuda.createMorphologyFilter(cv2.MORPH_OPEN, bytes_, ones, iterations=2),
            cv2.morphologyEx(PHOTO, cv2.MORPH_OPEN, ones, iterations=2),
        ),
        (cuda.createBoxMinFilter(bytes_, (5, 3)), cv2.erode(PHOTO, ones)),
        (cuda.createBoxMaxFilter(bytes_, (5, 3)), cv2.dilate(PHOTO, ones)),
    ]:
        assert_same(made.apply(gpumat.GpuMat(PHOTO), stream=cuda.Stream()), expected)
    assert_same(cuda.pyrUp(cuda.pyrDown(gpumat.GpuMat(PHOTO))), cv2.pyrUp(cv2.pyrDown(PHOTO)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gpumat.GaussianBlur(PHOTO, (4, 5), 1), "must be odd"),
        (lambda: gpumat.GaussianBlur(PHOTO, (0, 0), 1e9), "1 to 8191"),
        (lambda: gpumat.GaussianBlur(PHOTO, (3, 3, 3), 1), "two integers"),
        (lambda: gpumat.blur(PHOTO.astype(float), (3, 3)), "u8, u16, i16 or f32"),
        (lambda: gpumat.blur(PHOTO, (3, 3), anchor=(3, 0)), "outside the window"),
        (lambda: gpumat.filter2D(PHOTO, -1, np.ones((3, 3, 3))), "rows and columns"),
        (lambda: gpumat.filter2D(PHOTO, -1, np.ones((0, 3))), "1 to 8191"),
        (lambda: gpumat.sepFilter2D(PHOTO, -1, np.ones((3, 3)), [1]), "one row or one column"),
        (lambda: gpumat.Sobel(PHOTO, cv2.CV_8S, 1, 0), "not i8"),
        (lambda: gpumat.erode(PHOTO, np.zeros((3, 3))), "every cell"),
        (lambda: gpumat.morphologyEx(PHOTO, 8, None), "no MORPH constant"),
        (lambda: gpumat.getStructuringElement(0, (10**6, 10**6)), "1 to 8191"),
        (lambda: gpumat.adaptiveThreshold(PHOTO, 255, 0, 2, 3, 0), "THRESH_BINARY"),
        (lambda: gpumat.cuda.createSobelFilter(0, 0, 1, 0, 3, 1, 1, 2), "must be the same"),
    ],
)
def test_bad_arguments(call, message):
    with refused(ValueError, message):
        call()
