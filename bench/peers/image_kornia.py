"""kornia-rs on the image rows. It works on a stream of its own, so a profiler times its kernels."""

import itertools
from collections.abc import Callable

import kornia_rs
import torch
from kornia_rs import imgproc

from harness import Array
from image_harness import Job, Request, serve, turn

CALLS = 10


def kernels_micros(call: Callable[..., object], turns: list[tuple[object, ...]]) -> float:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for arguments in itertools.islice(itertools.cycle(turns), CALLS):
            call(*arguments)
        torch.cuda.synchronize()
    on_device = (it for it in profile.events() if it.device_type == torch.autograd.DeviceType.CUDA)
    total = sum(it.device_time for it in on_device if not it.name.startswith("Mem"))
    if not total:
        raise RuntimeError("no kernel ran")
    return float(total / CALLS)


def new(function: Callable[..., object], *arguments: object, **options: object) -> Job:
    return Job(
        lambda source: function(source, *arguments, **options),
        lambda source, _: (kornia_rs.image.Image.from_dlpack(source[0]),),
        torch.from_dlpack,
    )


def letterbox(request: Request) -> Job:
    """It takes batches and NV12 only from the host. Their uploads are not counted."""
    is_nv12, side = request.starts("letterbox/nv12"), request.outputs.shape[2]
    stream, form = kornia_rs.cuda.Stream.default(), "nv12" if is_nv12 else "bgr"
    run = kornia_rs.Preprocessor(
        "letterbox", form, "bilinear", True, pad_value=114, stream=stream
    ).run
    if request.row == "letterbox/bgr/1":
        return new(run, 1920, 1080, side, side)
    frames: list[Array] = list(request.inputs[0].flatten(1).cpu().numpy())
    return Job(lambda *_: run(frames, 1920, 1080, side, side), answer=torch.from_dlpack)


def choose(request: Request) -> Job | None:
    name, *rest = request.row.split("/")
    family, size = name.rstrip("0123456789"), tuple(request.outputs.shape[1:3])
    side = int(name[len(family) :] or 0)
    match family, *rest:
        case "letterbox", *_:
            return letterbox(request)
        case "resize", ("linear" | "cubic") as kind, _:
            return new(imgproc.resize, size, f"bi{kind}", antialias=False)
        case "warp_affine", _:
            return new(imgproc.warp_affine, sum(turn(is_back=False), []), size, "bilinear")
        case "colour", "grey":
            return new(imgproc.gray_from_rgb)
        case "gaussian", "u8" | "u8x3":
            return new(imgproc.gaussian_blur, (side, side), (side / 5, side / 5))
        case "box", _:
            return new(imgproc.box_blur, (side, side))
        case "erode", _:
            return new(imgproc.erode, "box", (side, side), "replicate")
        case "median", _:
            return new(imgproc.median_blur, side)
        case "equalize", _:
            return new(imgproc.equalize_hist)
        case "components", _:
            return new(lambda source: imgproc.connected_components(source, 8)[1])
    return None


serve(kornia_rs.__version__, choose, kernels_micros)
