"""A tensor beside its steps, done one by one with cv2, Pillow and NumPy."""

import cv2
import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image

import gpumat
from support import assert_same, cases, host, refused

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BYTES = {"dtype": "uint8", "layout": "nhwc"}
# The shape of a frame of 12 by 20, and the conversion to RGB.
SOURCES = {
    "bgr": ((12, 20, 3), cv2.COLOR_BGR2RGB),
    "rgba": ((12, 20, 4), cv2.COLOR_RGBA2RGB),
    "bgra": ((12, 20, 4), cv2.COLOR_BGRA2RGB),
    "gray": ((12, 20), cv2.COLOR_GRAY2RGB),
    "nv12": ((18, 20), cv2.COLOR_YUV2RGB_NV12),
    "nv21": ((18, 20), cv2.COLOR_YUV2RGB_NV21),
    "i420": ((18, 20), cv2.COLOR_YUV2RGB_I420),
    "yuyv": ((12, 20, 2), cv2.COLOR_YUV2RGB_YUYV),
    "uyvy": ((12, 20, 2), cv2.COLOR_YUV2RGB_UYVY),
}
frames = cases(channels=[3], dtypes=["uint8"])
sizes = st.tuples(st.integers(1, 90), st.integers(1, 30))


def noise(*shape):
    return np.random.default_rng(5).integers(0, 256, shape, "uint8")


def letterbox(image, size):
    """The padded picture and its placement."""
    source = np.array(image.shape[1::-1])
    width, height = np.maximum(np.rint(source * min(size / source)), 1).astype(int)
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    padded = np.full((size[1], size[0], 3), 114, "uint8")
    padded[top : top + height, left : left + width] = cv2.resize(image, (width, height))
    return padded, [width / source[0], height / source[1], left, top]


@given(st.lists(frames, min_size=1, max_size=3), sizes)
def test_a_normalised_letterbox_of_any_frames(batch, size):
    images = [case.image() for case in batch]
    laid_out = [case.laid_out(image)[0] for case, image in zip(batch, images, strict=True)]
    tensor, placements = gpumat.toTensor(laid_out, size, fit="letterbox", mean=MEAN, std=STD)

    pictures, expected = zip(*(letterbox(image, size) for image in images), strict=True)
    steps = (np.float32(pictures)[..., ::-1] * np.float32(1 / 255) - np.float32(MEAN)) / np.float32(
        STD
    )
    assert_same(tensor, steps.transpose(0, 3, 1, 2))
    assert_same(placements, np.float32(expected), within=1, absolute=0)
    assert isinstance(tensor, gpumat.GpuMat) == any(
        isinstance(it, gpumat.GpuMat) for it in laid_out
    )


@pytest.mark.parametrize("source", SOURCES)
def test_each_source_as_a_batch_and_as_a_view(source):
    shape, code = SOURCES[source]
    batch = noise(3, *shape)
    expected = np.stack([cv2.resize(cv2.cvtColor(frame, code), (9, 7)) for frame in batch])
    for images in (batch, gpumat.GpuMat(batch)):
        assert_same(gpumat.toTensor(images, (9, 7), source=source, **BYTES)[0], expected)
    view = gpumat.GpuMat(np.concatenate([batch[0], batch[1]], axis=1))[:, 20:]
    assert_same(gpumat.toTensor(view, (9, 7), source=source, **BYTES)[0], expected[1:2])


def test_formats_mix_and_planes_may_be_apart():
    images, names = [noise(*shape) for shape, _ in SOURCES.values()], list(SOURCES)
    expected = [
        cv2.cvtColor(image, SOURCES[name][1]) for name, image in zip(names, images, strict=True)
    ]
    images[4] = (images[4][:12].copy(), images[4][12:].reshape(6, 10, 2).copy())
    assert_same(gpumat.toTensor(images, (20, 12), source=names, **BYTES)[0], expected)


def test_the_standard_and_the_range_reach_the_tensor():
    video, keywords = noise(18, 20), {"standard": "bt709", "full_range": True}
    found, _ = gpumat.toTensor(video, (20, 12), source="nv12", **BYTES, **keywords)
    assert_same(found[0], gpumat.cvtColor(video, cv2.COLOR_YUV2RGB_NV12, **keywords))


