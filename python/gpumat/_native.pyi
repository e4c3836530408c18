"""A function gives NumPy arrays if all its arrays are on the host, and else GpuMats.

With `dst`, it writes that in place and returns it. `mask` is uint8 or bool, and selects pixels.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, NoReturn, TypeAlias, final, overload

import numpy
from numpy.typing import ArrayLike, DTypeLike, NDArray

__all__ = [
    "DeviceInfo",
    "Event",
    "Expr",
    "GaussianBlur",
    "GpuMat",
    "LUT",
    "Laplacian",
    "Scharr",
    "Sobel",
    "Stream",
    "__version__",
    "_stop_releasing",
    "absdiff",
    "adaptiveThreshold",
    "add",
    "addWeighted",
    "bestMatch",
    "bestMatches",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "bitwise_xor",
    "blur",
    "boxFilter",
    "boxesToSource",
    "calcHist",
    "compare",
    "connectedComponents",
    "connectedComponentsWithStats",
    "convertScaleAbs",
    "copyMakeBorder",
    "copyTo",
    "countNonZero",
    "cvtColor",
    "cvtColorTwoPlane",
    "dilate",
    "divide",
    "equalizeHist",
    "erode",
    "exp",
    "filter2D",
    "findNonZero",
    "flip",
    "from_dlpack",
    "getAffineTransform",
    "getCudaEnabledDeviceCount",
    "getDevice",
    "getPerspectiveTransform",
    "getRotationMatrix2D",
    "getStructuringElement",
    "gradientMagnitude",
    "inRange",
    "integral",
    "integral2",
    "invertAffineTransform",
    "log",
    "matchTemplate",
    "max",
    "mean",
    "meanStdDev",
    "medianBlur",
    "merge",
    "min",
    "minMaxLoc",
    "minMaxLocPlanes",
    "morphologyEx",
    "multiply",
    "norm",
    "normalize",
    "pow",
    "pyrDown",
    "pyrUp",
    "reduce",
    "reduceArgMax",
    "reduceArgMin",
    "remap",
    "resize",
    "rotate",
    "sepFilter2D",
    "setDevice",
    "spatialGradient",
    "split",
    "subtract",
    "sumElems",
    "threshold",
    "toTensor",
    "transpose",
    "trim",
    "warpAffine",
    "warpPerspective",
    "zerosPageLocked",
]

__version__: str

# A GpuMat, a NumPy array, or anything with __dlpack__ or __cuda_array_interface__.
_Array: TypeAlias = Any
_Scalar: TypeAlias = float | Sequence[float]
_Operand: TypeAlias = _Array | _Scalar
_Values: TypeAlias = _Array | Expr
_Term: TypeAlias = _Values | _Scalar
_Type: TypeAlias = int | DTypeLike | None
_Pair: TypeAlias = tuple[int, int]
_Size: TypeAlias = Sequence[int]
_Standard: TypeAlias = Literal["bt601", "bt709"]
_BoxFormat: TypeAlias = Literal["xywh", "xyxy"]
_Device: TypeAlias = int | Literal["cpu"]

def add(
    src1: _Operand,
    src2: _Operand,
    dst: _Array | None = None,
    mask: _Array | None = None,
    dtype: _Type = ...,
    stream: Stream | None = ...,
) -> Any:
    """The saturated sum. A bare number is added to every channel."""

def subtract(
    src1: _Operand,
    src2: _Operand,
    dst: _Array | None = None,
    mask: _Array | None = None,
    dtype: _Type = ...,
    stream: Stream | None = ...,
) -> Any:
    """The saturated difference `src1 - src2`."""

def multiply(
    src1: _Operand,
    src2: _Operand,
    dst: _Array | None = None,
    scale: float = ...,
    dtype: _Type = ...,
    stream: Stream | None = ...,
) -> Any:
    """`src1 * src2 * scale`, rounded and saturated."""

def divide(
    src1: _Operand = None,
    src2: _Operand = None,
    dst: _Array | None = None,
    scale: float = ...,
    dtype: _Type = ...,
    stream: Stream | None = ...,
) -> Any:
    """`src1 * scale / src2`. Integers divided by 0 give 0."""

def absdiff(
    src1: _Operand, src2: _Operand, dst: _Array | None = None, stream: Stream | None = ...
) -> Any:
    """The absolute difference."""

def addWeighted(
    src1: _Operand,
    alpha: float,
    src2: _Operand,
    beta: float,
    gamma: float,
    dst: _Array | None = None,
    dtype: _Type = ...,
    stream: Stream | None = ...,
) -> Any:
    """`src1 * alpha + src2 * beta + gamma`, rounded and saturated."""

def convertScaleAbs(
    src: _Array,
    dst: _Array | None = None,
    alpha: float = ...,
    beta: float = ...,
    stream: Stream | None = ...,
) -> Any:
    """`abs(src * alpha + beta)` as uint8."""

def min(
    src1: _Operand, src2: _Operand, dst: _Array | None = None, stream: Stream | None = ...
) -> Any:
    """The lesser of each pair of elements. A bare number `n` is `(n, 0, 0, 0)`, as in cv2."""

def max(
    src1: _Operand, src2: _Operand, dst: _Array | None = None, stream: Stream | None = ...
) -> Any:
    """The greater of each pair of elements. A bare number `n` is `(n, 0, 0, 0)`, as in cv2."""

def compare(
    src1: _Operand,
    src2: _Operand,
    cmpop: int,
    dst: _Array | None = None,
    stream: Stream | None = ...,
) -> Any:
    """255 where the comparison, such as `CMP_GT`, holds, and 0 elsewhere."""

def threshold(
    src: _Array,
    thresh: float,
    maxval: float,
    type: int,
    dst: _Array | None = None,
    stream: Stream | None = ...,
) -> tuple[float, Any]:
    """The level that was used, which is floored on integers or is Otsu's, and the result."""

