"""The names that cv2.cuda has too, with the same arguments."""

from typing import Any

from . import _native
from ._constants import BORDER_CONSTANT, INTER_LINEAR
from ._cuda_filters import *  # noqa: F403
from ._native import (
    DeviceInfo as DeviceInfo,
    Event as Event,
    GpuMat as GpuMat,
    Stream as Stream,
    absdiff as absdiff,
    add as add,
    addWeighted as addWeighted,
    bitwise_and as bitwise_and,
    bitwise_not as bitwise_not,
    bitwise_or as bitwise_or,
    bitwise_xor as bitwise_xor,
    compare as compare,
    copyMakeBorder as copyMakeBorder,
    countNonZero as countNonZero,
    divide as divide,
    equalizeHist as equalizeHist,
    exp as exp,
    flip as flip,
    getCudaEnabledDeviceCount as getCudaEnabledDeviceCount,
    getDevice as getDevice,
    inRange as inRange,
    log as log,
    max as max,
    merge as merge,
    min as min,
    minMaxLoc as minMaxLoc,
    multiply as multiply,
    norm as norm,
    pow as pow,
    resize as resize,
    setDevice as setDevice,
    split as split,
    subtract as subtract,
    threshold as threshold,
    transpose as transpose,
)

Event_elapsedTime = Event.elapsedTime
Stream_Null = Stream.Null

EVENT_DEFAULT = Event_DEFAULT = 0
EVENT_BLOCKING_SYNC = Event_BLOCKING_SYNC = 1
EVENT_DISABLE_TIMING = Event_DISABLE_TIMING = 2
EVENT_INTERPROCESS = Event_INTERPROCESS = 4


class TemplateMatching:
    """A method of `matchTemplate`."""

    def __init__(self, method: int) -> None:
        self._method = method

    def match(
        self, image: Any, templ: Any, result: Any = None, stream: Stream | None = None
    ) -> Any:
        """The score of each place."""
        return _native.matchTemplate(image, templ, self._method, result, stream=stream)


def createTemplateMatching(
    srcType: int, method: int, user_block_size: Any = None
) -> TemplateMatching:
    """A matcher, which takes images of any type and needs no block size."""
    return TemplateMatching(method)


# The rest have other keywords than in cv2, or their stream in the place of its hint.
def cvtColor(
    src: Any, code: int, dst: Any = None, dcn: int = 0, stream: Stream | None = None
) -> Any:
    """The image in other colours."""
    return _native.cvtColor(src, code, dst, dcn, stream=stream)


def pyrDown(src: Any, dst: Any = None, stream: Stream | None = None) -> Any:
    """The image, blurred and halved."""
    return _native.pyrDown(src, dst, stream=stream)


def pyrUp(src: Any, dst: Any = None, stream: Stream | None = None) -> Any:
    """The image, doubled and blurred."""
    return _native.pyrUp(src, dst, stream=stream)


def remap(
    src: Any,
    xmap: Any,
    ymap: Any,
    interpolation: int,
    dst: Any = None,
    borderMode: int = BORDER_CONSTANT,
    borderValue: Any = 0,
    stream: Stream | None = None,
) -> Any:
    """The image's value at each place of the maps."""
    return _native.remap(src, xmap, ymap, interpolation, dst, borderMode, borderValue, 0, stream)


def warpAffine(
    src: Any,
    M: Any,
    dsize: Any,
    dst: Any = None,
    flags: int = INTER_LINEAR,
    borderMode: int = BORDER_CONSTANT,
    borderValue: Any = 0,
    stream: Stream | None = None,
) -> Any:
    """The image through a 2×3 matrix."""
    return _native.warpAffine(src, M, dsize, dst, flags, borderMode, borderValue, 0, stream)


def warpPerspective(
    src: Any,
    M: Any,
    dsize: Any,
    dst: Any = None,
    flags: int = INTER_LINEAR,
    borderMode: int = BORDER_CONSTANT,
    borderValue: Any = 0,
    stream: Stream | None = None,
) -> Any:
    """The image through a 3×3 matrix."""
    return _native.warpPerspective(src, M, dsize, dst, flags, borderMode, borderValue, 0, stream)
