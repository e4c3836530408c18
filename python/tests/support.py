"""Random arrays in the layouts that people have, and comparisons."""

import contextlib
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import strategies as st

import gpumat

ROOT = Path(__file__).parents[2]
DTYPES = ["uint8", "int8", "uint16", "int16", "int32", "float32", "float64"]


def in_a_larger_array(array):
    margins = [(1, 2), (3, 1), (0, 0)][: array.ndim]
    return np.pad(array, margins)[1:-2, 3:-1]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


# Each gives the same values in another layout.
HOST_LAYOUTS = {
    "packed": np.copy,
    "view": in_a_larger_array,
    "strided": lambda array: array.repeat(2, axis=1)[:, ::2],
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "fortran": np.asfortranarray,
    "read-only": read_only,
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "misaligned": misaligned,
}
DEVICE_LAYOUTS = {
    "GpuMat": gpumat.GpuMat,
    "GpuMat view": lambda array: gpumat.GpuMat(
        np.pad(array, [(1, 2), (3, 1), (0, 0)][: array.ndim])
    )[1:-2, 3:-1],
    "GpuMat strided": lambda array: gpumat.GpuMat(array.repeat(2, axis=1))[:, ::2],
}
LAYOUTS = HOST_LAYOUTS | DEVICE_LAYOUTS


@dataclass
class Case:
    """Makes random images of one shape and dtype."""

    shape: tuple
    dtype: str
    layouts: list
    seed: int

    def __post_init__(self):
        self.random = np.random.default_rng(self.seed)

    def image(self, dtype=None):
        dtype = np.dtype(dtype or self.dtype)
        if dtype.kind == "f":
            values = self.random.normal(0, 200, self.shape)
        else:
            # cv2 computes 32-bit products in floats.
            low, high = max(np.iinfo(dtype).min, -40_000), min(np.iinfo(dtype).max, 65_535)
            values = self.random.integers(low, high, self.shape, endpoint=True)
        small = self.random.integers(0, 4, self.shape)
        return np.where(self.random.random(self.shape) < 0.3, small, values).astype(dtype)

    def mask(self):
        return self.random.choice(np.array([0, 1, 200], np.uint8), self.shape[:2])

    def laid_out(self, *values):
        """The values, with each array in one of the case's layouts."""
        layouts = iter(self.layouts)
        return [
            LAYOUTS[next(layouts)](value) if isinstance(value, np.ndarray) else value
            for value in values
        ]


def cases(channels=(1, 2, 3, 4), dtypes=DTYPES):
    # cv2 takes smaller arrays for scalars.
    shapes = st.builds(
        lambda rows, cols, count: (rows, cols) if count == 1 else (rows, cols, count),
        st.integers(2, 9),
        st.integers(5, 70),
        st.sampled_from(channels),
    )
    layouts = st.lists(st.sampled_from(list(LAYOUTS)), min_size=6, max_size=6)
    return st.builds(Case, shapes, st.sampled_from(dtypes), layouts, st.integers(0, 2**32))


def both(name, case, *arguments, **keywords):
    """The result of gpumat, on arrays in the case's layouts, and that of cv2."""
    values = case.laid_out(*arguments, *keywords.values())
    ours = getattr(gpumat, name)(
        *values[: len(arguments)], **dict(zip(keywords, values[len(arguments) :], strict=True))
    )
    if isinstance(ours, np.ndarray | gpumat.GpuMat):
        has_gpu_mat = any(isinstance(value, gpumat.GpuMat) for value in values)
        assert isinstance(ours, gpumat.GpuMat) == has_gpu_mat
    return ours, getattr(cv2, name)(*arguments, **keywords)


def host(array):
    return array.download() if isinstance(array, gpumat.GpuMat) else array


def assert_same(found, expected, within=0, absolute=1e-3):
    """`within` is the difference that integers may have. It lets floats differ by rounding."""
    found, expected = host(found), np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    if within and expected.dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=absolute)
    else:
        np.testing.assert_allclose(found.astype(float), expected.astype(float), rtol=0, atol=within)


@contextlib.contextmanager
def refused(kind, message):
    with pytest.raises(gpumat.error, match=message) as caught:
        yield
    assert isinstance(caught.value, kind)


def run_apart(program, **variables):
    """What a fresh interpreter prints, which must end well."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()