def exp(src: _Array, dst: _Array | None = None, stream: Stream | None = ...) -> Any:
    """e to the power of each element."""

def log(src: _Array, dst: _Array | None = None, stream: Stream | None = ...) -> Any:
    """The natural logarithm of each element."""

def pow(src: _Array, power: float, dst: _Array | None = None, stream: Stream | None = ...) -> Any:
    """Each element to that power."""

def bitwise_and(
    src1: _Operand,
    src2: _Operand,
    dst: _Array | None = None,
    mask: _Array | None = None,
    stream: Stream | None = ...,
) -> Any:
    """`src1 & src2`. A bare number `n` is `(n, 0, 0, 0)`, as in cv2."""

def bitwise_or(
    src1: _Operand,
    src2: _Operand,
    dst: _Array | None = None,
    mask: _Array | None = None,
    stream: Stream | None = ...,
) -> Any:
    """`src1 | src2`. A bare number `n` is `(n, 0, 0, 0)`, as in cv2."""

def bitwise_xor(
    src1: _Operand,
    src2: _Operand,
    dst: _Array | None = None,
    mask: _Array | None = None,
    stream: Stream | None = ...,
) -> Any:
    """`src1 ^ src2`. A bare number `n` is `(n, 0, 0, 0)`, as in cv2."""

def bitwise_not(
    src: _Array, dst: _Array | None = None, mask: _Array | None = None, stream: Stream | None = ...
) -> Any:
    """`~src`."""

def inRange(
    src: _Array,
    lowerb: _Operand,
    upperb: _Operand,
    dst: _Array | None = None,
    stream: Stream | None = ...,
) -> Any:
    """255 where every channel is within both bounds, and 0 elsewhere."""

def matchTemplate(
    image: _Array,
    templ: _Array,
    method: int,
    result: _Array | None = None,
    mask: _Array | None = None,
    stream: Stream | None = ...,
) -> Any:
    """The score of each place of the template. A mask of float32 has weights."""

def bestMatch(
    image: _Array,
    templ: _Array,
    method: int,
    mask: _Array | None = None,
    stream: Stream | None = ...,
) -> tuple[float, tuple[int, int]] | None:
    """The best score and its place, with no map stored. It is `None` if all scores are NaN."""

def bestMatches(
    image: _Array,
    templ: _Array,
    method: int,
    count: int,
    distance: float,
    mask: _Array | None = None,
    stream: Stream | None = ...,
) -> list[tuple[float, tuple[int, int]]]:
    """Up to `count` of those, each at least `distance` from the better ones."""

def calcHist(
    images: Sequence[_Array],
    channels: Sequence[int],
    mask: _Array | None,
    histSize: Sequence[int],
    ranges: ArrayLike,
    hist: _Array | None = None,
    accumulate: bool = ...,
    stream: Stream | None = ...,
) -> Any:
    """The counts of one channel in equal bins, as float32."""

def equalizeHist(src: _Array, dst: _Array | None = None, stream: Stream | None = ...) -> Any:
    """Bytes with the histogram of each channel made flat."""

def LUT(src: _Array, lut: _Array, dst: _Array | None = None, stream: Stream | None = ...) -> Any:
    """The entry of each uint8 or uint16. For grey bytes, a table of N×3 is a palette."""

def normalize(
    src: _Array,
    dst: _Array | None,
    alpha: float = ...,
    beta: float = ...,
    norm_type: int = ...,
    dtype: _Type = ...,
    mask: _Array | None = None,
    stream: Stream | None = ...,
) -> Any:
    """The array with a norm of `alpha`, or with `NORM_MINMAX` stretched from `alpha` to `beta`."""

def integral(
    src: _Array, sum: _Array | None = None, sdepth: _Type = ..., stream: Stream | None = ...
) -> Any:
    """The sums above and to the left: int32 where that holds those of bytes, and else float64."""

def integral2(
    src: _Array,
    sum: _Array | None = None,
    sqsum: _Array | None = None,
    sdepth: _Type = ...,
    sqdepth: _Type = ...,
    stream: Stream | None = ...,
) -> tuple[Any, Any]:
    """The same, and those of the squares."""

def reduce(
    src: _Array,
    dim: int,
    rtype: int,
    dst: _Array | None = None,
    dtype: _Type = ...,
    stream: Stream | None = ...,
) -> Any:
    """The sum, mean, maximum or minimum along any axis, which keeps a length of 1."""

