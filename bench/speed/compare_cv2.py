"""Prints the milliseconds of image jobs on the CPU beside cv2's, on that many threads."""

import os
import sys
import timeit
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

import gpumat

os.environ["RAYON_NUM_THREADS"] = sys.argv[1]
cv2.setNumThreads(int(sys.argv[1]))
gpumat.setDevice("cpu")
uhd = np.random.default_rng(1).integers(0, 256, (2160, 3840, 3), np.uint8)
hd, grey = uhd[:1080, :1920].copy(), uhd[..., 0].copy()


def letterbox(library: Any) -> Any:
    if library is gpumat:
        return gpumat.toTensor(hd, (640, 640), fit="letterbox")[0][0]
    picture = cv2.resize(hd, (640, 360))
    padded = cv2.copyMakeBorder(picture, 140, 140, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
    return np.ascontiguousarray(padded[..., ::-1].transpose(2, 0, 1)) * np.float32(1 / 255)


JOBS: dict[str, Callable[[Any], Any]] = {
    "letterbox": letterbox,
    "grey": lambda library: library.cvtColor(uhd, cv2.COLOR_BGR2GRAY),
    "resize": lambda library: library.resize(uhd, (1921, 1081)),
    "gaussian5": lambda library: library.GaussianBlur(grey, (5, 5), 1),
    "erode3": lambda library: library.erode(grey, None),
    "match64": lambda library: np.argmax(
        library.matchTemplate(grey[:1080, :1920], grey[99:163, 7:71], cv2.TM_CCOEFF_NORMED)
    ),
}


def milliseconds(job: Callable[[Any], Any], library: Any) -> float:
    return 1e3 * float(np.median(timeit.repeat(lambda: job(library), number=1, repeat=41)))


for name, job in JOBS.items():
    assert np.array_equal(job(gpumat), job(cv2)), name
    print(f"{name}: {milliseconds(job, gpumat):.2f}, cv2 {milliseconds(job, cv2):.2f}")
