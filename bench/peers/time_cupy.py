"""CuPy's array functions."""

import cupy

from harness import PLANE_ROWS, Array, Function, Operand, Workload, held, serve

SCATTER = cupy.ElementwiseKernel(
    "uint64 seed, float32 low, float32 span",
    "T value",
    """unsigned long long bits = (i + seed) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    value = T(low + span * (bits >> 40) / (1 << 24));""",
)


def random(operand: Operand, shape: tuple[int, ...]) -> Array:
    values, (low, high) = cupy.empty(shape, operand.dtype), operand.bounds
    SCATTER(values.data.ptr, low, high - low, values)
    return values.view(bool) if operand.role == "mask" else values


def event() -> Array:
    recorded = cupy.cuda.Event()
    recorded.record()
    return recorded


def elapsed_ms(start: Array, end: Array) -> float:
    end.synchronize()
    return float(cupy.cuda.get_elapsed_time(start, end))


SPIN = cupy.RawKernel(
    """extern "C" __global__ void spin(long long cycles) {
        for (long long start = clock64(); clock64() - start < cycles;) continue;
    }""",
    "spin",
)
clock = held(lambda cycles: SPIN((1,), (1,), (cupy.int64(cycles),)), event, elapsed_ms)


def locate_in_planes(values: Array) -> object:
    planes = values.reshape(-1, PLANE_ROWS * values.shape[1])
    return planes.argmin(1), planes.argmax(1)


UNMASKED: dict[str, Function] = {
    "min": cupy.minimum,
    "max": cupy.maximum,
    "min_assign": lambda a, to: cupy.minimum(to, a, to),
    "min_scalar": lambda a, to: cupy.minimum(a, 100, to),
    "max_scalar": lambda a, to: cupy.maximum(a, 100, to),
    "copy": lambda a, to: cupy.copyto(to, a),
    "copy_each": lambda a, b, first, second: (cupy.copyto(first, a), cupy.copyto(second, b)),
    "merge": lambda *planes: cupy.concatenate(planes[:-1], 2, out=planes[-1]),
    "select_channels": lambda a, to: cupy.copyto(to, a[..., ::-1]),
}
# Its reductions are fast only on contiguous memory, through CUB. Others take up to seconds.
WHOLE_ONE_CHANNEL: dict[str, Function] = {
    "fill": lambda to: to.fill(10),
    "min_max": lambda a: (a.min(), a.max()),
    "min_max_loc": lambda a: (a.argmin(), a.argmax()),
    "min_max_loc_planes": locate_in_planes,
    "sum": cupy.sum,
}
MASKED: dict[str, Function] = {
    "copy": lambda a, to, mask: cupy.copyto(to, a, where=mask),
}


def choose(work: Workload) -> Function | None:
    if work.is_masked:
        return MASKED.get(work.op)
    is_plain = (work.first.channels, work.first.column) == (1, 0)
    return (UNMASKED | WHOLE_ONE_CHANNEL if is_plain else UNMASKED).get(work.op)


if __name__ == "__main__":
    serve(cupy.__version__, choose, random, clock)