def reduceArgMin(
    src: _Array,
    axis: int,
    dst: _Array | None = None,
    lastIndex: bool = ...,
    stream: Stream | None = ...,
    *,
    dtype: _Type = ...,
) -> Any:
    """The index of the first least along any axis, as int32 or in `dtype`."""

def reduceArgMax(
    src: _Array,
    axis: int,
    dst: _Array | None = None,
    lastIndex: bool = ...,
    stream: Stream | None = ...,
    *,
    dtype: _Type = ...,
) -> Any:
    """The index of the first greatest along any axis, as int32 or in `dtype`."""

def minMaxLocPlanes(
    src: _Array, stream: Stream | None = ...
) -> list[tuple[float, float, tuple[int, int], tuple[int, int]]]:
    """`minMaxLoc` of each plane of the last two axes, in one launch."""

def connectedComponents(
    image: _Array,
    labels: _Array | None = None,
    connectivity: int = ...,
    ltype: _Type = ...,
    stream: Stream | None = ...,
) -> tuple[int, Any]:
    """The count of labels, and the labels. They follow the raster order of their first pixels."""

def connectedComponentsWithStats(
    image: _Array,
    labels: _Array | None = None,
    stats: _Array | None = None,
    centroids: _Array | None = None,
    connectivity: int = ...,
    ltype: _Type = ...,
    stream: Stream | None = ...,
) -> tuple[int, Any, Any, Any]:
    """The same, then each label's box and area, and its centroid."""

def findNonZero(src: _Array, idx: _Array | None = None, stream: Stream | None = ...) -> Any:
    """The x and y of each pixel that is not 0, in raster order, or `None` if there is none."""

def copyTo(
    src: _Array, mask: _Array | None, dst: _Array | None = None, stream: Stream | None = ...
) -> Any:
    """Copies what the mask selects. The rest keeps its value, and is 0 in a new array."""

def split(
    m: _Array, mv: Sequence[_Array] | None = None, stream: Stream | None = ...
) -> tuple[Any, ...]:
    """An array for each channel."""

def merge(mv: Sequence[_Array], dst: _Array | None = None, stream: Stream | None = ...) -> Any:
    """One image with the channels of all, in order."""

def resize(
    src: _Array,
    dsize: _Size | None,
    dst: _Array | None = None,
    fx: float = ...,
    fy: float = ...,
    interpolation: int = ...,
    stream: Stream | None = ...,
    *,
    antialias: bool = ...,
) -> Any:
    """The image at (width, height), or else by factors. `antialias` gives Pillow's filters."""

def warpAffine(
    src: _Array,
    M: ArrayLike,
    dsize: _Size | None,
    dst: _Array | None = None,
    flags: int = ...,
    borderMode: int = ...,
    borderValue: _Scalar | None = None,
    hint: int = ...,
    stream: Stream | None = ...,
) -> Any:
    """The image through a 2×3 matrix. A bare `borderValue` is for the first channel alone."""

def warpPerspective(
    src: _Array,
    M: ArrayLike,
    dsize: _Size | None,
    dst: _Array | None = None,
    flags: int = ...,
    borderMode: int = ...,
    borderValue: _Scalar | None = None,
    hint: int = ...,
    stream: Stream | None = ...,
) -> Any:
    """The same through a 3×3 matrix."""

def remap(
    src: _Array,
    map1: _Array,
    map2: _Array | None,
    interpolation: int,
    dst: _Array | None = None,
    borderMode: int = ...,
    borderValue: _Scalar | None = None,
    hint: int = ...,
    stream: Stream | None = ...,
) -> Any:
    """The image's value at each place of two float32 maps, or of one with two channels."""

def getRotationMatrix2D(center: ArrayLike, angle: float, scale: float) -> NDArray[numpy.float64]:
    """The 2×3 matrix of an anticlockwise turn, in degrees, that also scales."""

def getAffineTransform(src: ArrayLike, dst: ArrayLike) -> NDArray[numpy.float64]:
    """The 2×3 matrix that takes three points to three others."""

def getPerspectiveTransform(
    src: ArrayLike, dst: ArrayLike, solveMethod: int = ...
) -> NDArray[numpy.float64]:
    """The 3×3 matrix that takes four points to four others."""

def invertAffineTransform(M: ArrayLike, iM: _Array | None = None) -> Any:
    """The 2×3 matrix that undoes `M`, which must not be singular."""

def flip(src: _Array, flipCode: int, dst: _Array | None = None, stream: Stream | None = ...) -> Any:
    """Its mirror image: top for bottom with 0, left for right with 1, and both with -1."""

def rotate(
    src: _Array, rotateCode: int, dst: _Array | None = None, stream: Stream | None = ...
) -> Any:
    """The image after one, two or three quarter turns."""

def transpose(src: _Array, dst: _Array | None = None, stream: Stream | None = ...) -> Any:
    """Its columns as rows."""

def copyMakeBorder(
    src: _Array,
    top: int,
    bottom: int,
    left: int,
    right: int,
    borderType: int,
    dst: _Array | None = None,
    value: _Scalar | None = None,
    stream: Stream | None = ...,
) -> Any:
    """The image within a border. A bare `value` is for the first channel alone."""

