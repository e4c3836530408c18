"""GpuMat, Stream, Event and DeviceInfo."""

import pickle
import pickletools

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import array_shapes, basic_indices

import gpumat
from gpumat import GpuMat
from support import assert_same, refused

IMAGE = np.arange(120, dtype=np.uint8).reshape(5, 8, 3)
MASK = IMAGE[..., 0] % 2
# Written by version 0.1.0, with NumPy 2.
PICKLED = bytes.fromhex(
    "800495a9000000000000008c066770756d6174948c064770754d61749493948c166e756d70792e5f636f72652e6d"
    "756c74696172726179948c0c5f7265636f6e7374727563749493948c056e756d7079948c076e6461727261799493"
    "944b0085944301629487945294284b014b014b03869468068c0564747970659493948c0269329489888794529428"
    "4b038c013c944e4e4e4affffffff4affffffff4b00749462894306010002002c0194749462859452942e"
)


def test_it_describes_itself():
    matrix = GpuMat(IMAGE.astype(np.int16))[1:4, 2:]
    assert (matrix.shape, matrix.dtype, matrix.strides) == ((3, 6, 3), np.int16, (48, 6, 2))
    assert (matrix.size(), matrix.type(), matrix.depth(), matrix.channels()) == ((6, 3), 67, 3, 3)
    assert (matrix.step, matrix.step1(), matrix.elemSize(), matrix.elemSize1()) == (48, 24, 6, 2)
    assert not matrix.isContinuous() and matrix.clone().isContinuous() and not matrix.empty()
    assert repr(matrix) == f"GpuMat(shape=(3, 6, 3), dtype=int16, device='{matrix.device}')"
    matrix.release()
    assert (matrix.empty(), matrix.size(), repr(matrix)) == (True, (0, 0), "GpuMat()")


def test_the_constructors_of_cv2():
    assert_same(GpuMat(2, 3, gpumat.CV_32FC2), np.zeros((2, 3, 2), np.float32))
    assert_same(GpuMat((3, 2), gpumat.CV_8UC3, (1, 2, 3)), np.full((2, 3, 3), [1, 2, 3], np.uint8))
    assert_same(GpuMat(rows=1, cols=2, type=np.int16, s=7), np.full((1, 2), 7, np.int16))
    assert_same(GpuMat(GpuMat(IMAGE), (2, 1, 4, 3)), IMAGE[1:4, 2:6])
    assert_same(GpuMat(GpuMat(IMAGE), (1, 4), (2, 6)), IMAGE[1:4, 2:6])
    with refused(IndexError, "6..10"):
        GpuMat(GpuMat(IMAGE), (6, 0, 4, 1))
    with refused(TypeError, "fit none of"):
        GpuMat(2, 3)


@given(st.data(), array_shapes(min_dims=1, max_dims=4, max_side=6))
def test_brackets_give_the_views_that_numpy_gives(data, shape):
    values = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)
    key = data.draw(basic_indices(shape, allow_newaxis=True))
    matrix, keys = GpuMat(values), key if isinstance(key, tuple) else (key,)
    if any(isinstance(part, slice) and (part.step or 1) < 0 for part in keys):
        with refused(ValueError, "negative step"):
            matrix[key]
        return
    view = matrix[key]
    assert_same(view, values[key])
    gpumat.subtract(-1, view, view)
    values[key] = -1 - values[key]
    assert_same(matrix, values)


def test_the_views_of_cv2():
    matrix = GpuMat(IMAGE)
    assert_same(matrix.row(2), IMAGE[2:3])
    assert_same(matrix.col(2), IMAGE[:, 2:3])
    assert_same(matrix.rowRange(1, 3).colRange((2, 5)), IMAGE[1:3, 2:5])
    assert_same(matrix[:, 1:].reshape(1), IMAGE[:, 1:].reshape(5, 21))
    assert_same(matrix.reshape(2, 10), IMAGE.reshape(10, 6, 2))
    assert_same(matrix.reshape((2, -1, 3, 2)), IMAGE.reshape(2, -1, 3, 2))
    with refused(ValueError, "gaps"):
        matrix[:, 1:].reshape((-1,))
    view = matrix[1:3][1:, 2:4]
    assert view.locateROI() == ((8, 5), (2, 2))
    assert_same(view.adjustROI(1, 9, -1, 2), IMAGE[1:, 3:6])
    assert len(list(matrix)) == 5


def test_upload_keeps_memory_that_fits_and_leaves_views_theirs():
    matrix = GpuMat(IMAGE)
    view = matrix[1:]
    matrix.upload(IMAGE + 1)
    assert_same(view, IMAGE[1:] + 1)
    matrix.upload(MASK)
    view[:, ::2].upload(IMAGE[1:, :4])
    assert_same(matrix, MASK)
    assert_same(view[:, ::2], IMAGE[1:, :4])


