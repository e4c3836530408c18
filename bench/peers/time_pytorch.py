"""PyTorch: `eager` on every row that it has functions for, or `compiled` on the large chains."""

import sys

import torch

from harness import PLANE_ROWS, Array, Function, Operand, Workload, held, serve

PIXELS = (0, 1)


def random(operand: Operand, shape: tuple[int, ...]) -> Array:
    values = torch.empty(shape, device="cuda", dtype=getattr(torch, operand.dtype))
    if values.is_floating_point():
        return values.uniform_(*operand.bounds)
    values.view(torch.uint8).random_(0, min(operand.bounds[1], 256))
    return values.view(torch.bool) if operand.role == "mask" else values


def event() -> Array:
    recorded = torch.cuda.Event(enable_timing=True)
    recorded.record()
    return recorded


def elapsed_ms(start: Array, end: Array) -> float:
    end.synchronize()
    return float(start.elapsed_time(end))


clock = held(torch.cuda._sleep, event, elapsed_ms)


def chain(a: Array, b: Array) -> Array:
    working = a if a.dtype in (torch.float32, torch.float64) else a.float()
    return (
        (working - (b.float() if b.dtype == torch.uint16 else b))
        .abs_()
        .mul_(1.5)
        .add_(3)
        .clamp_(max=200)
    )


def rounded(values: Array, like: Array) -> Array:
    return values if like.is_floating_point() else values.round_()


def locate(values: Array, mask: Array | None = None) -> object:
    """It has no search for both ends, and none under a mask."""
    low, high = values, values
    if mask is not None:
        limits = (torch.finfo if values.is_floating_point() else torch.iinfo)(values.dtype)
        low, high = values.where(mask, limits.max), values.where(mask, limits.min)
    if values.shape[-1] == 1:
        return low.argmin(), high.argmax()
    return low.flatten(0, 1).min(0), high.flatten(0, 1).max(0)


def locate_in_planes(values: Array) -> object:
    planes = values.reshape(-1, PLANE_ROWS * values.shape[1], values.shape[2])
    return planes.min(1), planes.max(1)


def normalise(image: Array, *planes: Array, mask: Array | None = None) -> None:
    for channel, plane in enumerate(reversed(planes)):
        values = (image[..., channel : channel + 1].float() - 128) / 64
        plane.copy_(values if mask is None else values.where(mask, plane))


def stores(work: Workload) -> dict[str, Function]:
    """The element-wise operations, whose last argument is the destination."""
    three = torch.tensor(3.0)
    color = torch.tensor([10, 20, 30][: work.first.channels], device="cuda")
    color = color.to(getattr(torch, work.first.dtype))
    return {
        "min": lambda a, b, to: torch.minimum(a, b, out=to),
        "max": lambda a, b, to: torch.maximum(a, b, out=to),
        "min_scalar": lambda a, to: torch.clamp(a, max=100, out=to),
        "max_scalar": lambda a, to: torch.clamp(a, min=100, out=to),
        "copy": lambda a, to: to.copy_(a),
        "fill": lambda to: to.fill_(10) if len(color) == 1 else to.copy_(color),
        "convert": (lambda a, to: to.copy_(torch.add(three, a, alpha=0.5).round_().clamp_(0, 255)))
        if work.first.dtype == "float32"
        else lambda a, to: torch.add(three, a, alpha=0.5, out=to),
        "chain": lambda a, b, to: to.copy_(rounded(chain(a, b), to)),
    }


def unmasked(work: Workload) -> dict[str, Function]:
    def norm(order: float) -> Function:
        return lambda a: torch.linalg.vector_norm(a if a.is_floating_point() else a.float(), order)

    return stores(work) | {
        "min_assign": lambda a, to: torch.minimum(to, a, out=to),
        "copy_each": lambda a, b, first, second: (first.copy_(a), second.copy_(b)),
        "split": lambda a, *planes: [
            to.copy_(c) for to, c in zip(planes, a.split(1, 2), strict=True)
        ],
        "merge": lambda *planes: torch.cat(planes[:-1], 2, out=planes[-1]),
        "select_channels": lambda a, _: a.flip(2),
        "min_max": torch.aminmax,
        "min_max_loc": locate,
        "min_max_loc_planes": locate_in_planes,
        "sum": lambda a: a.sum(PIXELS),
        "mean_std_dev": lambda a: torch.std_mean(
            a if a.is_floating_point() else a.float(), PIXELS, correction=0
        ),
        "count_non_zero": torch.count_nonzero,
        "norm_l1": norm(1),
        "norm_l2": norm(2),
        "norm_inf": norm(torch.inf),
        "chain_min_max_loc": lambda a, b: locate(chain(a, b)),
        "chain_planes": normalise,
    }


def masked(work: Workload) -> dict[str, Function]:
    def through_temporary(store: Function) -> Function:
        def call(*operands: Array) -> None:
            *inputs, to, mask = operands
            store(*inputs, new := torch.empty_like(to))
            torch.where(mask, new, to, out=to)

        return call

    def of_selected(reduce: Function) -> Function:
        return lambda a, mask: reduce(a * mask)

    plain = unmasked(work)
    zeros_are_neutral = ["sum", "count_non_zero", "norm_l1", "norm_l2", "norm_inf"]
    calls = {op: through_temporary(store) for op, store in stores(work).items()}
    calls |= {op: of_selected(plain[op]) for op in zeros_are_neutral}
    calls["copy"] = lambda a, to, mask: torch.where(mask, a, to, out=to)
    calls["min_assign"] = lambda a, to, mask: torch.where(mask, to.minimum(a), to, out=to)
    calls["min_max_loc"] = locate
    calls["chain_min_max_loc"] = lambda a, b, mask: locate(chain(a, b), mask)
    calls["chain_planes"] = lambda *operands: normalise(*operands[:-1], mask=operands[-1])
    if work.first.channels == 1:
        calls["fill"] = lambda to, mask: to.masked_fill_(mask, 10)
    return calls


def eager(work: Workload) -> Function | None:
    return (masked if work.is_masked else unmasked)(work).get(work.op)


def compiled(work: Workload) -> Function | None:
    """Each row takes seconds to compile, so this keeps to where there is something to fuse."""
    is_plain = not work.is_masked and (work.first.channels, work.first.column) == (1, 0)
    is_due = work.op in ("chain", "chain_planes") or (work.op == "chain_min_max_loc" and is_plain)
    if not is_due or work.height < 2160:
        return None
    torch.compiler.reset()
    function: Function = torch.compile(eager(work), dynamic=False)
    return function


if __name__ == "__main__":
    serve(torch.__version__, {"eager": eager, "compiled": compiled}[sys.argv[1]], random, clock)