def GaussianBlur(
    src: _Array,
    ksize: _Size | None,
    sigmaX: float,
    dst: _Array | None = None,
    sigmaY: float = ...,
    borderType: int = ...,
    hint: int = ...,
    stream: Stream | None = ...,
) -> Any:
    """The image through a Gaussian. A size of 0 follows from its sigma, or the reverse."""

def blur(
    src: _Array,
    ksize: _Size,
    dst: _Array | None = None,
    anchor: _Size | None = ...,
    borderType: int = ...,
    stream: Stream | None = ...,
) -> Any:
    """The mean of each box."""

def boxFilter(
    src: _Array,
    ddepth: _Type,
    ksize: _Size,
    dst: _Array | None = None,
    anchor: _Size | None = ...,
    normalize: bool = ...,
    borderType: int = ...,
    stream: Stream | None = ...,
    *,
    borderValue: _Scalar | None = None,
) -> Any:
    """The mean of each box, or else its sum."""

def medianBlur(
    src: _Array, ksize: int, dst: _Array | None = None, stream: Stream | None = ...
) -> Any:
    """The median of each square. Past 5, the image must be uint8."""

def filter2D(
    src: _Array,
    ddepth: _Type,
    kernel: ArrayLike,
    dst: _Array | None = None,
    anchor: _Size | None = ...,
    delta: float = ...,
    borderType: int = ...,
    stream: Stream | None = ...,
    *,
    borderValue: _Scalar | None = None,
) -> Any:
    """The weighted sum of each window. The kernel is not mirrored."""

def sepFilter2D(
    src: _Array,
    ddepth: _Type,
    kernelX: ArrayLike,
    kernelY: ArrayLike,
    dst: _Array | None = None,
    anchor: _Size | None = ...,
    delta: float = ...,
    borderType: int = ...,
    stream: Stream | None = ...,
) -> Any:
    """The image through one line of weights across, and then one down."""

def Sobel(
    src: _Array,
    ddepth: _Type,
    dx: int,
    dy: int,
    dst: _Array | None = None,
    ksize: int = ...,
    scale: float = ...,
    delta: float = ...,
    borderType: int = ...,
    stream: Stream | None = ...,
) -> Any:
    """The derivative of the orders `dx` and `dy`."""

def Scharr(
    src: _Array,
    ddepth: _Type,
    dx: int,
    dy: int,
    dst: _Array | None = None,
    scale: float = ...,
    delta: float = ...,
    borderType: int = ...,
    stream: Stream | None = ...,
) -> Any:
    """One first derivative, by Scharr's weights."""

def Laplacian(
    src: _Array,
    ddepth: _Type,
    dst: _Array | None = None,
    ksize: int = ...,
    scale: float = ...,
    delta: float = ...,
    borderType: int = ...,
    stream: Stream | None = ...,
    *,
    borderValue: _Scalar | None = None,
) -> Any:
    """The sum of both second derivatives."""

def spatialGradient(
    src: _Array,
    dx: _Array | None = None,
    dy: _Array | None = None,
    ksize: int = ...,
    borderType: int = ...,
    stream: Stream | None = ...,
    *,
    ddepth: _Type = ...,
) -> tuple[Any, Any]:
    """Both first derivatives from one pass: by default int16 for uint8, and else float32."""

def gradientMagnitude(
    src: _Array,
    ddepth: _Type,
    dst: _Array | None = None,
    ksize: int = ...,
    scale: float = ...,
    delta: float = ...,
    borderType: int = ...,
    stream: Stream | None = ...,
) -> Any:
    """The length of both first derivatives, which are not stored."""

def pyrDown(
    src: _Array,
    dst: _Array | None = None,
    dstsize: _Size | None = None,
    borderType: int = ...,
    stream: Stream | None = ...,
) -> Any:
    """The image, blurred and halved."""

def pyrUp(
    src: _Array,
    dst: _Array | None = None,
    dstsize: _Size | None = None,
    borderType: int = ...,
    stream: Stream | None = ...,
) -> Any:
    """The image, doubled and blurred."""

def adaptiveThreshold(
    src: _Array,
    maxValue: float,
    adaptiveMethod: int,
    thresholdType: int,
    blockSize: int,
    C: float,
    dst: _Array | None = None,
    stream: Stream | None = ...,
) -> Any:
    """Each pixel against the mean of those around it, less `C`."""

def erode(
    src: _Array,
    kernel: ArrayLike | None,
    dst: _Array | None = None,
    anchor: _Size | None = ...,
    iterations: int = ...,
    borderType: int = ...,
    borderValue: _Scalar | None = None,
    stream: Stream | None = ...,
) -> Any:
    """The least pixel under the kernel, which is 3×3 if it is None."""

def dilate(
    src: _Array,
    kernel: ArrayLike | None,
    dst: _Array | None = None,
    anchor: _Size | None = ...,
    iterations: int = ...,
    borderType: int = ...,
    borderValue: _Scalar | None = None,
    stream: Stream | None = ...,
) -> Any:
    """The greatest pixel under the kernel, which is 3×3 if it is None."""

