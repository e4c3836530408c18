"""Fused expressions against NumPy."""

import numpy as np
import pytest

import gpumat
from gpumat import GpuMat
from support import assert_same, refused

A, B = np.random.default_rng(3).integers(0, 256, (2, 9, 40), np.uint8)
X, Y = A.astype(np.float32), B.astype(np.float32)


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b: abs(a - b) * 1.5,
        lambda a, b: 3 - a / (1 + b),
        lambda a, b: -(2 * a) + 7 / (b + 2),
        lambda a, b: (a > b) * a + (a <= 9) - (b >= a) * (a < 200) * b + (a == b) - (a != 4) * b,
    ],
)
def test_operators(formula):
    assert_same(formula(GpuMat(A).expr(), GpuMat(B).expr()).eval(), formula(X, Y))


def test_methods():
    a, b = GpuMat(A).expr(), GpuMat(B)
    for found, expected in [
        (a.sqrt().min(9).max(4), np.sqrt(X).clip(4, 9)),
        (a.absdiff(b).clamp(10, b), np.minimum(np.maximum(abs(X - Y), 10), Y)),
        ((a > 99).select(b, -1), np.where(X > 99, Y, -1)),
        (a.threshold(b, 7, gpumat.THRESH_BINARY), (X > Y) * np.float32(7)),
        ((a * 1.5).cast(np.uint8) + 0, (X * 1.5).round().clip(0, 255)),
        (Y - a, Y - X),
    ]:
        assert_same(found.eval(), expected)


def test_the_dtype_of_a_result():
    a = GpuMat(A).expr()
    assert (
        (a + A.astype(np.int32)).eval().dtype == (a.cast(np.float64) + 1).eval().dtype == np.float64
    )
    assert (a + 1).eval(gpumat.CV_16S).dtype == np.int16
    assert_same(
        (a * 2).eval(dst=GpuMat(B), mask=A > 99),
        np.where(A > 99, (X * 2).clip(0, 255), B).astype(np.uint8),
    )
    assert isinstance((gpumat.Expr(A) + 1).eval(), np.ndarray)


def test_every_reduction_takes_an_expression():
    motion, values = abs(GpuMat(A).expr() - GpuMat(B)) * 1.5, abs(X - Y) * 1.5
    y, x = np.unravel_index(values.argmax(), values.shape)
    assert gpumat.minMaxLoc(motion)[1::2] == (values.max(), (x, y))
    assert gpumat.sumElems(motion)[0] == gpumat.norm(motion, gpumat.NORM_L1) == values.sum()
    assert gpumat.countNonZero(motion > 100) == (values > 100).sum()
    assert gpumat.mean(motion, A > 9)[0] == pytest.approx(values[A > 9].mean())


def test_a_scalar_for_each_channel():
    pixels = GpuMat(1, 1, gpumat.CV_8UC3, (10, 20, 30))
    assert ((pixels.expr() - (2, 4, 6)) / [2, 4, 8]).eval().download().tolist() == [[[4, 4, 3]]]


def test_shared_parts_and_long_chains():
    squares = GpuMat(2, 2, gpumat.CV_32F, 49)
    root = total = squares.expr()
    for _ in range(100):
        root = (root + squares / root) * 0.5
    for _ in range(5000):
        total = squares + total
    assert gpumat.minMaxLoc(root)[1] == 7
    assert gpumat.minMaxLoc(total)[1] == 49 * 5001
    for _ in range(200_000):
        total = -total


def test_refusals():
    with refused(ValueError, r"\(8, 40\), but must have \(9, 40\)"):
        GpuMat(A).expr() + GpuMat(B[1:])
    with refused(TypeError, "neither true nor false"):
        bool(GpuMat(A).expr() > 1)
