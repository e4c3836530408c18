"""Prints the microseconds of the measurement that the arguments name."""

import contextlib
import statistics
import subprocess
import sys
import time

import numpy

import gpumat

BURST = 100
IMPORT = "import time, numpy; start = time.perf_counter(); import gpumat"


def call() -> list[float]:
    """In short bursts, as `min_into` is timed, so that the queue is never full."""
    gpumat.setDevice(0)
    stream = gpumat.Stream()
    a, b, to = (gpumat.GpuMat(480, 640, gpumat.CV_8U) for _ in range(3))
    samples = []
    for _ in range(500):
        stream.waitForCompletion()
        start = time.perf_counter()
        for _ in range(BURST):
            gpumat.min(a, b, dst=to, stream=stream)
        samples.append((time.perf_counter() - start) / BURST)
    return [statistics.median(samples)]


def load() -> list[float]:
    """In fresh interpreters that have imported NumPy."""
    command = [sys.executable, "-c", f"{IMPORT}; print(time.perf_counter() - start)"]
    return [statistics.median(float(subprocess.check_output(command)) for _ in range(5))]


def density(
    frame: gpumat.GpuMat, background: gpumat.GpuMat, square: numpy.ndarray
) -> gpumat.GpuMat:
    """The first eleven steps of pipeline.rs."""
    border = gpumat.BORDER_REPLICATE
    small = gpumat.resize(gpumat.cvtColor(frame, gpumat.COLOR_BGR2GRAY), background.size())
    smooth = gpumat.GaussianBlur(gpumat.medianBlur(small, 3), (5, 5), 1, borderType=border)
    change = gpumat.absdiff(smooth, background)
    _, moved = gpumat.threshold(change, 12, 255, gpumat.THRESH_BINARY)
    opened = gpumat.dilate(
        gpumat.erode(moved, square, borderType=border), square, borderType=border
    )
    gpumat.addWeighted(background, 0.875, smooth, 0.125, 0, dst=background)
    kept = gpumat.bitwise_and(change, opened)
    blurred: gpumat.GpuMat = gpumat.blur(kept, (5, 5), borderType=border)
    return blurred


def pipeline(size: str) -> list[float]:
    """The host's time and a frame's, separately and in a batch. Each search waits."""
    gpumat.setDevice(0)
    width, height = map(int, size.split("x"))
    noise = numpy.random.default_rng(1).integers(0, 256, (32, height, width, 3), numpy.uint8)
    frames = [gpumat.GpuMat(frame) for frame in noise]
    background = gpumat.GpuMat(numpy.zeros((height // 2, width // 2), numpy.uint8))
    square = numpy.ones((3, 3), numpy.uint8)
    samples = []
    for number in range(2000):
        sample: list[float] = []
        for way in contextlib.nullcontext, gpumat.Stream.Null().batch:
            start = time.perf_counter()
            with way():
                found = density(frames[(2 * number + len(sample) // 2) % 32], background, square)
            sample.append(time.perf_counter() - start)
            gpumat.minMaxLoc(found)
            sample.append(time.perf_counter() - start)
        samples.append(sample)
    return [statistics.median(column) for column in zip(*samples, strict=True)]


if sys.argv[1] == "pipeline":
    seconds = pipeline(sys.argv[2])
else:
    seconds = {"call": call, "import": load}[sys.argv[1]]()
print(*(1e6 * each for each in seconds))
