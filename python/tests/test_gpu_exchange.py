"""Sharing memory and streams with PyTorch and CuPy.

A slow kernel holds a stream up, so that a missing wait shows as old pixels, and a wait on the host
as a stream that has finished.
"""

import gc
import resource
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

import gpumat
from gpumat import GpuMat
from support import ROOT, assert_same, refused, run_apart

pytestmark = pytest.mark.gpu
SHAPE = (500, 600)
CYCLES = 400_000_000


def with_torch():
    torch = pytest.importorskip("torch")
    return SimpleNamespace(
        full=lambda value: torch.full(SHAPE, value, dtype=torch.float32, device="cuda"),
        fill=lambda array, value: array.fill_(value),
        copy=torch.clone,
        address=torch.Tensor.data_ptr,
        from_dlpack=torch.from_dlpack,
        from_interface=lambda matrix: torch.as_tensor(matrix, device="cuda"),
        stream=torch.cuda.Stream,
        on=torch.cuda.stream,
        delay=lambda: torch.cuda._sleep(CYCLES),
        synchronize=torch.cuda.synchronize,
    )


def with_cupy():
    cupy = pytest.importorskip("cupy")
    source = f"long long start = clock64(); while (clock64() - start < {CYCLES});"
    spin = cupy.RawKernel(f'extern "C" __global__ void spin() {{ {source} }}', "spin")
    return SimpleNamespace(
        full=lambda value: cupy.full(SHAPE, value, cupy.float32),
        fill=lambda array, value: array.fill(value),
        copy=cupy.copy,
        address=lambda array: array.data.ptr,
        from_dlpack=cupy.from_dlpack,
        from_interface=cupy.asarray,
        stream=lambda: cupy.cuda.Stream(non_blocking=True),
        on=lambda stream: stream,
        delay=lambda: spin((1,), (1,), ()),
        synchronize=cupy.cuda.runtime.deviceSynchronize,
    )


@pytest.fixture(params=[with_torch, with_cupy])
def peer(request):
    """A library on a stream of its own. Kernels are loaded first, as loading one can wait."""
    peer = request.param()
    peer.current, peer.other = peer.stream(), peer.stream()
    peer.ours = gpumat.Stream(peer.other)
    with peer.on(peer.current):
        spare = [peer.copy(peer.full(0)) for _ in range(4)]
        peer.fill(spare[0], 1)
        peer.delay()
        gpumat.minMaxLoc(
            gpumat.add(spare[0], 1).setTo(1).copyTo(stream=peer.ours), stream=peer.ours
        )
        assert spare[0].max() == spare[0].min()
        del spare
        peer.synchronize()
        yield peer
        peer.synchronize()


def hold_ours_up(peer):
    with peer.on(peer.other):
        peer.delay()


def catch_up(peer, array):
    """Makes our stream wait for the library's now. A later wait is then not implied by this one."""
    gpumat.add(array, 0, stream=peer.ours)
    gpumat.add(peer.full(0), 0, stream=peer.ours)


def extremes(array):
    return float(array.min()), float(array.max())


class Interface:
    """An array that has only __cuda_array_interface__."""

    def __init__(self, array, **changes):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__ | changes


def test_pointers_are_equal(peer):
    theirs, ours = peer.full(3)[10:, 20:], GpuMat(*SHAPE, gpumat.CV_32F, 4)[10:, 20:]
    for matrix in (gpumat.from_dlpack(theirs), GpuMat(theirs), GpuMat(Interface(theirs))):
        assert (matrix.cudaPtr(), matrix.strides) == (peer.address(theirs), (2400, 4))
        assert gpumat.minMaxLoc(matrix)[:2] == (3, 3)
    for array in (peer.from_dlpack(ours), peer.from_interface(ours)):
        assert (peer.address(array), array.shape, extremes(array)) == (
            ours.cudaPtr(),
            ours.shape,
            (4, 4),
        )


