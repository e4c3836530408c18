"""What the Python peers of the image rows share. They hold their operands as PyTorch's tensors."""

import math
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass

import torch

from harness import DTYPES, Array, answer, median_micros
from time_pytorch import clock

PART_X, PART_Y = 1301, 707
"""Where the `match` rows cut their template."""
PADDING = 114 / 255


@dataclass(frozen=True)
class Request:
    row: str
    inputs: Array
    """Copies of a batch of images, which have rows, columns and channels."""
    outputs: Array
    """Copies of one matrix. A tensor has all its rows below each other."""

    def starts(self, *names: str) -> bool:
        return self.row.startswith(names)

    @property
    def number(self) -> int:
        """The first in the row's name, such as the side of a window."""
        return int(re.findall(r"\d+", self.row)[0])


@dataclass(frozen=True)
class Job:
    call: Callable[..., object]
    """Takes what `prepare` makes of one batch of inputs and one output."""
    prepare: Callable[[Array, Array], tuple[object, ...]] = lambda source, to: (source, to)
    answer: Callable[[object], Array] | None = None
    """Gives the call's result as a tensor, if it is not in the output."""


def turn(*, is_back: bool) -> list[list[float]]:
    """From the source's pixels to the output's in the rows `warp_affine` and `remap`, or back."""
    angle, scale = math.radians(-10 if is_back else 10), 1 / 1.1 if is_back else 1.1
    c, s = scale * math.cos(angle), scale * math.sin(angle)
    return [[c, s, (1 - c) * 1920 - s * 1080], [-s, c, s * 1920 + (1 - c) * 1080]]


def picture_of(tensor: Array) -> Array:
    """Pads a letterbox's planes once, and gives the part that each call must write."""
    side = tensor.shape[1]
    top = (side - side * 9 // 16) // 2
    return tensor.fill_(PADDING).view(-1, 3, side, side)[:, :, top : side - top]


def operand(height: str, width: str, channels: str, depth: str, batch: str, copies: str) -> Array:
    shape = (int(copies) // int(batch), int(batch), int(height), int(width), int(channels))
    return torch.zeros(shape, dtype=getattr(torch, DTYPES[depth]), device="cuda")


def load(inputs: Array, path: str) -> None:
    pixels = torch.from_file(path, size=inputs[0, 0].numel(), dtype=inputs.dtype)
    inputs.copy_(pixels.cuda().view(inputs.shape[2:]))
    torch.cuda.synchronize()


def held_micros(call: Callable[..., object], turns: list[tuple[object, ...]]) -> float:
    return median_micros(call, turns, clock)


def serve(
    version: str,
    choose: Callable[[Request], Job | None],
    time: Callable[[Callable[..., object], list[tuple[object, ...]]], float] = held_micros,
) -> None:
    """Answers every request."""

    def run(row: str, timed: str, checked: str, step: str, *sides: str) -> float | None:
        request = Request(row, operand(*sides[:6]), operand(*sides[6:])[:, 0])
        inputs, outputs = request.inputs, request.outputs
        load(inputs, checked)
        if not (job := choose(request)):
            return None
        calls = range(min(max(len(inputs), len(outputs)), 64))
        turns = [job.prepare(inputs[n % len(inputs)], outputs[n % len(outputs)]) for n in calls]
        torch.cuda.synchronize()
        result = job.call(*turns[0])
        torch.cuda.synchronize()
        values = job.answer(result) if job.answer else outputs[0]
        print("result", row, *values.flatten()[:: int(step)].tolist())
        load(inputs, timed)
        return time(job.call, turns)

    print("version", version, flush=True)
    for words in map(str.split, sys.stdin):
        answer(words[0], run, *words)