def test_orders_and_depths():
    image = noise(5, 8, 3)
    grey, _ = gpumat.toTensor(image, (8, 5), order="gray", dtype="float16")
    assert_same(
        grey[0, 0],
        (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) * np.float32(1 / 255)).astype("float16"),
    )
    assert_same(gpumat.toTensor(image, (8, 5), order="bgr", **BYTES)[0][0], image)


@pytest.mark.parametrize(
    ("shape", "resized", "corner"), [((75, 100), (42, 32), (7, 2)), ((91, 50), (32, 58), (2, 15))]
)
def test_a_crop_from_the_shorter_side_is_torchvisions(shape, resized, corner):
    image, (left, top) = noise(*shape, 3), corner
    keywords = {"fit": "crop", "shorter": 32, "antialias": True, "source": "rgb"}
    found, _ = gpumat.toTensor(image, (28, 28), **keywords, **BYTES)
    expected = Image.fromarray(image).resize(resized, Image.BILINEAR)
    assert_same(found[0], expected.crop((left, top, left + 28, top + 28)))


@pytest.mark.parametrize(
    "place",
    [
        list,
        np.array,
        lambda boxes: gpumat.GpuMat(np.int32(boxes)),
        lambda boxes: gpumat.GpuMat(np.float32(boxes)),
    ],
)
def test_boxes_anywhere(place):
    images = noise(2, 30, 40, 3)
    padded = np.pad(images, [(0, 0), (9, 9), (9, 9), (0, 0)], constant_values=7)
    expected = [
        cv2.resize(padded[1, 11:31, 4:19], (5, 4)),
        cv2.resize(padded[0, 29:45, 39:54], (5, 4)),
    ]
    for boxes, box_format in [
        ([[1, -5, 2, 15, 20], [0, 30, 20, 15, 16]], "xywh"),
        ([[1, -5, 2, 10, 22], [0, 30, 20, 45, 36]], "xyxy"),
    ]:
        keywords = {"boxes": place(boxes), "box_format": box_format, "pad": 7, "order": "bgr"}
        tensor, placements = gpumat.toTensor(images, (5, 4), **keywords, **BYTES)
        assert_same(tensor, expected)
        assert isinstance(placements, gpumat.GpuMat) == isinstance(keywords["boxes"], gpumat.GpuMat)
        whole = gpumat.boxesToSource([[0, 0, 5, 4]] * 2, placements, box_format=box_format)
        assert_same(whole, np.float32(boxes)[:, 1:], within=1)


def test_a_bad_box_on_the_device_gives_padding():
    boxes = np.float32([[0, 0, 0, 2, 2], [9, 0, 0, 2, 2], [0, np.nan, 0, 2, 2], [0, 1, 1, -2, 2]])
    tensor, _ = gpumat.toTensor(
        np.ones((4, 4, 3), "uint8"), (3, 3), boxes=gpumat.GpuMat(boxes), **BYTES
    )
    assert [np.unique(image).tolist() for image in host(tensor)] == [[1], [114], [114], [114]]


@pytest.mark.parametrize(
    "place", [np.array, lambda rows: gpumat.GpuMat(np.float32(rows).repeat(2, -1))[..., ::2]]
)
def test_each_placement_takes_its_share_of_the_boxes(place):
    boxes, placements = [[[10, 30, 5, 5]] * 2] * 2, np.array([[0.5, 0.5, 0, 20], [2, 1, 4, 0]])
    found = gpumat.boxesToSource(place(boxes), placements)
    assert_same(found, np.float32([[[20, 20, 10, 10]] * 2, [[3, 30, 2.5, 5]] * 2]))
    assert gpumat.boxesToSource(place(np.zeros((0, 4))), placements[0]).shape == (0, 4)


def test_empty_and_long_batches():
    nothing = np.zeros((0, 4, 4, 3), "uint8")
    for images, keywords in [
        ([], {}),
        (nothing, {}),
        (gpumat.GpuMat(nothing), {}),
        (noise(4, 4, 3), {"boxes": []}),
    ]:
        tensor, placements = gpumat.toTensor(images, (2, 5), **keywords)
        assert (tensor.shape, placements.shape) == ((0, 3, 5, 2), (0, 4))
        assert isinstance(tensor, gpumat.GpuMat) == isinstance(images, gpumat.GpuMat)
    many = noise(700, 2, 2, 3)
    assert_same(gpumat.toTensor(list(many), (2, 2), source="rgb", **BYTES)[0], many)