def test_a_gpu_array_in_gives_a_gpu_mat_out_in_any_layout(peer):
    values = np.arange(300_000, dtype=np.float32).reshape(SHAPE)
    array = peer.from_dlpack(GpuMat(values))
    result = gpumat.add(array.T, 1, mask=array.T > 7)
    assert isinstance(result, GpuMat)
    assert_same(result, (values.T + 1) * (values.T > 7))
    gpumat.add(result, 0, array.T)
    assert_same(GpuMat(array), (values + 1) * (values > 7))
    with refused(ValueError, "permuted"):
        GpuMat(array.T)


@pytest.mark.parametrize("is_imported_first", [False, True])
@pytest.mark.parametrize("has_own_stream", [False, True])
def test_a_slow_producer(peer, is_imported_first, has_own_stream):
    array = peer.full(0)
    source = GpuMat(array) if is_imported_first else array
    catch_up(peer, source)
    peer.delay()
    peer.fill(array, 7)
    result = gpumat.add(source, 1, stream=peer.ours if has_own_stream else None)
    assert not gpumat.Stream(peer.current).queryIfComplete()
    assert gpumat.minMaxLoc(result, stream=peer.ours)[:2] == (8, 8)


def test_a_slow_producer_that_names_its_stream(peer):
    array, stream = peer.full(0), peer.stream()
    peer.synchronize()
    with peer.on(stream):
        peer.delay()
        peer.fill(array, 7)
    source = Interface(array, stream=gpumat.Stream(stream).cudaPtr())
    assert gpumat.minMaxLoc(source)[:2] == (7, 7)


@pytest.mark.parametrize("way", ["from_dlpack", "from_interface"])
def test_a_consumer_waits_for_our_slow_work(peer, way):
    matrix = GpuMat(*SHAPE, gpumat.CV_32F)
    hold_ours_up(peer)
    copy = peer.copy(getattr(peer, way)(matrix.setTo(7, peer.ours)))
    # CuPy itself waits on the host for the stream that an interface names.
    if not (way == "from_interface" and type(copy).__module__ == "cupy"):
        assert not peer.ours.queryIfComplete()
    assert extremes(copy) == (7, 7)


def test_a_consumer_on_a_stream_that_is_not_current_waits_too(peer):
    matrix, stream = GpuMat(*SHAPE, gpumat.CV_32F), peer.stream()
    hold_ours_up(peer)
    matrix.setTo(7, peer.ours).__dlpack__(stream=gpumat.Stream(stream).cudaPtr())
    stream.synchronize()
    assert peer.ours.queryIfComplete()


@pytest.mark.parametrize("is_imported_first", [False, True])
def test_dst_is_written_before_its_library_reads_it(peer, is_imported_first):
    source, array = GpuMat(*SHAPE, gpumat.CV_32F, 6), peer.full(0)
    dst = GpuMat(array) if is_imported_first else array
    hold_ours_up(peer)
    assert gpumat.add(source, 1, dst, stream=peer.ours) is dst
    assert not peer.ours.queryIfComplete()
    assert extremes(array) == (7, 7)


@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_slow_consumer_keeps_its_pixels(peer, is_dropped):
    matrix = gpumat.add(GpuMat(*SHAPE, gpumat.CV_32F), 7, stream=peer.ours)
    zeros, array, address = (
        GpuMat(*SHAPE, gpumat.CV_32F),
        peer.from_dlpack(matrix),
        matrix.cudaPtr(),
    )
    catch_up(peer, zeros)
    peer.synchronize()
    peer.ours.waitForCompletion()
    # The stream's pool then has only this matrix to hand out.
    gpumat.trim()
    peer.delay()
    copy = peer.copy(array)
    if is_dropped:
        del matrix, array
        assert gpumat.add(zeros, 1, stream=peer.ours).cudaPtr() == address
    else:
        matrix.setTo(1, peer.ours)
    assert extremes(copy) == (7, 7)


@pytest.mark.parametrize("is_freed", [False, True])
def test_an_input_that_is_overwritten_or_freed_and_reused_at_once(peer, is_freed):
    array = peer.full(7)
    hold_ours_up(peer)
    result = gpumat.add(array, 1, stream=peer.ours)
    if is_freed:
        del array
        array = [peer.full(0) for _ in range(3)]
    else:
        peer.fill(array, 0)
    assert gpumat.minMaxLoc(result)[:2] == (8, 8)


