"""PyTorch on the image rows where it is a usual choice. Work of several steps is compiled."""

from collections.abc import Callable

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

    def best(image: Array, products: Array) -> Array:
        def windows(values: Array) -> Array:
            sums = functional.pad(values.cumsum(1, dtype=torch.int32), (1, 0))
            sums = (sums[:, side:] - sums[:, :-side]).cumsum(0, dtype=torch.int32)
            sums = functional.pad(sums, (0, 0, 1, 0))
            return (sums[side:] - sums[:-side]).double()

        spread = windows(image.int() ** 2) - windows(image) ** 2 / side**2
        return (products[: 1 - side, : 1 - side] * spread.float().rsqrt()).argmax()

    compiled = torch.compile(best, dynamic=False)

    def call(source: Array, _: Array) -> Array:
        image, template = source[0, ..., 0], part.float()
        kernel = torch.fft.rfft2(template - template.mean(), image.shape).conj()
        return compiled(image, torch.fft.irfft2(torch.fft.rfft2(image.float()) * kernel))

    across = request.inputs.shape[3] - side + 1
    return Job(
        call, answer=lambda at: torch.tensor(divmod(torch.as_tensor(at).item(), across)[::-1])
    )


def shifts(image: Array, side: int) -> list[Array]:
    """The image moved to each place of a square window."""
    rows, columns = image.shape
    padded = functional.pad(image[None], (side // 2,) * 4, mode="replicate")[0]
    return [padded[y : y + rows, x : x + columns] for y in range(side) for x in range(side)]


def motion(source: Array, to: Array, background: Array, blend: Array) -> tuple[Array, ...]:
    """The steps of ../speed/pipeline.rs."""

    def middle(a: Array, b: Array, c: Array) -> Array:
        return a.minimum(b).maximum(a.maximum(b).minimum(c))

    def fold(function: Callable[[Array, Array], Array], values: list[Array]) -> Array:
        return values[0] if len(values) == 1 else function(values[0], fold(function, values[1:]))

    blue, green, red = source[0].unbind(-1)
    small = resized((0.114 * blue + 0.587 * green + 0.299 * red)[None, None], to.shape[:2])[0, 0]
    taps = shifts(small.round(), 3)
    rows = [taps[:3], taps[3:6], taps[6:]]
    low = fold(torch.maximum, [fold(torch.minimum, row) for row in rows])
    high = fold(torch.minimum, [fold(torch.maximum, row) for row in rows])
    clean = middle(low, middle(*[middle(*row) for row in rows]), high)
    bell = [14 / 256, 62 / 256, 104 / 256, 62 / 256, 14 / 256]
    taps = shifts(clean, 5)
    smooth = fold(torch.add, [taps[n] * (bell[n // 5] * bell[n % 5]) for n in range(25)]).round()
    change = (smooth - background).abs()
    opened = fold(torch.maximum, shifts(fold(torch.minimum, shifts((change > 12).float(), 3)), 3))
    to[..., 0] = (fold(torch.add, shifts(change * opened, 5)) / 25).round()
    blend.copy_((background * 0.875 + smooth * 0.125).round())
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
            state = [torch.full_like(request.outputs[0, ..., 0], 128) for _ in range(2)]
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