def morphologyEx(
    src: _Array,
    op: int,
    kernel: ArrayLike | None,
    dst: _Array | None = None,
    anchor: _Size | None = ...,
    iterations: int = ...,
    borderType: int = ...,
    borderValue: _Scalar | None = None,
    stream: Stream | None = ...,
) -> Any:
    """An opening, a closing, or another of the MORPH operations."""

def getStructuringElement(
    shape: int, ksize: _Size, anchor: _Size | None = ...
) -> NDArray[numpy.uint8]:
    """A rectangle, a cross, an ellipse or a diamond of ones."""

def cvtColor(
    src: _Array,
    code: int,
    dst: _Array | None = None,
    dstCn: int = ...,
    hint: int = ...,
    stream: Stream | None = ...,
    *,
    standard: _Standard = ...,
    full_range: bool = ...,
) -> Any:
    """The image in other colours. YUV is BT.601 in video range by default."""

def cvtColorTwoPlane(
    src1: _Array,
    src2: _Array,
    code: int,
    dst: _Array | None = None,
    hint: int = ...,
    stream: Stream | None = ...,
    *,
    standard: _Standard = ...,
    full_range: bool = ...,
) -> Any:
    """The same for NV12 or NV21, whose luma and chroma are apart."""

def toTensor(
    images: _Array | Sequence[_Array],
    size: _Size,
    *,
    fit: Literal["stretch", "letterbox", "crop", "blob"] = ...,
    shorter: int | None = None,
    boxes: _Array | None = None,
    box_format: _BoxFormat = ...,
    interpolation: int = ...,
    antialias: bool = ...,
    source: str | Sequence[str] | None = None,
    standard: _Standard = ...,
    full_range: bool = ...,
    order: Literal["rgb", "bgr", "gray", "grey"] = ...,
    scale: float | None = None,
    mean: _Scalar | None = None,
    std: _Scalar | None = None,
    pad: _Scalar | None = None,
    dtype: _Type = ...,
    layout: Literal["nchw", "nhwc"] = ...,
    dst: _Array | None = None,
    stream: Stream | None = ...,
) -> tuple[Any, Any]:
    """One batch of uint8 frames, or of boxes in them, as `(x * scale - mean) / std`, in one launch.

    `images` is an image, a list of them, or an array with one along each index of its first axis.
    In a list, a tuple is the planes of one frame. `size` is (width, height).

    `source` is "bgr", "rgb", "bgra", "rgba", "gray", "nv12", "nv21", "i420", "yuyv" or "uyvy", or
    a list with one for each image. `boxes` is N×4, or N×5 with the image's index first.

    The defaults stretch BGR linearly into float32 planes of RGB, with `mean=0`, `std=1` and
    `pad=114`. `scale` is 1/255, or 1 for uint8. With "crop", `shorter` is the length that the
    shorter side gets first.

    It gives the tensor, and N×4 placements: (scale x, scale y, left, top), such that a source's x
    lands at `x * scale_x + left`. Those are NumPy's, unless the boxes are on the device.
    """

def boxesToSource(
    boxes: _Array,
    placements: _Array,
    *,
    box_format: _BoxFormat = ...,
    dst: _Array | None = None,
    stream: Stream | None = ...,
) -> Any:
    """Boxes in a tensor's images as boxes in its frames, in float32 and with no wait.

    Both have a last axis of 4. The placements share the boxes out evenly and in order.
    """

def minMaxLoc(
    src: _Values, mask: _Array | None = None, stream: Stream | None = ...
) -> tuple[float, float, _Pair, _Pair]:
    """The least and the greatest value of one channel, and the first (x, y) of each."""

def sumElems(src: _Values, stream: Stream | None = ...) -> tuple[float, float, float, float]:
    """The sum of each of up to four channels."""

def mean(
    src: _Values, mask: _Array | None = None, stream: Stream | None = ...
) -> tuple[float, float, float, float]:
    """The mean of each of up to four channels."""

def meanStdDev(
    src: _Values,
    mean: _Array | None = None,
    stddev: _Array | None = None,
    mask: _Array | None = None,
    stream: Stream | None = ...,
) -> tuple[NDArray[numpy.float64], NDArray[numpy.float64]]:
    """The mean and the standard deviation, each as a column with a row for each channel."""

@overload
def norm(
    src1: _Values, normType: int = ..., mask: _Array | None = None, stream: Stream | None = ...
) -> float:
    """The norm of all channels together, by default `NORM_L2`."""

@overload
def norm(
    src1: _Values,
    src2: _Values,
    normType: int = ...,
    mask: _Array | None = None,
    stream: Stream | None = ...,
) -> float:
    """The norm of the difference. `NORM_RELATIVE` divides it by the norm of `src2`."""

def countNonZero(src: _Values, stream: Stream | None = ...) -> int:
    """How many elements of one channel are not 0."""

def from_dlpack(x: _Array, /) -> GpuMat:
    """A GpuMat that shares the memory of `x`, on the device of `x`."""

def zerosPageLocked(shape: int | Sequence[int], dtype: _Type = ...) -> NDArray[Any]:
    """A NumPy array, uint8 by default, whose transfers on a stream do not wait."""

def getCudaEnabledDeviceCount() -> int:
    """The number of GPUs, which is 0 without a driver."""