def test_each_form_of_the_methods_that_work():
    matrix, mask, stream = GpuMat(IMAGE), GpuMat(MASK), gpumat.Stream()
    scaled, masked = IMAGE * np.float32(2) + 1, IMAGE * MASK[..., None]
    for found, expected in [
        (matrix.download(stream), IMAGE),
        (matrix.download(stream, np.empty_like(IMAGE)[::-1]), IMAGE),
        (matrix.download(dst=np.empty_like(IMAGE)), IMAGE),
        (matrix.convertTo(gpumat.CV_32F, stream), IMAGE.astype(np.float32)),
        (matrix.convertTo(gpumat.CV_32FC3, GpuMat(), 2, 1), scaled),
        (matrix.convertTo(gpumat.CV_32F, 2, 1, stream, GpuMat()), scaled),
        (matrix.convertTo(np.float32, alpha=2, beta=1, stream=stream), scaled),
        (matrix.copyTo(GpuMat()), IMAGE),
        (matrix.copyTo(stream), IMAGE),
        (matrix.copyTo(mask, stream), masked),
        (matrix.copyTo(mask, GpuMat()), masked),
        (matrix.copyTo(mask=mask), masked),
        (matrix.clone().setTo((0, 0, 0), GpuMat(1 - MASK), stream), masked),
        (matrix.clone().setTo(9, stream), np.full_like(IMAGE, [9, 0, 0])),
    ]:
        assert_same(found, expected)


def test_create_swap_and_assign():
    first, second = GpuMat(IMAGE), GpuMat()
    first.create(5, 8, gpumat.CV_8UC3)
    first.swap(second)
    assert first.empty()
    second.assignTo(first)
    assert first.cudaPtr() == second.cudaPtr()
    second.assignTo(first, gpumat.CV_16S)
    second.create((2, 1), gpumat.CV_8U)
    assert_same(first, IMAGE.astype(np.int16))
    assert second.shape == (1, 2)


def test_a_pickle_is_the_class_and_a_numpy_array():
    assert GpuMat(IMAGE).__reduce__()[0] is GpuMat
    pickled = pickle.dumps(GpuMat(IMAGE)[1:, ::2])
    assert [value for _, value, _ in pickletools.genops(pickled) if isinstance(value, str)][:2] == [
        "gpumat",
        "GpuMat",
    ]
    assert_same(pickle.loads(pickled), IMAGE[1:, ::2])
    assert pickle.loads(pickle.dumps(GpuMat())).empty()


def test_a_stored_pickle_opens():
    assert_same(pickle.loads(PICKLED), np.array([[1, 2, 300]], np.int16))


def test_numpy_does_not_download_by_itself():
    with refused(TypeError, "download"):
        np.asarray(GpuMat(IMAGE))


def test_page_locked_arrays_outlive_their_transfers():
    ring, stream, matrix = gpumat.zerosPageLocked((2, 5, 8, 3)), gpumat.Stream(), GpuMat()
    ring[0] = IMAGE
    matrix.upload(ring[0], stream)
    result = gpumat.add(matrix, 1, stream=stream).download(stream, ring[1])
    del ring
    assert_same(gpumat.subtract(result, 1), IMAGE)
    assert gpumat.zerosPageLocked((2, 3), gpumat.CV_32FC2).shape == (2, 3, 2)


def test_events_time_a_stream():
    stream, start, end = (
        gpumat.Stream(),
        gpumat.Event(),
        gpumat.Event(gpumat.cuda.EVENT_BLOCKING_SYNC),
    )
    start.record(stream)
    gpumat.add(GpuMat(1000, 1000, gpumat.CV_32F), 1, stream=stream)
    end.record(stream)
    gpumat.Stream.Null().waitEvent(end)
    end.waitForCompletion()
    stream.waitForCompletion()
    assert end.queryIfComplete() and stream.queryIfComplete()
    assert gpumat.cuda.Event_elapsedTime(start, end) > 0
    with refused(ValueError, "timing"):
        gpumat.Event.elapsedTime(start, gpumat.Event(gpumat.cuda.EVENT_DISABLE_TIMING))


def test_the_cpu_describes_itself():
    info = gpumat.DeviceInfo("cpu")
    assert (info.deviceID(), info.isCompatible()) == ("cpu", True) and "thread" in info.name()
    with refused(ValueError, "only a GPU"):
        info.warpSize()


@pytest.mark.gpu
def test_a_gpu_describes_itself():
    info = gpumat.DeviceInfo()
    assert (info.deviceID(), info.warpSize(), info.maxThreadsDim()) == (0, 32, (1024, 1024, 64))
    assert 0 < info.freeMemory() < info.totalMemory()
    with refused(ValueError, "cuda:0 and cpu"):
        gpumat.add(GpuMat(IMAGE), gpumat.from_dlpack(IMAGE))
