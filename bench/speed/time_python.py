"""Prints the host's microseconds for the call or the import that the argument names."""

import statistics
import subprocess
import sys
import time

import gpumat

BURST = 100
IMPORT = "import time, numpy; start = time.perf_counter(); import gpumat"


def call() -> float:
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
    return statistics.median(samples)


def load() -> float:
    """In fresh interpreters that have imported NumPy."""
    command = [sys.executable, "-c", f"{IMPORT}; print(time.perf_counter() - start)"]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(5))


print(1e6 * {"call": call, "import": load}[sys.argv[1]]())
