"""OpenCV's Python wheel on one CPU thread. It has Intel's IPP inside, and no `convertTo`."""

import time
from collections.abc import Callable

import cv2
import numpy

from harness import Array, Function, Operand, serve


def blend(a: Array, b: Array, to: Array) -> None:
    cv2.addWeighted(a, 0.7, b, 0.3, 2, to)


def motion(a: Array, b: Array, to: Array) -> None:
    cv2.threshold(cv2.absdiff(a, b, to), 25, 255, cv2.THRESH_BINARY, to)


FUNCTIONS: dict[str, Function] = {
    "min": cv2.min,
    "min_max_loc": cv2.minMaxLoc,
    "blend": blend,
    "motion": motion,
}


def random(operand: Operand, shape: tuple[int, ...]) -> Array:
    low, high = operand.bounds
    unit = numpy.random.default_rng().random(shape, numpy.float32)
    return (low + (high - low) * unit).astype(operand.dtype)


def clock(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return 1e6 * (time.perf_counter() - start)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    serve(cv2.__version__, lambda work: FUNCTIONS.get(work.op), random, clock)