def test_a_destination_may_have_gaps():
    image, room = noise(4, 6, 3), gpumat.GpuMat(np.zeros((1, 3, 4, 9), "uint8"))
    dst = room[..., 2:8]
    assert gpumat.toTensor(image, (6, 4), source="rgb", dtype="uint8", dst=dst)[0] is dst
    assert_same(room[0], np.pad(image.transpose(2, 0, 1), [(0, 0), (0, 0), (2, 1)]))


@given(
    cases(channels=[1, 3], dtypes=["uint8"]),
    sizes | st.just((0, 0)),
    st.sampled_from([0, 127.5, (104, 117, 123)]),
    st.booleans(),
    st.booleans(),
)
def test_blobs(case, size, mean, swaps, crops):
    images, arguments = (
        [case.image(), case.image()],
        (1 / 58, size, mean, swaps and len(case.shape) == 3, crops),
    )
    expected = cv2.dnn.blobFromImages(images, *arguments)
    assert_same(
        gpumat.dnn.blobFromImages(case.laid_out(*images), *arguments),
        expected,
        within=1,
        absolute=1e-6,
    )
    assert_same(
        gpumat.dnn.blobFromImage(images[0], *arguments), expected[:1], within=1, absolute=1e-6
    )


def test_a_cropped_blob_rounds_its_factor_as_cv2_does():
    arguments = (noise(1080, 1920, 3), 1.0, (224, 224), None, False, True)
    assert_same(gpumat.dnn.blobFromImage(*arguments), cv2.dnn.blobFromImage(*arguments))


def test_a_batch_of_boxes_needs_a_placement_for_each_image():
    with refused(ValueError, "2 images, but there are 3"):
        gpumat.boxesToSource(np.ones((2, 3, 4)), np.ones((3, 4)))


@pytest.mark.parametrize(
    ("kind", "message", "keywords"),
    [
        (ValueError, "each side must be 1 to", {"size": (0, 2)}),
        (ValueError, "fit is one of", {"fit": "fill"}),
        (ValueError, "shorter is only", {"shorter": 4}),
        (ValueError, "source says Bgra", {"source": "bgra"}),
        (ValueError, "1 formats for 2 images", {"source": ["bgr"]}),
        (ValueError, "only for NV12", {"full_range": True}),
        (ValueError, "is of frame 2", {"boxes": [[2, 0, 0, 1, 1]] * 2}),
        (ValueError, "cannot be an image's index", {"boxes": [[-1, 0, 0, 1, 1]] * 2}),
        (ValueError, "may be 256", {"boxes": [[0, 0, 1e6, 1e6]] * 2, "antialias": True}),
        (ValueError, "is empty", {"boxes": [[0, 0, 0, 1]] * 2}),
        (ValueError, "index as a first column", {"boxes": [[0, 0, 1, 1]] * 3}),
        (ValueError, r"the shape \(4,\)", {"boxes": [0, 0, 1, 1]}),
        (
            ValueError,
            "the host knows",
            {"boxes": gpumat.GpuMat, "interpolation": cv2.INTER_NEAREST_EXACT},
        ),
        (ValueError, "std cannot be", {"std": 0}),
        (ValueError, "mean has 2 values", {"mean": (1, 2)}),
        (TypeError, "dst is", {"dtype": "float16"}),
        (ValueError, "frames of u8", {"images": np.zeros((2, 4, 4, 3), "float32")}),
    ],
)
def test_bad_arguments_change_nothing(kind, message, keywords):
    dst = np.full((2, 3, 2, 2), 7, "float32")
    if keywords.get("boxes") is gpumat.GpuMat:
        keywords = keywords | {"boxes": gpumat.GpuMat(np.ones((2, 4), "int32"))}
    with refused(kind, message):
        gpumat.toTensor(**{"images": noise(2, 4, 4, 3), "size": (2, 2), "dst": dst} | keywords)
    assert (dst == 7).all()


@pytest.mark.parametrize(
    "arguments",
    [
        ([],),
        ([noise(2, 2, 4)],),
        ([noise(2, 2)], 0),
        ([noise(2, 2)], 2, None, 0, False, False, cv2.CV_8U),
    ],
)
def test_a_bad_blob(arguments):
    with refused(ValueError, "expected images|a blob"):
        gpumat.dnn.blobFromImages(*arguments)
