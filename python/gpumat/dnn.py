"""The functions of cv2.dnn that make a network's input, as calls of `toTensor`."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy

from ._constants import CV_8U, CV_32F, INTER_LINEAR
from ._errors import ArgumentTypeError, ArgumentValueError
from ._native import Stream, toTensor


def blobFromImages(
    images: Any,
    scalefactor: float = 1.0,
    size: Sequence[int] | None = None,
    mean: float | Sequence[float] | None = None,
    swapRB: bool = False,
    crop: bool = False,
    ddepth: int = CV_32F,
    interpolation: int = INTER_LINEAR,
    stream: Stream | None = None,
) -> Any:
    """`(x - mean) * scalefactor` of uint8 images that are all grey or all colour, as NCHW.

    A bare `mean` is for the first channel alone. Without a size, all get that of the first.
    """
    try:
        height, width, channels = (*images[0].shape, 1)[:3]
        means = [*numpy.ravel(() if mean is None else mean), 0, 0, 0][:channels]
        std, has_size = 1 / float(scalefactor), size is not None and tuple(size) != (0, 0)
    except (AttributeError, TypeError) as error:
        raise ArgumentTypeError(f"expected images, and numbers for the rest: {error}") from error
    except (LookupError, ValueError, ZeroDivisionError) as error:
        raise ArgumentValueError(f"expected images, and a scale that is not 0: {error}") from error
    if channels not in (1, 3):
        raise ArgumentValueError(f"a blob has 1 or 3 channels, not {channels}; use toTensor")
    if ddepth == CV_8U and (std != 1 or any(means)):
        raise ArgumentValueError("a blob of CV_8U can have no scalefactor and no mean")
    source: Literal["bgr", "gray"] = "bgr" if channels == 3 else "gray"
    return toTensor(
        images,
        size if size is not None and has_size else (width, height),
        fit="blob" if crop else "stretch",
        interpolation=interpolation,
        source=source,
        order="rgb" if swapRB and channels == 3 else source,
        scale=1,
        mean=means,
        std=std,
        dtype=ddepth,
        stream=stream,
    )[0]


def blobFromImage(image: Any, *arguments: Any, **keywords: Any) -> Any:
    """The same for one image."""
    return blobFromImages([image], *arguments, **keywords)
