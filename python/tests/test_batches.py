"""Batches of launches, and calls inside PyTorch's capture of a graph."""

import numpy as np
import pytest

import gpumat
from gpumat import GpuMat
from support import assert_same

SQUARE = np.ones((3, 3), np.uint8)


def steps(frame, level, stream=None):
    smooth = gpumat.GaussianBlur(frame, (5, 5), 0, stream=stream)
    _, bright = gpumat.threshold(smooth, level, 255, gpumat.THRESH_BINARY, stream=stream)
    morph = gpumat.erode if level % 2 else gpumat.dilate
    return gpumat.min(morph(bright, SQUARE, stream=stream), frame, stream=stream)


def noise(seed, shape=(60, 80)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("make", [gpumat.Stream, gpumat.Stream.Null])
def test_a_batch_gives_what_separate_calls_do(make):
    stream = make()
    batch = stream.batch()
    for level in range(100, 140):
        frame = GpuMat(noise(level, (level, 200 - level)))
        with batch:
            found = steps(frame, level, stream)
            if level % 5 == 0:
                with batch:
                    assert gpumat.countNonZero(found) == np.count_nonzero(found.download())
        assert_same(found.download(), steps(frame, level).download())


def test_the_work_before_an_exception_still_runs():
    image = GpuMat(noise(1))
    with pytest.raises(KeyError), gpumat.Stream.Null().batch():
        image.setTo(7)
        raise KeyError
    assert np.all(image.download() == 7)


@pytest.mark.gpu
def test_another_library_sees_each_call_of_a_batch_in_order():
    torch = pytest.importorskip("torch")
    tensor, own = torch.zeros(60, 80, device="cuda"), GpuMat(np.zeros((60, 80), np.float32))
    for value in range(20):
        with gpumat.Stream.Null().batch():
            gpumat.add(gpumat.add(own.setTo(value), 1), 1, dst=tensor)
            tensor *= 2
            exported = torch.from_dlpack(gpumat.add(gpumat.add(tensor, 1), 1))
            assert exported.min() == exported.max() == 2 * (value + 2) + 2


@pytest.mark.gpu
def test_calls_between_tensors_are_captured_by_pytorch():
    torch = pytest.importorskip("torch")
    frame = torch.zeros(60, 80, dtype=torch.uint8, device="cuda")
    graph, own, other = torch.cuda.CUDAGraph(), GpuMat(noise(0)), gpumat.Stream()
    with torch.cuda.graph(graph):
        smooth, small = torch.empty_like(frame), frame.new_empty(30, 40)
        gpumat.GaussianBlur(frame // 2, (5, 5), 0, dst=smooth)
        gpumat.resize(smooth, (40, 30), dst=small)
        result = small + 1
        for refused in [
            lambda: gpumat.add(frame, 1),
            lambda: gpumat.add(frame, own, dst=smooth),
            lambda: gpumat.add(frame, 1, dst=smooth, stream=other),
            lambda: gpumat.minMaxLoc(frame),
            lambda: gpumat.equalizeHist(frame, dst=smooth),
            lambda: own.__dlpack__(),
        ]:
            with pytest.raises(gpumat.error, match="being captured"):
                refused()
    for seed in range(3):
        frame.copy_(torch.from_numpy(noise(seed)))
        graph.replay()
        expected = gpumat.resize(gpumat.GaussianBlur(noise(seed) // 2, (5, 5), 0), (40, 30)) + 1
        assert_same(result.cpu().numpy(), expected)
    assert_same(own.download(), noise(0))