def getDevice() -> _Device:
    """The number of the current GPU, or "cpu"."""

def setDevice(device: int | str) -> None:
    """Chooses the device of this thread. The main thread also chooses for those that have not."""

def trim() -> None:
    """Waits for the current device's work, and gives its unused memory back."""

def _stop_releasing() -> None:
    """The package calls this when the interpreter exits."""

@final
class GpuMat:
    """An array on a device. Brackets give views, and a pickle goes through the host."""

    @overload
    def __new__(cls) -> GpuMat:
        """An empty matrix, which `upload` or a use as `dst` allocates."""

    @overload
    def __new__(cls, arr: _Array) -> GpuMat:
        """Uploads a host array, or shares a device array's memory."""

    @overload
    def __new__(cls, rows: int, cols: int, type: _Type, s: _Scalar = ...) -> GpuMat:
        """Zeros, or pixels of the colour `s`."""

    @overload
    def __new__(cls, size: _Pair, type: _Type, s: _Scalar = ...) -> GpuMat:
        """The same, of a width and a height."""

    @overload
    def __new__(cls, m: GpuMat, roi: tuple[int, int, int, int]) -> GpuMat:
        """A view of the rectangle (x, y, width, height)."""

    @overload
    def __new__(cls, m: GpuMat, rowRange: _Pair, colRange: _Pair) -> GpuMat:
        """A view of these half-open ranges."""

    @staticmethod
    def from_dlpack(x: _Array, /) -> GpuMat:
        """As `gpumat.from_dlpack`."""

    @overload
    def create(self, rows: int, cols: int, type: _Type) -> None:
        """Becomes zeros of this size and type, unless it has those already."""

    @overload
    def create(self, size: _Pair, type: _Type) -> None:
        """The same, of a width and a height."""

    def release(self) -> None:
        """Becomes empty. Its views keep their pixels."""

    def swap(self, mat: GpuMat) -> None:
        """Exchanges arrays with `mat`."""

    def upload(self, arr: _Array, stream: Stream | None = ...) -> None:
        """Copies `arr`, into its own memory if that has the same shape and dtype."""

    @overload
    def download(self, dst: _Array | None = None) -> NDArray[Any]:
        """Its pixels as a NumPy array."""

    @overload
    def download(self, stream: Stream | None, dst: _Array | None = None) -> NDArray[Any]:
        """The same on a stream, which must then be awaited if `dst` is page-locked."""

    def clone(self) -> GpuMat:
        """A packed copy."""

    @overload
    def copyTo(self, dst: _Array | None = None) -> Any:
        """Copies its pixels."""

    @overload
    def copyTo(self, mask: _Array, dst: _Array) -> Any:
        """Copies the pixels that `mask` selects. A stream in place of `mask` copies all."""

    @overload
    def copyTo(
        self, mask: _Array = None, stream: Stream | None = None, dst: _Array | None = None
    ) -> Any:
        """The same on a stream."""

    def setTo(self, s: _Scalar, mask: _Array | None = None, stream: Stream | None = None) -> GpuMat:
        """Fills it, and returns it. A bare number `n` is the colour `(n, 0, 0, 0)`."""

    @overload
    def convertTo(
        self,
        rtype: _Type,
        dst: _Array | None = None,
        alpha: float = 1,
        beta: float = 0,
        stream: Stream | None = None,
    ) -> Any:
        """`self * alpha + beta` in the depth of `rtype`, rounded and saturated."""

    @overload
    def convertTo(self, rtype: _Type, stream: Stream, dst: _Array | None = None) -> Any:
        """The plain conversion on a stream."""

    @overload
    def convertTo(
        self, rtype: _Type, alpha: float, beta: float, stream: Stream, dst: _Array | None = None
    ) -> Any:
        """The scaled conversion on a stream."""

    def assignTo(self, m: GpuMat, type: _Type = ...) -> None:
        """Makes `m` share its memory or, given a type, hold a conversion."""

    def expr(self) -> Expr:
        """Its values, as the start of an expression."""

    def __getitem__(self, key: Any, /) -> GpuMat:
        """A view by integers, slices with positive steps, `...` and `None`."""

    def row(self, y: int) -> GpuMat:
        """A view of one row."""

    def col(self, x: int) -> GpuMat:
        """A view of one column."""

    def rowRange(self, startrow: int | _Pair, endrow: int | None = None) -> GpuMat:
        """A view of a half-open range of rows."""

    def colRange(self, startcol: int | _Pair, endcol: int | None = None) -> GpuMat:
        """A view of a half-open range of columns."""

    @overload
    def reshape(self, cn: int, rows: int = 0) -> GpuMat:
        """A view with these channels and rows, where 0 keeps a count."""

    @overload
    def reshape(self, shape: Sequence[int]) -> GpuMat:
        """A view of any shape, in which one side may be -1."""

    def adjustROI(self, dtop: int, dbottom: int, dleft: int, dright: int) -> GpuMat:
        """Moves its borders outwards, as far as its parent's, and returns it."""

    def locateROI(self) -> tuple[_Pair, _Pair]:
        """Its parent's (width, height), and the (x, y) at which it starts there."""

    @property
    def shape(self) -> tuple[int, ...]:
        """As in NumPy. A third axis of up to 128 is the channels."""

    @property
    def strides(self) -> tuple[int, ...]:
        """Bytes from one index to the next, along each axis."""

    @property
    def dtype(self) -> numpy.dtype[Any]:
        """The type of each element."""

    @property
    def device(self) -> str | None:
        """Such as "cuda:0" or "cpu", unless it is empty."""

    @property
    def step(self) -> int:
        """Bytes from one row to the next."""

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Shares its memory. Only a matrix on a GPU has this."""

    def step1(self) -> int:
        """Elements from one row to the next."""

    def size(self) -> _Pair:
        """Its width and height."""

    def type(self) -> int:
        """Such as `CV_8UC3`."""

    def depth(self) -> int:
        """Such as `CV_8U`."""

    def channels(self) -> int:
        """The number of channels."""

    def elemSize(self) -> int:
        """The bytes of a pixel."""

    def elemSize1(self) -> int:
        """The bytes of one channel of a pixel."""

    def empty(self) -> bool:
        """Whether it has no pixels."""

    def isContinuous(self) -> bool:
        """Whether there are no gaps between its elements."""

    def cudaPtr(self) -> int:
        """The address of its first element."""

    def __dlpack_device__(self) -> _Pair:
        """DLPack's type and number of its device."""

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: _Pair | None = None,
        dl_device: _Pair | None = None,
        copy: bool | None = None,
    ) -> object:
        """A capsule that shares its memory, which `stream` is made to wait for."""

    def __array__(self, *_args: object, **_kwargs: object) -> NoReturn:
        """Refuses, so that no transfer is hidden. Call `download`."""

