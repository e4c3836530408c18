"""What gpumat asks of other array libraries. It never imports one but NumPy."""

import sys
from typing import Any

import numpy


def current_streams(device: int) -> list[tuple[int, object]]:
    """The handle and the object of each loaded library's current stream on that GPU."""
    streams: list[tuple[int, object]] = []
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and torch.cuda.is_initialized():
        stream = torch.cuda.current_stream(device)
        streams.append((stream.cuda_stream, stream))
    if cupy is not None:
        stream = cupy.cuda.get_current_stream(device)
        streams.append((stream.ptr, stream))
    # Whichever has left its default stream is the one at work.
    return sorted(streams, key=lambda stream: stream[0] == 0)


def handle_of(stream: Any) -> object:
    """The CUDA handle of another library's stream, which may be that already."""
    if hasattr(stream, "__cuda_stream__"):
        return stream.__cuda_stream__()[1]
    return getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))


def capsule_of(array: Any, stream: int | None) -> object:
    """A DLPack capsule, versioned if the array knows how, that `stream` is made to wait for."""
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return array.__dlpack__(stream=stream)


def packed(array: Any) -> object:
    """A copy in row-major order and native bytes, on the array's own device."""
    if isinstance(array, numpy.ndarray):
        return numpy.array(array, array.dtype.newbyteorder("="), order="C")
    if hasattr(array, "contiguous"):
        return array.contiguous()
    if hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] == 1:
        return packed(numpy.from_dlpack(array))
    return array.copy(order="C")


def numbers(values: Any) -> object:
    """A copy in float64 of nested sequences, or of an array on the host."""
    return numpy.asarray(values).astype(numpy.float64, order="C", casting="same_kind")


class _HostMemory:
    """Shows NumPy a packed GpuMat on the CPU. Through DLPack, older versions could not write it."""

    def __init__(self, matrix: Any) -> None:
        self._matrix = matrix
        self.__array_interface__ = {
            "version": 3,
            "shape": matrix.shape,
            "typestr": matrix.dtype.str,
            "data": (matrix.cudaPtr(), False),
        }


def writable_view(matrix: Any) -> object:
    """A NumPy array over a packed GpuMat on the CPU, which nobody else has."""
    return numpy.asarray(_HostMemory(matrix))
