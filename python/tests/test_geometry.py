"""Resizes, warps, turns and borders, beside cv2's and Pillow's."""

import cv2
import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image

import gpumat
from support import LAYOUTS, assert_same, both, cases, host, refused

BLENDED = ["uint8", "uint16", "int16", "float32"]
BORDERS = range(5)
sizes = st.tuples(st.integers(1, 150), st.integers(1, 40))
factors = st.sampled_from([0.3, 0.5, 0.6, 1, 1.5, 2, 3.3])
colours = st.integers(0, 200) | st.lists(st.integers(0, 200), min_size=1, max_size=4).map(tuple)


def rows(*values, dtype="uint8"):
    return np.array(values, dtype)


def assert_close(found, expected):
    """Integers are within 1, and floats within 1e-5 of a range of about 2,000."""
    assert_same(found, expected, within=1, absolute=0.02)


@pytest.mark.parametrize("how", [cv2.INTER_NEAREST, cv2.INTER_NEAREST_EXACT])
@given(cases(channels=(1, 2, 3, 4, 7)), sizes)
def test_nearest_resizes(how, case, size):
    assert_same(*both("resize", case, case.image(), size, interpolation=how))


@given(cases(channels=(1, 2, 3, 4, 7), dtypes=["uint8"]), sizes)
def test_a_linear_resize_of_bytes_is_exact(case, size):
    assert_same(*both("resize", case, case.image(), size))


@pytest.mark.parametrize("how", [cv2.INTER_NEAREST, cv2.INTER_LINEAR])
@given(cases(dtypes=["uint8"]), factors, factors)
def test_factors_place_the_pixels(how, case, fx, fy):
    assert_same(*both("resize", case, case.image(), None, fx=fx, fy=fy, interpolation=how))


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("shape", [(40, 64), (39, 63), (41, 67)])
def test_halving_is_exact_too(shape, channels):
    image = np.random.default_rng(1).integers(0, 256, (*shape, channels), "uint8")
    assert_same(*(it.resize(image, None, fx=0.5, fy=0.5) for it in (gpumat, cv2)))


@pytest.mark.parametrize("how", [cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_AREA])
@given(cases(dtypes=BLENDED), sizes)
def test_blending_resizes(how, case, size):
    assert_close(*both("resize", case, case.image(), size, interpolation=how))


@pytest.mark.parametrize(
    "how", [(cv2.INTER_LINEAR, Image.BILINEAR), (cv2.INTER_CUBIC, Image.BICUBIC)]
)
@given(cases(channels=(1, 3), dtypes=["uint8"]), sizes)
def test_antialiased_resizes_are_pillows(how, case, size):
    image = case.image().repeat(3, axis=0)
    found = gpumat.resize(*case.laid_out(image), size, interpolation=how[0], antialias=True)
    assert_same(found, Image.fromarray(image).resize(size, how[1]))


def test_resizes_that_users_have_reported():
    assert_same(gpumat.resize(rows([10, 90, 250]), (7, 1)), rows([10, 21, 56, 90, 159, 227, 250]))
    ramp = rows(range(0, 280, 40))
    assert_same(gpumat.resize(ramp, None, fx=0.6, fy=1), rows([13, 80, 147, 213]))
    assert_same(gpumat.resize(ramp, (4, 1)), rows([15, 85, 155, 225]))
    flat = gpumat.resize(
        np.full((1, 1003), 200, "float32"), (1001, 1), interpolation=cv2.INTER_AREA
    )
    assert_same(flat, np.full((1, 1001), 200, "float32"))


# With two channels, or on int16, cv2 still rounds places to 1/32 of a pixel.
warped = cases(channels=(1, 3, 4), dtypes=["uint8", "uint16", "float32"])


