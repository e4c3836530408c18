"""What the Python peers share: the protocol in README.md, the operands and the timing."""

import itertools
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Array = Any
Function = Callable[..., object]
"""Takes a row's inputs, then its outputs, then its mask."""
Clock = Callable[[Callable[[], None]], float]
"""Gives the microseconds that some work takes."""

DTYPES = {"u8": "uint8", "u16": "uint16", "i16": "int16", "i32": "int32"}
DTYPES |= {"f16": "float16", "f32": "float32", "f64": "float64"}
PLANE_ROWS = 64


@dataclass(frozen=True)
class Operand:
    role: str
    dtype: str
    channels: int
    column: int
    parent_width: int
    copies: int

    @property
    def bounds(self) -> tuple[int, int]:
        """The least value of its elements, and the one past the greatest."""
        if self.role == "mask":
            return 0, 2
        return {"uint8": (0, 256), "uint16": (0, 65536)}.get(self.dtype, (-256, 256))


@dataclass(frozen=True)
class Workload:
    row: str
    op: str
    width: int
    height: int
    operands: list[Operand]

    @classmethod
    def parse(cls, request: str) -> "Workload":
        row, op, width, height, *rest = request.split()
        fields = (rest[start : start + 6] for start in range(0, len(rest), 6))
        operands = [Operand(role, DTYPES[depth], *map(int, more)) for role, depth, *more in fields]
        return cls(row, op, int(width), int(height), operands)

    @property
    def is_masked(self) -> bool:
        return self.operands[-1].role == "mask"

    @property
    def first(self) -> Operand:
        return self.operands[0]


Random = Callable[[Operand, tuple[int, ...]], Array]
"""Makes an operand's parent in this shape."""


def rotation(work: Workload, random: Random) -> list[tuple[Array, ...]]:
    """The arguments of each call in turn, as arrays of rows, columns and channels."""
    copies = []
    for operand in work.operands:
        shape = (operand.copies, work.height, operand.parent_width, operand.channels)
        copies.append(list(random(operand, shape)[:, :, operand.column :][:, :, : work.width]))
    calls = range(max(map(len, copies)))
    return [tuple(each[call % len(each)] for each in copies) for call in calls]


def held(
    spin: Callable[[int], object], event: Callable[[], Any], elapsed_ms: Callable[[Any, Any], float]
) -> Clock:
    """A clock that holds the stream for some cycles with `spin`, so that the work is queued first.

    If the host was slower than that, it holds the stream once more, for twice the host's time.
    """

    def clock(work: Callable[[], None]) -> float:
        def attempt(hold: float) -> tuple[float, float]:
            spin(int(2_000 * hold))
            start, began = event(), time.perf_counter()
            work()
            on_host = 1e6 * (time.perf_counter() - began)
            return 1e3 * elapsed_ms(start, event()), on_host

        on_device, on_host = attempt(200)
        return attempt(2 * on_host)[0] if 150 < on_host < 20_000 else on_device

    return clock


def median_micros(function: Function, arguments: list[tuple[Array, ...]], clock: Clock) -> float:
    """The median of batches of about 2 ms. Slow calls get fewer, to keep the run short."""
    turns = itertools.cycle(arguments)

    def run(count: int) -> None:
        for turn in itertools.islice(turns, count):
            function(*turn)

    def batch(count: int) -> float:
        return clock(lambda: run(count)) / count

    run(1)
    estimate = batch(1)
    if estimate > 20_000:
        return estimate
    count = min(max(int(2_000 / estimate), 1), 100)
    return statistics.median(batch(count) for _ in range(3 if estimate > 2_000 else 7))


def answer(row: str, measure: Callable[..., float | None], *arguments: object) -> None:
    """Prints what becomes of `measure`, which gives None if the library has no such function."""
    try:
        micros = measure(*arguments)
        print(f"skipped {row}" if micros is None else f"timed {row} {micros}", flush=True)
    except (RuntimeError, TypeError, ValueError) as error:
        print("refused", row, str(error).strip().splitlines()[0], flush=True)


def serve(
    version: str, choose: Callable[[Workload], Function | None], random: Random, clock: Clock
) -> None:
    """Answers every request."""

    def measure(work: Workload) -> float | None:
        function = choose(work)
        return median_micros(function, rotation(work, random), clock) if function else None

    print("version", version, flush=True)
    for work in map(Workload.parse, sys.stdin):
        answer(work.row, measure, work)
