"""Every conversion beside cv2's, and beside the standards where cv2 has none."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings

import gpumat
from support import LAYOUTS, assert_same, both, cases, refused

NAMES = [name for name in dir(gpumat) if name.startswith("COLOR_")]
# One name for each of cv2's codes.
CODES = sorted({getattr(cv2, name): name[6:] for name in NAMES if hasattr(cv2, name)}.values())


def input_for(name, case):
    source, target = name.upper().split("2", 1)
    channels = {"GRAY": (), "RGBA": (4,), "BGRA": (4,)}.get(source, (3,))
    rows, cols = 2 * case.shape[0], 2 * case.shape[1]
    if source == "YUV":
        is_packed = any(packing in target for packing in ("YUY", "UYVY"))
        rows, channels = (rows, (2,)) if is_packed else (rows // 2 * 3, ())
    elif source.startswith("BAYER"):
        channels = ()
    has_depths = "YUV" not in name and not (case.dtype == "uint16" and "HSV" in name)
    has_depths &= not (case.dtype == "float32" and source.startswith("BAYER"))
    dtype, shape = np.dtype(case.dtype if has_depths else "uint8"), (rows, cols, *channels)
    if dtype.kind == "f":
        return (case.random.random(shape) * ((360, 1, 1) if source == "HSV" else 1)).astype(dtype)
    return case.random.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


@pytest.mark.parametrize("name", CODES)
@settings(max_examples=8)
@given(case=cases(channels=[1], dtypes=["uint8", "uint16", "float32"]))
def test_each_code(name, case):
    image = input_for(name, case)
    is_rounded = any(word in name.upper() for word in ("HSV2", "2YUV", "YCR", "BAYER"))
    is_rounded |= image.dtype != "uint8" and ("2GRAY" in name or "2HSV" in name)
    found, expected = both("cvtColor", case, image, getattr(cv2, "COLOR_" + name))
    # The weights of cv2's fixed point are too coarse for 16 bits.
    within = 2 if image.dtype == "uint16" else 1
    assert_same(found, expected, within=within * is_rounded)


def test_the_channels_decide_on_alpha():
    image = np.random.default_rng(2).integers(0, 256, (3, 5, 4), "uint8")
    for source, code, channels in [
        (image, cv2.COLOR_BGR2GRAY, 0),
        (image, cv2.COLOR_RGB2HSV, 3),
        (image, cv2.COLOR_BGR2RGB, 0),
        (image[..., :3], cv2.COLOR_BGRA2GRAY, 1),
        (image[..., 0], cv2.COLOR_GRAY2BGR, 4),
    ]:
        assert_same(*(it.cvtColor(source, code, dstCn=channels) for it in (gpumat, cv2)))


@pytest.mark.parametrize("code", range(cv2.COLOR_YUV2RGB_NV12, cv2.COLOR_YUV2BGRA_NV21 + 1))
@settings(max_examples=5)
@given(case=cases(channels=[2], dtypes=["uint8"]))
def test_two_planes(code, case):
    luma = case.image()[..., 0].repeat(2, axis=0).repeat(2, axis=1)
    assert_same(*both("cvtColorTwoPlane", case, luma, case.image(), code))


@pytest.mark.parametrize("source", ["RGB", "BGR", "RGBA", "BGRA"])
@pytest.mark.parametrize(("target", "order"), [("NV12", [0, 1]), ("NV21", [1, 0])])
def test_nv12_has_the_planes_of_i420(source, target, order):
    image = np.random.default_rng(3).integers(0, 256, (6, 10, len(source)), "uint8")
    planar = cv2.cvtColor(image, getattr(cv2, f"COLOR_{source}2YUV_I420"))
    expected = np.vstack([planar[:6], planar[6:].reshape(2, -1)[order].T.reshape(3, 10)])
    found = gpumat.cvtColor(image, getattr(gpumat, f"COLOR_{source}2YUV_{target}"))
    assert_same(found, expected, within=1)


def test_i420_goes_into_a_view():
    image = np.random.default_rng(4).integers(0, 256, (6, 10, 3), "uint8")
    dst = LAYOUTS["GpuMat view"](np.zeros((9, 10), "uint8"))
    gpumat.cvtColor(image, cv2.COLOR_BGR2YUV_I420, dst)
    assert_same(dst, cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), within=1)


@pytest.mark.parametrize(
    ("standard", "full_range", "red"),
    [
        ("bt601", False, [81, 90, 240]),
        ("bt601", True, [76, 85, 255]),
        ("bt709", False, [63, 102, 240]),
        ("bt709", True, [54, 99, 255]),
    ],
)
def test_pure_red_in_each_standard(standard, full_range, red):
    image, keywords = (
        np.full((2, 2, 3), (255, 0, 0), "uint8"),
        {"standard": standard, "full_range": full_range},
    )
    video = gpumat.cvtColor(image, gpumat.COLOR_RGB2YUV_NV12, **keywords)
    assert_same(video.ravel()[3:], np.array(red, "uint8"), within=1)
    assert_same(gpumat.cvtColor(video, cv2.COLOR_YUV2RGB_NV12, **keywords), image, within=2)


def test_reversed_channels_are_read_as_they_are_shown():
    image = np.array([[[10, 20, 200], [250, 100, 0]]], "uint8")
    assert gpumat.cvtColor(image[..., ::-1], cv2.COLOR_BGR2GRAY).tolist() == [[38, 133]]


@pytest.mark.parametrize(
    ("kind", "message", "shape", "code", "keywords"),
    [
        (ValueError, "an even width", (2, 3, 2), cv2.COLOR_YUV2BGR_YUYV, {}),
        (ValueError, "an even width", (3, 5), cv2.COLOR_YUV2BGR_NV12, {}),
        (ValueError, "3 rows for every 2", (4, 4), cv2.COLOR_YUV2BGR_NV12, {}),
        (ValueError, "an even height", (3, 4, 3), cv2.COLOR_BGR2YUV_I420, {}),
        (ValueError, "not supported", (2, 2, 3), cv2.COLOR_BGR2LAB, {}),
        (TypeError, "frame", (2, 2), cv2.COLOR_BGR2GRAY, {}),
        (ValueError, "cannot give 2", (2, 2, 3), cv2.COLOR_BGR2RGB, {"dstCn": 2}),
        (ValueError, "only for NV12", (2, 2, 3), cv2.COLOR_BGR2GRAY, {"standard": "bt709"}),
        (ValueError, "standard is one of", (3, 2), cv2.COLOR_YUV2BGR_NV12, {"standard": "pal"}),
    ],
)
def test_bad_arguments(kind, message, shape, code, keywords):
    with refused(kind, message):
        gpumat.cvtColor(np.zeros(shape, "uint8"), code, **keywords)
