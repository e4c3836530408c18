"""CV-CUDA on the image rows."""

from collections.abc import Callable

import cvcuda
import numpy
import torch

from harness import Array
from image_harness import Job, Request, picture_of, serve, turn

BORDER, LINEAR = cvcuda.Border.REPLICATE, cvcuda.Interp.LINEAR
COLOURS = cvcuda.ColorConversion
ERODE, DILATE = cvcuda.MorphologyType.ERODE, cvcuda.MorphologyType.DILATE


def wrap(images: Array) -> Array:
    return cvcuda.as_tensor(images.view(-1, *images.shape[-3:]), "NHWC")


def into(function: Callable[..., object], *arguments: object, **options: object) -> Job:
    def call(source: Array, to: Array) -> None:
        function(to, source, *arguments, **options)

    return Job(call, lambda source, to: (wrap(source), wrap(to)))


def to_planes(source: Array, to: Array, manip: object) -> None:
    size = to.shape[3], to.shape[2]
    cvcuda.resize_crop_convert_reformat_into(
        to, source, size, LINEAR, (0, 0), manip=manip, scale=1 / 255
    )


def letterbox(request: Request) -> Job:
    """It cannot pad, so it writes only the picture's rows, to a tensor of those alone."""
    batch, _, width, channels = request.inputs.shape[1:]
    rgb = request.inputs.new_empty(batch, 1080, width, 3)
    pictures, colours = [], wrap(rgb)

    def prepare(source: Array, to: Array) -> tuple[object, ...]:
        pictures.append(picture_of(to).contiguous())
        return wrap(source), cvcuda.as_tensor(pictures[-1], "NCHW")

    def call(source: Array, to: Array) -> None:
        if channels == 3:
            return to_planes(source, to, cvcuda.ChannelManip.REVERSE)
        cvcuda.cvtcolor_into(colours, source, COLOURS.YUV2RGB_NV12)
        return to_planes(colours, to, cvcuda.ChannelManip.NO_OP)

    def padded(_: object) -> Array:
        picture_of(request.outputs[0]).copy_(pictures[0])
        return request.outputs[0]

    return Job(call, prepare, padded)


def crops(source: Array, to: Array) -> tuple[object, ...]:
    boxes = cvcuda.ImageBatchVarShape(64)
    for n in range(64):
        boxes.pushback(cvcuda.as_image(source[0, 9 * n : 13 * n + 96, 23 * n : 28 * n + 64]))
    return boxes, cvcuda.as_tensor(to.view(64, 3, 224, 224), "NCHW"), cvcuda.ChannelManip.REVERSE


def remap() -> Job:
    y, x = torch.meshgrid(torch.arange(2160.0), torch.arange(3840.0), indexing="ij")
    places = torch.stack([a * x + b * y + c for a, b, c in turn(is_back=True)], -1)
    maps = [wrap(places.cuda()) for _ in range(3)]

    def call(to: Array, source: Array) -> None:
        maps.append(maps.pop(0))
        cvcuda.remap_into(
            to, source, maps[0], LINEAR, map_type=cvcuda.Remap.ABSOLUTE, align_corners=True
        )

    return into(call)


def motion(request: Request) -> Job:
    """The steps of ../speed/pipeline.rs. It has no arithmetic, which PyTorch does instead."""
    a, b, smooth, change = (torch.empty_like(request.outputs[0]) for _ in range(4))
    background, grey = torch.full_like(a, 128), wrap(torch.empty_like(request.inputs[0, ..., :1]))
    first, second, smoothed = map(wrap, (a, b, smooth))

    def compare() -> None:
        change.copy_((smooth.int() - background).abs())
        a.copy_((change > 12) * 255)
        background.copy_((background * 0.875 + smooth * 0.125).round())

    compiled = torch.compile(compare, dynamic=False)

    def call(to: Array, source: Array) -> None:
        cvcuda.cvtcolor_into(grey, source, COLOURS.BGR2GRAY)
        cvcuda.resize_into(first, grey, LINEAR)
        cvcuda.median_blur_into(second, first, (3, 3))
        cvcuda.gaussian_into(smoothed, second, (5, 5), (1, 1), BORDER)
        compiled()
        cvcuda.morphology_into(second, first, ERODE, (3, 3), (-1, -1), border=BORDER)
        cvcuda.morphology_into(first, second, DILATE, (3, 3), (-1, -1), border=BORDER)
        torch.bitwise_and(change, a, out=b)
        cvcuda.averageblur_into(to, second, (5, 5), border=BORDER)
        cvcuda.min_max_loc(to, 1)

    return into(call)


def choose(request: Request) -> Job | None:
    name, *rest = request.row.split("/")
    family = name.rstrip("0123456789")
    side = int(name[len(family) :] or 0)
    window = side, side
    match family, *rest:
        case "letterbox", *_:
            return letterbox(request)
        case "crops", *_:
            return Job(to_planes, crops)
        case "resize", "antialiased", _:
            return into(cvcuda.hq_resize_into, antialias=True, interpolation=LINEAR)
        case "resize", kind, _:
            return into(cvcuda.resize_into, getattr(cvcuda.Interp, kind.upper()))
        case "warp_affine", _:
            matrix = numpy.array(turn(is_back=False), numpy.float32)
            return into(
                cvcuda.warp_affine_into, matrix, int(LINEAR), border_mode=cvcuda.Border.CONSTANT
            )
        case "remap", _:
            return remap()
        case "colour", target:
            codes = {"grey": COLOURS.RGB2GRAY, "hsv": COLOURS.RGB2HSV, "nv12": COLOURS.YUV2RGB_NV12}
            return into(cvcuda.cvtcolor_into, codes[target])
        case "gaussian", _:
            return into(cvcuda.gaussian_into, window, (side / 5, side / 5), BORDER)
        case "box", _:
            return into(cvcuda.averageblur_into, window, border=BORDER)
        case "erode", _:
            return into(cvcuda.morphology_into, ERODE, window, (-1, -1), border=BORDER)
        case "median", _:
            return into(cvcuda.median_blur_into, window)
        case "histogram", "u8":
            job = into(cvcuda.histogram_into)
            return Job(job.call, lambda source, to: (wrap(source), cvcuda.as_tensor(to, "HWC")))
        case "equalize", _:
            return into(cvcuda.histogrameq_into)
        case "motion", _:
            return motion(request)
    return None


stream = torch.cuda.Stream()
with torch.cuda.stream(stream), cvcuda.as_stream(stream):
    serve(cvcuda.__version__, choose)
