"""PyTorch on the image rows where it is a usual choice. Work of several steps is compiled."""

import torch
from torch.nn import functional

from harness import Array
from image_harness import PART_X, PART_Y, Job, Request, picture_of, serve


def resized(planes: Array, size: tuple[int, ...]) -> Array:
    return functional.interpolate(planes.float(), size, mode="bilinear")


def letterbox(source: Array, to: Array) -> None:
    """It writes only the picture's rows, and converts NV12 once that is small."""
    planes, size = source.permute(0, 3, 1, 2), to.shape[2:]
    if planes.shape[1] == 3:
        to.copy_(resized(planes, size).flip(1) / 255)
        return
    luma = (resized(planes[:, :, :1080], size) - 16).clamp(min=0) * 1.164
    chroma = source[:, 1080:].view(-1, 540, 960, 2).permute(0, 3, 1, 2)
    u, v = (resized(chroma, size) - 128).split(1, 1)
    rgb = torch.cat([luma + 1.596 * v, luma - 0.391 * u - 0.813 * v, luma + 2.018 * u], 1)
    to.copy_(rgb.clamp(0, 255) / 255)


def match(request: Request) -> Job:
    """By Fourier transforms, with the windows' own sums from integrals."""
    side = request.number
    part = request.inputs[0, 0, PART_Y : PART_Y + side, PART_X : PART_X + side, 0].clone()

    # PyTorch's compiler fails on these running sums, so they stay outside it.
    def windows(values: Array) -> Array:
        sums = functional.pad(values.cumsum(1, dtype=torch.int32), (1, 0))
        sums = (sums[:, side:] - sums[:, :-side]).cumsum(0, dtype=torch.int32)
        sums = functional.pad(sums, (0, 0, 1, 0))
        return sums[side:] - sums[:-side]

    def best(sums: Array, squares: Array, products: Array) -> Array:
        spread = squares.double() - sums.double() ** 2 / side**2
        return (products[: 1 - side, : 1 - side] * spread.float().rsqrt()).argmax()

    compiled = torch.compile(best, dynamic=False)

    def call(source: Array, _: Array) -> Array:
        image, template = source[0, ..., 0], part.float()
        kernel = torch.fft.rfft2(template - template.mean(), image.shape).conj()
        products = torch.fft.irfft2(torch.fft.rfft2(image.float()) * kernel)
        return compiled(windows(image), windows(image.int() ** 2), products)

    across = request.inputs.shape[3] - side + 1
    return Job(
        call, answer=lambda at: torch.tensor(divmod(torch.as_tensor(at).item(), across)[::-1])
    )


def middle(a: Array, b: Array, c: Array) -> Array:
    return a.minimum(b).maximum(a.maximum(b).minimum(c))


def padded(image: Array, margin: int) -> Array:
    return functional.pad(image, (margin,) * 4, mode="replicate")


def median(image: Array) -> Array:
    """Each column of three is sorted once."""
    rows = padded(image, 1)
    a, b, c = rows[..., :-2, :], rows[..., 1:-1, :], rows[..., 2:, :]
    ranks = a.minimum(b).minimum(c), middle(a, b, c), a.maximum(b).maximum(c)
    low, mid, high = ((rank[..., :-2], rank[..., 1:-1], rank[..., 2:]) for rank in ranks)
    return middle(
        low[0].maximum(low[1]).maximum(low[2]),
        middle(*mid),
        high[0].minimum(high[1]).minimum(high[2]),
    )


def motion(source: Array, to: Array, background: Array, bell: Array) -> tuple[Array, ...]:
    """The steps of ../speed/pipeline.rs."""
    blue, green, red = source[None].unbind(-1)
    small = resized(0.114 * blue + 0.587 * green + 0.299 * red, to.shape[:2]).round()
    smooth = functional.conv2d(padded(median(small), 2), bell).round()
    change = (smooth - background).abs()
    cores = -functional.max_pool2d(-(change > 12).float(), 3, 1, 1)
    kept = change * functional.max_pool2d(cores, 3, 1, 1)
    to.copy_(functional.avg_pool2d(padded(kept, 2), 5, 1).round().view_as(to))
    background.copy_((background * 0.875 + smooth * 0.125).round())
    return (*to.flatten().min(0), *to.flatten().max(0))


def choose(request: Request) -> Job | None:
    torch.compiler.reset()
    match request.row.split("/")[0]:
        case "letterbox":
            return Job(
                torch.compile(letterbox, dynamic=False), lambda source, to: (source, picture_of(to))
            )
        case "match":
            return match(request)
        case "motion":
            bell = torch.tensor([14, 62, 104, 62, 14], device="cuda") / 256
            background = torch.full_like(request.outputs[:1, None, ..., 0], 128)
            state = background, bell.outer(bell)[None, None]
            return Job(
                torch.compile(motion, dynamic=False), lambda source, to: (source, to, *state)
            )
        case "column_min":
            return Job(lambda source, to: torch.amin(source[0], 0, True, out=to))
        case "row_min":
            return Job(lambda source, to: torch.amin(source[0], 1, True, out=to))
        case "argmax":
            return Job(lambda source, _: source.view(21, -1).argmax(0), answer=torch.as_tensor)
    return None


serve(torch.__version__, choose)
