"""Devices, threads, forks and the package itself."""

import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gpumat
from gpumat import GpuMat
from support import ROOT, refused, run_apart

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")


def test_the_tests_run_on_the_device_that_they_were_asked_to():
    assert GpuMat(1, 1, gpumat.CV_8U).device.startswith(os.environ["GPUMAT_DEVICE"])


def test_without_a_gpu_the_best_device_is_the_cpu():
    program = "import gpumat; print(gpumat.getCudaEnabledDeviceCount(), gpumat.getDevice())"
    assert run_apart(program, CUDA_VISIBLE_DEVICES="", GPUMAT_DEVICE="") == "0 cpu"


def test_a_device_that_cannot_be_used_is_refused():
    before = gpumat.getDevice()
    with refused(ValueError, "no device"):
        gpumat.setDevice("gpu0")
    with refused(gpumat.error, "cannot use cuda:99"):
        gpumat.setDevice(99)
    assert gpumat.getDevice() == before


@pytest.mark.gpu
def test_the_main_thread_chooses_for_threads_that_have_not():
    program = """
        import gpumat
        from concurrent.futures import ThreadPoolExecutor
        first = gpumat.getDevice()
        gpumat.setDevice("cpu")
        def choose():
            inherited = gpumat.getDevice()
            gpumat.setDevice(0)
            return inherited, gpumat.GpuMat(1, 1, 0).device
        print(first, *ThreadPoolExecutor().submit(choose).result(), gpumat.getDevice())
    """
    assert run_apart(program, GPUMAT_DEVICE="") == "0 cpu cuda:0 cpu"


@on_linux
def test_importing_starts_nothing_so_forked_workers_can_use_any_device():
    program = """
        import multiprocessing, os, numpy
        threads = os.listdir("/proc/self/task")
        import gpumat
        assert os.listdir("/proc/self/task") == threads
        assert "libcuda" not in open("/proc/self/maps").read()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(gpumat.countNonZero, [numpy.eye(900)] * 2))
    """
    assert run_apart(program) == "[900, 900]"


@on_linux
def test_a_fork_works_on_the_cpu_after_its_parent_has():
    program = """
        import multiprocessing, numpy, gpumat
        gpumat.countNonZero(numpy.eye(900))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(gpumat.countNonZero, [numpy.eye(900)] * 2))
    """
    assert run_apart(program, GPUMAT_DEVICE="cpu") == "[900, 900]"


def test_threads_may_share_a_matrix_on_streams_of_their_own():
    counter = GpuMat(300, 300, gpumat.CV_32S)

    def count(_):
        stream, view = gpumat.Stream(), gpumat.from_dlpack(counter)
        for _ in range(100):
            gpumat.add(view, 1, view, stream=stream)
            least, greatest, *_ = gpumat.minMaxLoc(counter, stream=stream)
            assert least == greatest

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(4)))
    assert gpumat.minMaxLoc(counter)[:2] == (400, 400)


def test_other_threads_run_during_a_call():
    image, ticks, done = np.ones((4000, 4000)), [], threading.Event()

    def tick():
        while not done.wait(0.001):
            ticks.append(time.perf_counter())

    chain = gpumat.Expr(image)
    for _ in range(12):
        chain = chain.sqrt() + 1
    ticker = threading.Thread(target=tick)
    ticker.start()
    start = time.perf_counter()
    gpumat.sumElems(chain)
    end = time.perf_counter()
    done.set()
    ticker.join()
    quarter = (end - start) / 4
    assert any(start + quarter < moment < end - quarter for moment in ticks)


def test_the_stubs_match_the_module(tmp_path):
    pytest.importorskip("mypy")
    command = [sys.executable, "-m", "mypy.stubtest", "gpumat"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_examples_of_the_manual_run():
    text = (ROOT / "docs/python.md").read_text("utf-8") + (ROOT / "README.md").read_text("utf-8")
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    examples = [code for code in examples if "torch" not in code]
    assert len(examples) >= 4
    for code in examples:
        exec(code, {})