def smooth(case):
    """An image on which cv2's places, which are float32, still give a result within 1."""
    return (case.image() // 64).astype(case.dtype) if "16" in case.dtype else case.image()


@pytest.mark.parametrize("name", ["warpAffine", "warpPerspective"])
@pytest.mark.parametrize("flags", [cv2.INTER_LINEAR, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP])
@given(warped, sizes, st.sampled_from(BORDERS), colours, st.integers(0, 359))
def test_linear_warps(name, flags, case, size, border, colour, angle):
    matrix = cv2.getRotationMatrix2D((5.3, 2.1), angle, 1.3)
    if name == "warpPerspective":
        matrix = np.vstack([matrix, [0.001, 0.002, 1]])
    image, keywords = smooth(case), {"flags": flags, "borderMode": border, "borderValue": colour}
    found = getattr(gpumat, name)(*case.laid_out(image), matrix, size, **keywords)
    assert_same(found, getattr(cv2, name)(image, matrix, size, **keywords), within=1, absolute=0.1)


@pytest.mark.parametrize("how", [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC])
@given(warped, st.sampled_from(BORDERS), colours, st.booleans())
def test_remaps(how, case, border, colour, is_one_map):
    # cv2's cubic stops reflecting farther out than this.
    limits = np.array(case.shape[1::-1]) - 1
    places = case.random.uniform(-0.9, limits + 0.9, (11, 37, 2)).astype("float32")
    maps = (places, None) if is_one_map else (places[..., 0].copy(), places[..., 1].copy())
    image = np.tile(smooth(case), (2, 1, 1)[: len(case.shape)])
    assert_close(*both("remap", case, image, *maps, how, borderMode=border, borderValue=colour))


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "read-only"])
def test_a_transparent_border_keeps_the_destination(layout):
    places, dst = rows([[0, 0], [1, 1], [5, 0]], dtype="float32"), np.full((1, 3), 7, "uint8")
    arguments = (rows([40, 200], [60, 100]), places, None, cv2.INTER_LINEAR)
    if layout != "misaligned":
        dst = LAYOUTS[layout](dst)
    assert gpumat.remap(*arguments, dst, cv2.BORDER_TRANSPARENT) is dst
    assert host(dst).tolist() == [[40, 100, 7]]
    new = gpumat.remap(LAYOUTS[layout](arguments[0]), *arguments[1:], None, cv2.BORDER_TRANSPARENT)
    assert host(new).tolist() == [[40, 100, 0]]


def test_a_warp_reaches_past_32767():
    found = gpumat.warpAffine(
        rows([1, 2, 3, 4, 5]), np.eye(2, 3), (40000, 1), None, 0, cv2.BORDER_WRAP
    )
    assert found[0, [32767, 32768, 32769, 39999]].tolist() == [3, 4, 5, 5]


def test_a_warp_with_no_size_keeps_the_sources():
    assert_same(gpumat.warpAffine(rows([1, 2, 3]), [[1, 0, 1], [0, 1, 0]], None), rows([0, 1, 2]))


def test_matrices():
    three, four = (
        rows([0, 1], [9, 2], [3, 7], dtype="float32"),
        rows([0, 0], [8, 1], [9, 9], [1, 7], dtype="float32"),
    )
    turn = cv2.getRotationMatrix2D((3.5, 4), 33, 0.7)
    for name, *arguments in [
        ("getRotationMatrix2D", (3.5, 4), 33, 0.7),
        ("invertAffineTransform", turn),
        ("invertAffineTransform", turn.astype("float32")),
        ("getAffineTransform", three, four[:3, None]),
        ("getPerspectiveTransform", four, four[::-1] * 3 + 1),
    ]:
        assert_same(
            *(getattr(it, name)(*arguments) for it in (gpumat, cv2)), within=1, absolute=1e-6
        )
    inverse = np.zeros((2, 3))
    assert gpumat.invertAffineTransform([[2, 0, 2], [0, 4, 0]], inverse) is inverse
    assert inverse.tolist() == [[0.5, 0, -1], [0, 0.25, 0]]


@given(cases(channels=(1, 2, 3, 4)), st.integers(-1, 1), st.integers(0, 2))
def test_flips_and_turns(case, flip, turn):
    assert_same(*both("flip", case, case.image(), flip))
    assert_same(*both("rotate", case, case.image(), turn))
    assert_same(*both("transpose", case, case.image()))


@given(
    cases(), st.lists(st.integers(0, 20), min_size=4, max_size=4), st.sampled_from(BORDERS), colours
)
def test_borders(case, margins, border, colour):
    assert_same(*both("copyMakeBorder", case, case.image(), *margins, border, value=colour))


def test_a_border_of_many_channels():
    arguments = (np.ones((1, 1, 5), "uint8"), 0, 0, 0, 1, cv2.BORDER_CONSTANT)
    for value in [None, (7,) * 4]:
        assert_same(*(it.copyMakeBorder(*arguments, value=value) for it in (gpumat, cv2)))
    with refused(ValueError, "one bare number"):
        gpumat.copyMakeBorder(*arguments, value=(1, 2))


