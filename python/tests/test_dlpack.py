"""DLPack on the CPU, with NumPy and with tensors that are written out field by field."""

import ctypes as c
import gc
import weakref

import numpy as np
import pytest

import gpumat
from support import assert_same, refused

DELETER = c.CFUNCTYPE(None, c.c_void_p)
new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)


class ManagedTensor(c.Structure):
    _fields_ = [
        ("data", c.c_void_p),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("dtype", c.c_uint8 * 4),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
        ("context", c.c_void_p),
        ("deleter", DELETER),
    ]


class Producer:
    """The bytes 0 to 19, from a library that knows only the first version of the protocol."""

    def __init__(self, shape, strides=None, offset=0, dtype=(1, 8, 1, 0), device=(1, 0)):
        def sides(values):
            return values and (c.c_int64 * len(values))(*values)

        self.bytes, self.device, self.deletions = np.arange(20, dtype=np.uint8), device, []
        self.tensor = ManagedTensor(
            self.bytes.ctypes.data,
            device,
            len(shape),
            dtype,
            sides(shape),
            sides(strides),
            offset,
            None,
            DELETER(self.deletions.append),
        )

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None):
        return new_capsule(c.addressof(self.tensor), b"dltensor", None)


def test_an_offset_and_strides_are_followed_and_the_tensor_is_freed_once():
    producer = Producer((3, 3), (5, 1), offset=5)
    matrix = gpumat.from_dlpack(producer)
    assert matrix.download()[::2, ::2].tolist() == [[5, 7], [15, 17]]
    assert not producer.deletions
    del matrix
    assert len(producer.deletions) == 1


@pytest.mark.parametrize("strides", [None, (0, 1), (1, 1)])
def test_strides_that_mean_nothing(strides):
    assert gpumat.add(Producer((1, 3), strides), 1).tolist() == [[1, 2, 3]]


def test_reversed_strides_are_copied_or_refused():
    producer = Producer((2, 3), (5, -1), offset=2)
    assert gpumat.add(producer, 0).tolist() == [[2, 1, 0], [7, 6, 5]]
    with refused(ValueError, "reversed"):
        gpumat.from_dlpack(producer)


def test_what_cannot_be_taken_is_named():
    with refused(TypeError, r"bfloat16 .* astype\(numpy.float32\)"):
        gpumat.from_dlpack(producer := Producer((2,), dtype=(4, 16, 1, 0)))
    assert len(producer.deletions) == 1
    with refused(TypeError, "device type 8"):
        gpumat.from_dlpack(Producer((2,), device=(8, 0)))


def test_memory_is_shared_in_both_directions():
    array = np.zeros((4, 6), np.float32)
    matrix = gpumat.from_dlpack(array[1:, ::2])
    matrix.setTo(3)
    back = np.from_dlpack(matrix)
    assert array.sum() == 27 and back.strides == (24, 8) and np.shares_memory(back, array)
    assert not np.shares_memory(np.from_dlpack(matrix, copy=True), array)


def test_a_read_only_array_stays_so():
    matrix = gpumat.from_dlpack(np.frombuffer(b"abc", np.uint8))
    assert not np.from_dlpack(matrix).flags.writeable
    with refused(ValueError, "read-only"):
        matrix[1:].setTo(0)


def test_each_capsule_keeps_the_memory_until_it_is_done_with():
    array = np.arange(6, dtype=np.uint8)
    matrix, owner = gpumat.from_dlpack(array), weakref.ref(array)
    unused, consumer = matrix.__dlpack__(), np.from_dlpack(matrix)
    del array, matrix, unused
    assert owner() is not None and consumer.tolist() == [0, 1, 2, 3, 4, 5]
    del consumer
    gc.collect()
    assert owner() is None


def test_a_capsule_is_taken_once():
    capsule = np.ones(3, np.uint8).__dlpack__()
    assert gpumat.from_dlpack(capsule).shape == (3,)
    with refused(TypeError, "already been consumed"):
        gpumat.from_dlpack(capsule)


def test_round_trips_build_no_chain():
    matrix = gpumat.from_dlpack(np.ones(3, np.uint8))
    for _ in range(1000):
        array = np.from_dlpack(matrix)
        matrix, previous = gpumat.from_dlpack(array), weakref.ref(array)
    del array
    assert previous() is None


def test_the_host_can_ask_for_a_copy_from_any_device():
    values = np.arange(6, dtype=np.int16)
    assert_same(np.from_dlpack(gpumat.GpuMat(values), device="cpu"), values)
