"""cv2.cuda's filter objects. Each only remembers the arguments of one of the module's functions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy
from numpy.typing import ArrayLike

from . import _native
from ._constants import BORDER_DEFAULT, CV_32F, FILTER_SCHARR, MORPH_DILATE, MORPH_ERODE, MORPH_RECT
from ._errors import ArgumentValueError

__all__ = [
    "Filter",
    "createBoxFilter",
    "createBoxMaxFilter",
    "createBoxMinFilter",
    "createColumnSumFilter",
    "createDerivFilter",
    "createGaussianFilter",
    "createLaplacianFilter",
    "createLinearFilter",
    "createMedianFilter",
    "createMorphologyFilter",
    "createRowSumFilter",
    "createScharrFilter",
    "createSeparableLinearFilter",
    "createSobelFilter",
]

_Pair = Sequence[int]
_MIDDLE = (-1, -1)


class Filter:
    """A filter with its arguments. It takes an image of any type, whatever `srcType` was."""

    def __init__(self, function: Callable[..., Any], **arguments: Any) -> None:
        self._function = partial(function, **arguments)

    def apply(self, src: Any, dst: Any = None, stream: _native.Stream | None = None) -> Any:
        """The filtered image."""
        return self._function(src=src, dst=dst, stream=stream)


def _one_border(row_mode: int, column_mode: int) -> int:
    if column_mode not in (-1, row_mode):
        raise ArgumentValueError("rowBorderMode and columnBorderMode must be the same")
    return row_mode


def createBoxFilter(
    srcType: int,
    dstType: int,
    ksize: _Pair,
    anchor: _Pair = _MIDDLE,
    borderMode: int = BORDER_DEFAULT,
    borderVal: Any = 0,
) -> Filter:
    """`boxFilter`."""
    return Filter(
        _native.boxFilter,
        ddepth=dstType,
        ksize=ksize,
        anchor=anchor,
        borderType=borderMode,
        borderValue=borderVal,
    )


def createRowSumFilter(
    srcType: int,
    dstType: int,
    ksize: int,
    anchor: int = -1,
    borderMode: int = BORDER_DEFAULT,
    borderVal: Any = 0,
) -> Filter:
    """The sums of a box that is one row."""
    box = createBoxFilter(srcType, dstType, (ksize, 1), (anchor, 0), borderMode, borderVal)
    return Filter(box._function, normalize=False)


def createColumnSumFilter(
    srcType: int,
    dstType: int,
    ksize: int,
    anchor: int = -1,
    borderMode: int = BORDER_DEFAULT,
    borderVal: Any = 0,
) -> Filter:
    """The sums of a box that is one column."""
    box = createBoxFilter(srcType, dstType, (1, ksize), (0, anchor), borderMode, borderVal)
    return Filter(box._function, normalize=False)


def createLinearFilter(
    srcType: int,
    dstType: int,
    kernel: ArrayLike,
    anchor: _Pair = _MIDDLE,
    borderMode: int = BORDER_DEFAULT,
    borderVal: Any = 0,
) -> Filter:
    """`filter2D`."""
    return Filter(
        _native.filter2D,
        ddepth=dstType,
        kernel=numpy.array(kernel),
        anchor=anchor,
        borderType=borderMode,
        borderValue=borderVal,
    )


def createLaplacianFilter(
    srcType: int,
    dstType: int,
    ksize: int = 1,
    scale: float = 1,
    borderMode: int = BORDER_DEFAULT,
    borderVal: Any = 0,
) -> Filter:
    """`Laplacian`."""
    return Filter(
        _native.Laplacian,
        ddepth=dstType,
        ksize=ksize,
        scale=scale,
        borderType=borderMode,
        borderValue=borderVal,
    )


def createSeparableLinearFilter(
    srcType: int,
    dstType: int,
    rowKernel: ArrayLike,
    columnKernel: ArrayLike,
    anchor: _Pair = _MIDDLE,
    rowBorderMode: int = BORDER_DEFAULT,
    columnBorderMode: int = -1,
) -> Filter:
    """`sepFilter2D`."""
    return Filter(
        _native.sepFilter2D,
        ddepth=dstType,
        kernelX=numpy.array(rowKernel),
        kernelY=numpy.array(columnKernel),
        anchor=anchor,
        borderType=_one_border(rowBorderMode, columnBorderMode),
    )


def createSobelFilter(
    srcType: int,
    dstType: int,
    dx: int,
    dy: int,
    ksize: int = 3,
    scale: float = 1,
    rowBorderMode: int = BORDER_DEFAULT,
    columnBorderMode: int = -1,
) -> Filter:
    """`Sobel`."""
    border = _one_border(rowBorderMode, columnBorderMode)
    return Filter(
        _native.Sobel, ddepth=dstType, dx=dx, dy=dy, ksize=ksize, scale=scale, borderType=border
    )


def createScharrFilter(
    srcType: int,
    dstType: int,
    dx: int,
    dy: int,
    scale: float = 1,
    rowBorderMode: int = BORDER_DEFAULT,
    columnBorderMode: int = -1,
) -> Filter:
    """`Scharr`."""
    return createSobelFilter(
        srcType, dstType, dx, dy, FILTER_SCHARR, scale, rowBorderMode, columnBorderMode
    )


def createDerivFilter(
    srcType: int,
    dstType: int,
    dx: int,
    dy: int,
    ksize: int,
    normalize: bool = False,
    scale: float = 1,
    rowBorderMode: int = BORDER_DEFAULT,
    columnBorderMode: int = -1,
) -> Filter:
    """`Sobel`. If it is to `normalize`, a slope of 1 gives 1."""
    if normalize:
        halvings = [(max(ksize, 3) if order else ksize) - order - 1 for order in (dx, dy)]
        scale /= 2 ** sum(halvings) if ksize > 0 else 32
    return createSobelFilter(
        srcType, dstType, dx, dy, ksize, scale, rowBorderMode, columnBorderMode
    )


def createGaussianFilter(
    srcType: int,
    dstType: int,
    ksize: _Pair,
    sigma1: float,
    sigma2: float = 0,
    rowBorderMode: int = BORDER_DEFAULT,
    columnBorderMode: int = -1,
) -> Filter:
    """`GaussianBlur`. Between two types, it goes through float32."""
    border = _one_border(rowBorderMode, columnBorderMode)
    blur = Filter(
        _native.GaussianBlur, ksize=ksize, sigmaX=sigma1, sigmaY=sigma2, borderType=border
    )

    def through_floats(src: Any, dst: Any, stream: _native.Stream | None) -> Any:
        floats = blur.apply(_native.boxFilter(src, CV_32F, (1, 1), stream=stream), stream=stream)
        return _native.boxFilter(floats, dstType, (1, 1), dst, stream=stream)

    return blur if dstType in (-1, srcType) else Filter(through_floats)


def createMedianFilter(srcType: int, windowSize: int, partition: int = 128) -> Filter:
    """`medianBlur`, which needs no `partition`."""
    return Filter(_native.medianBlur, ksize=windowSize)


def createMorphologyFilter(
    op: int, srcType: int, kernel: ArrayLike | None, anchor: _Pair = _MIDDLE, iterations: int = 1
) -> Filter:
    """`morphologyEx`."""
    shape = None if kernel is None else numpy.array(kernel)
    return Filter(_native.morphologyEx, op=op, kernel=shape, anchor=anchor, iterations=iterations)


def createBoxMinFilter(
    srcType: int,
    ksize: _Pair,
    anchor: _Pair = _MIDDLE,
    borderMode: int = BORDER_DEFAULT,
    borderVal: Any = 0,
) -> Filter:
    """`erode` by a rectangle."""
    erode = createMorphologyFilter(
        MORPH_ERODE, srcType, _native.getStructuringElement(MORPH_RECT, ksize), anchor
    )
    return Filter(erode._function, borderType=borderMode, borderValue=borderVal)


def createBoxMaxFilter(
    srcType: int,
    ksize: _Pair,
    anchor: _Pair = _MIDDLE,
    borderMode: int = BORDER_DEFAULT,
    borderVal: Any = 0,
) -> Filter:
    """`dilate` by a rectangle."""
    return Filter(
        createBoxMinFilter(srcType, ksize, anchor, borderMode, borderVal)._function, op=MORPH_DILATE
    )