@final
class Expr:
    """Arithmetic that is stored or reduced in one launch. A comparison gives 1 or 0."""

    __array_ufunc__: None

    def __new__(cls, array: _Values) -> Expr:
        """The values of any array."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of its arrays."""

    def eval(
        self,
        dtype: _Type = ...,
        dst: _Array | None = None,
        mask: _Array | None = None,
        stream: Stream | None = ...,
    ) -> Any:
        """Stores it, by default in the dtype of `dst` or else in the one that it works in."""

    @staticmethod
    def x(shape: Sequence[int]) -> Expr:
        """The column of each pixel in an image of `shape`."""

    @staticmethod
    def y(shape: Sequence[int]) -> Expr:
        """The row of each pixel."""

    def floor(self) -> Expr:
        """The greatest whole number that is no greater."""

    def round(self) -> Expr:
        """The nearest whole number, with ties to even."""

    def exp(self) -> Expr:
        """e to this power."""

    def log(self) -> Expr:
        """The natural logarithm."""

    def atan2(self, other: _Term) -> Expr:
        """The angle of the point whose y is this and whose x is `other`."""

    def sqrt(self) -> Expr:
        """The square root."""

    def min(self, other: _Term) -> Expr:
        """The lesser value."""

    def max(self, other: _Term) -> Expr:
        """The greater value."""

    def absdiff(self, other: _Term) -> Expr:
        """The absolute difference."""

    def clamp(self, low: _Term, high: _Term) -> Expr:
        """Limits it on both sides. NaN stays NaN."""

    def select(self, then: _Term, otherwise: _Term) -> Expr:
        """`then` where it is not 0, and `otherwise` where it is."""

    def threshold(self, thresh: _Term, maxval: float, type: int) -> Expr:
        """As `gpumat.threshold`, but the level is never floored."""

    def cast(self, dtype: _Type) -> Expr:
        """The nearest value of `dtype`."""

    def __add__(self, other: _Term, /) -> Expr: ...
    def __radd__(self, other: _Term, /) -> Expr: ...
    def __and__(self, other: _Term, /) -> Expr: ...
    def __rand__(self, other: _Term, /) -> Expr: ...
    def __or__(self, other: _Term, /) -> Expr: ...
    def __ror__(self, other: _Term, /) -> Expr: ...
    def __pow__(self, other: _Term, mod: None = None, /) -> Expr: ...
    def __rpow__(self, other: _Term, mod: None = None, /) -> Expr: ...
    def __invert__(self) -> Expr: ...
    def __sub__(self, other: _Term, /) -> Expr: ...
    def __rsub__(self, other: _Term, /) -> Expr: ...
    def __mul__(self, other: _Term, /) -> Expr: ...
    def __rmul__(self, other: _Term, /) -> Expr: ...
    def __truediv__(self, other: _Term, /) -> Expr: ...
    def __rtruediv__(self, other: _Term, /) -> Expr: ...
    def __lt__(self, other: _Term, /) -> Expr: ...
    def __le__(self, other: _Term, /) -> Expr: ...
    def __gt__(self, other: _Term, /) -> Expr: ...
    def __ge__(self, other: _Term, /) -> Expr: ...
    def __eq__(self, other: _Term, /) -> Expr: ...  # type: ignore[override]
    def __ne__(self, other: _Term, /) -> Expr: ...  # type: ignore[override]
    def __neg__(self) -> Expr: ...
    def __abs__(self) -> Expr: ...
    def __bool__(self) -> NoReturn: ...