def test_an_input_of_another_stream_that_is_freed_and_reused_there(peer):
    home = peer.stream()
    with peer.on(home):
        array = peer.full(7)
    peer.synchronize()
    hold_ours_up(peer)
    result = gpumat.add(array, 1, stream=peer.ours)
    del array
    with peer.on(home):
        _others = [peer.full(0) for _ in range(3)]
    assert gpumat.minMaxLoc(result)[:2] == (8, 8)


def test_an_address_outlives_a_change_of_its_gpu_mat(peer):
    matrix = GpuMat(*SHAPE, gpumat.CV_32F, 7)
    array = peer.from_interface(matrix)
    matrix.release()
    others = [GpuMat(*SHAPE, gpumat.CV_32F, 1) for _ in range(70)]
    assert peer.address(array) not in [other.cudaPtr() for other in others]


def test_page_locked_transfers_do_not_wait(peer):
    frames, matrix = gpumat.zerosPageLocked((2, *SHAPE), np.float32), GpuMat(*SHAPE, gpumat.CV_32F)
    frames[0] = 7
    hold_ours_up(peer)
    matrix.upload(frames[0], peer.ours)
    matrix.download(peer.ours, frames[1])
    assert not peer.ours.queryIfComplete() and frames[1].max() == 0
    assert gpumat.minMaxLoc(gpumat.from_dlpack(frames[1]))[:2] == (7, 7)


def test_round_trips_take_no_more_memory(peer):
    def used_after(trips):
        array = peer.full(0)[:2, :2]
        for _ in range(trips):
            array = peer.from_dlpack(gpumat.add(gpumat.from_dlpack(array), 1))
        assert extremes(array) == (trips, trips)
        gc.collect()
        peak_on_host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        return np.array([peak_on_host, -gpumat.DeviceInfo().freeMemory()])

    before = used_after(5000)
    assert (used_after(100_000) - before).max() < 8 << 20


@pytest.mark.parametrize("peer", [with_torch], indirect=True)
def test_the_example_of_a_detector_does_not_wait(peer):
    example = runpy.run_path(ROOT / "python/examples/detector_input.py", run_name="__main__")
    surface = example["surface"].roll(30, dims=1)
    peer.delay()
    box = example["detect"](surface)
    assert not gpumat.Stream(peer.current).queryIfComplete()
    assert box.round().tolist() == [930, 300, 1230, 600]


def test_boxes_from_a_slow_detector_are_not_waited_for(peer):
    frame = GpuMat(np.arange(100, dtype=np.uint8).reshape(10, 10))
    boxes, keywords = peer.full(0)[:1, :4], {"source": "gray", "order": "gray", "dtype": "uint8"}
    gpumat.toTensor(frame, (2, 2), boxes=boxes, **keywords)
    peer.delay()
    peer.fill(boxes, 2)
    tensor, _ = gpumat.toTensor(frame, (2, 2), boxes=boxes, **keywords)
    assert not gpumat.Stream(peer.current).queryIfComplete()
    assert tensor.download().tolist() == [[[[22, 23], [32, 33]]]]


def test_tensors_on_the_cpu_count_as_numpy():
    torch = pytest.importorskip("torch")
    for tensor in (torch.ones(5, 6), torch.ones(6, 5).T, torch.ones(5, 6).pin_memory()):
        assert_same(gpumat.add(tensor, 1), np.full((5, 6), 2, np.float32))
    with refused(TypeError, "int64"):
        gpumat.add(torch.arange(9, device="cuda"), 1)


def test_the_interpreter_can_end_with_tensors_in_flight():
    pytest.importorskip("torch")
    program = """
        import torch, gpumat
        gpumat.add(torch.ones(9, 9, device="cuda"), 1)
        torch.cuda._sleep(400_000_000)
        kept = [torch.from_dlpack(gpumat.add(torch.ones(9, 9, device="cuda"), 1)) for _ in range(9)]
        print("done")
    """
    assert run_apart(program) == "done"