def test_an_interpolation_in_the_place_of_dst_is_explained():
    with refused(TypeError, "by its keyword"):
        gpumat.resize(rows([1, 2]), (1, 1), cv2.INTER_AREA)


@pytest.mark.parametrize("place", [np.copy, gpumat.GpuMat])
def test_the_destination_may_be_the_source(place):
    image = np.arange(300 * 300, dtype="int32").reshape(300, 300)
    shift = np.array([[1.0, 0, 5], [0, 1, 9]])
    for name, *arguments in [
        ("flip", -1),
        ("rotate", 0),
        ("transpose",),
        ("warpAffine", shift, (300, 300)),
    ]:
        array = place(image.astype("float32"))
        assert getattr(gpumat, name)(array, *arguments, dst=array) is array
        assert_same(array, getattr(cv2, name)(image.astype("float32"), *arguments))


def test_cuda_names_take_a_stream_where_cv2_cuda_does():
    image, stream = gpumat.GpuMat(rows([1, 2, 3])), gpumat.Stream()
    x, y = (gpumat.GpuMat(rows(places, dtype="float32")) for places in ([-1, 0, 1], [0, 0, 0]))
    shift = [[1, 0, 1], [0, 1, 0], [0, 0, 1]]
    for found in [
        gpumat.cuda.warpAffine(image, shift[:2], (3, 1), None, 0, 0, 9, stream),
        gpumat.cuda.warpPerspective(image, shift, (3, 1), None, 0, 0, 9, stream),
        gpumat.cuda.remap(image, x, y, 0, None, 0, 9, stream),
    ]:
        assert_same(found, rows([9, 1, 2]))
    assert_same(gpumat.cuda.resize(image, (1, 1), None, 0, 0, 1, stream), rows([2]))
    assert gpumat.cuda.cvtColor(image, cv2.COLOR_GRAY2BGR, None, 4, stream).shape == (1, 3, 4)


IMAGE, MAP = np.ones((4, 6), "uint8"), np.zeros((4, 6), "float32")


@pytest.mark.parametrize(
    ("kind", "message", "name", "arguments", "keywords"),
    [
        (ValueError, "each side must be 1 to", "resize", [(0, 3)], {}),
        (ValueError, "each side must be 1 to", "resize", [(1 << 30, 1)], {}),
        (ValueError, "cannot be -1", "resize", [(-1, 3)], {}),
        (ValueError, "or fx and fy", "resize", [None], {}),
        (ValueError, "must leave each side", "resize", [None], {"fx": 2}),
        (ValueError, "must leave each side", "resize", [None], {"fx": np.nan, "fy": 1}),
        (ValueError, "not supported", "resize", [(6, 4)], {"interpolation": cv2.INTER_LANCZOS4}),
        (
            ValueError,
            "antialias needs",
            "resize",
            [(6, 4)],
            {"interpolation": 0, "antialias": True},
        ),
        (ValueError, r"must have \(2, 3\)", "resize", [(3, 2)], {}),
        (ValueError, "singular", "warpAffine", [[[1, 2, 0], [2, 4, 0]], (6, 4)], {}),
        (ValueError, r"M has the shape \(3, 3\)", "warpAffine", [np.eye(3), (6, 4)], {}),
        (TypeError, "numbers on the host", "warpAffine", ["matrix", (6, 4)], {}),
        (ValueError, "no BORDER", "warpPerspective", [np.eye(3), (6, 4)], {"borderMode": 9}),
        (ValueError, "not supported", "remap", [MAP, MAP, cv2.WARP_RELATIVE_MAP], {}),
        (TypeError, "map", "remap", [MAP.astype("int16"), MAP, 1], {}),
        (ValueError, "second map", "remap", [MAP, MAP[1:], 1], {}),
        (ValueError, "no ROTATE", "rotate", [3], {}),
        (ValueError, "only a warp", "copyMakeBorder", [0, 0, 0, 0, cv2.BORDER_TRANSPARENT], {}),
    ],
)
def test_bad_arguments_change_nothing(kind, message, name, arguments, keywords):
    dst = np.full_like(IMAGE, 7)
    with refused(kind, message):
        getattr(gpumat, name)(IMAGE, *arguments, dst=dst, **keywords)
    assert (dst == 7).all()


@pytest.mark.parametrize("shape", [(), (0, 4), (2, 3, 200), (1, 2, 3, 3)])
def test_what_is_no_image_is_refused(shape):
    with refused(ValueError, "an image has|each side"):
        gpumat.flip(np.zeros(shape, "uint8"), 0)