@final
class Stream:
    """A queue of work on one device. Matrices order themselves across streams."""

    def __new__(cls, handle: object = None) -> Stream:
        """A new stream on the current device, or another library's by its object or handle."""

    @staticmethod
    def Null() -> Stream:
        """The stream of calls that name none."""

    def queryIfComplete(self) -> bool:
        """Whether all its work has finished."""

    def waitForCompletion(self) -> None:
        """Waits for all its work."""

    def waitEvent(self, event: Event) -> None:
        """Holds its later work back until the event's has finished."""

    def batch(self) -> AbstractContextManager[None]:
        """Sends the kernels that this stream is given inside a `with` to the GPU together."""

    def cudaPtr(self) -> int:
        """Its CUDA handle, or 0."""

    def __cuda_stream__(self) -> _Pair:
        """The version of this protocol, and its handle."""

@final
class Event:
    """A point in a stream's work, to wait for and to time."""

    def __new__(cls, flags: int = ...) -> Event:
        """An event on the current device, with flags such as `cuda.EVENT_DISABLE_TIMING`."""

    def record(self, stream: Stream | None = ...) -> None:
        """Makes it stand for all that the stream has been given."""

    def queryIfComplete(self) -> bool:
        """Whether its work has finished."""

    def waitForCompletion(self) -> None:
        """Waits for its work."""

    @staticmethod
    def elapsedTime(start: Event, end: Event) -> float:
        """Waits for both, and gives the milliseconds between them."""

@final
class DeviceInfo:
    """What a device is and can do. The methods with no docstring are those of cv2, for a GPU."""

    def __new__(cls, device_id: int | str | None = None) -> DeviceInfo:
        """Describes that device, or the current one."""

    def deviceID(self) -> _Device:
        """Its number, or "cpu"."""

    def name(self) -> str:
        """The product's name, or the CPU's thread count."""

    def isCompatible(self) -> bool:
        """Whether the kernels run on it."""

    def totalMemory(self) -> int | None:
        """Its bytes of memory. For the CPU, only Linux tells."""

    def totalGlobalMem(self) -> int | None:
        """The same."""

    def freeMemory(self) -> int | None:
        """The bytes that no process or cache holds."""

    def queryMemory(self) -> tuple[int | None, int | None]:
        """The total and the free bytes."""

    def computeMode(self) -> int: ...
    def majorVersion(self) -> int: ...
    def minorVersion(self) -> int: ...
    def multiProcessorCount(self) -> int: ...
    def clockRate(self) -> int: ...
    def memoryClockRate(self) -> int: ...
    def memoryBusWidth(self) -> int: ...
    def l2CacheSize(self) -> int: ...
    def totalConstMem(self) -> int: ...
    def sharedMemPerBlock(self) -> int: ...
    def regsPerBlock(self) -> int: ...
    def warpSize(self) -> int: ...
    def maxThreadsPerBlock(self) -> int: ...
    def maxThreadsPerMultiProcessor(self) -> int: ...
    def maxThreadsDim(self) -> tuple[int, int, int]: ...
    def maxGridSize(self) -> tuple[int, int, int]: ...
    def memPitch(self) -> int: ...
    def asyncEngineCount(self) -> int: ...
    def concurrentKernels(self) -> bool: ...
    def kernelExecTimeoutEnabled(self) -> bool: ...
    def integrated(self) -> bool: ...
    def canMapHostMemory(self) -> bool: ...
    def unifiedAddressing(self) -> bool: ...
    def ECCEnabled(self) -> bool: ...
    def tccDriver(self) -> bool: ...
    def pciDomainID(self) -> int: ...
    def pciBusID(self) -> int: ...
    def pciDeviceID(self) -> int: ...
    def textureAlignment(self) -> int: ...
    def texturePitchAlignment(self) -> int: ...
    def maxTexture1D(self) -> int: ...
    def maxTexture1DMipmap(self) -> int: ...
    def maxTexture1DLinear(self) -> int: ...
    def maxTexture1DLayered(self) -> tuple[int, int]: ...
    def maxTexture2D(self) -> tuple[int, int]: ...
    def maxTexture2DMipmap(self) -> tuple[int, int]: ...
    def maxTexture2DLinear(self) -> tuple[int, int, int]: ...
    def maxTexture2DGather(self) -> tuple[int, int]: ...
    def maxTexture2DLayered(self) -> tuple[int, int, int]: ...
    def maxTexture3D(self) -> tuple[int, int, int]: ...
    def maxTextureCubemap(self) -> int: ...
    def maxTextureCubemapLayered(self) -> tuple[int, int]: ...
    def surfaceAlignment(self) -> int: ...
    def maxSurface1D(self) -> int: ...
    def maxSurface1DLayered(self) -> tuple[int, int]: ...
    def maxSurface2D(self) -> tuple[int, int]: ...
    def maxSurface2DLayered(self) -> tuple[int, int, int]: ...
    def maxSurface3D(self) -> tuple[int, int, int]: ...
    def maxSurfaceCubemap(self) -> int: ...
    def maxSurfaceCubemapLayered(self) -> tuple[int, int]: ...
