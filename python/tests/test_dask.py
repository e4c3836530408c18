"""The example that spreads a folder over a cluster."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

pytest.importorskip("distributed")

EXAMPLE = Path(__file__).parents[1] / "examples" / "dask_folder.py"
DEVICE = os.environ.get("GPUMAT_TEST_DEVICE", "cpu")


def run(folder):
    command = [sys.executable, EXAMPLE, folder, "--devices", DEVICE, DEVICE]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_two_workers_score_a_folder_and_name_what_they_cannot_read(tmp_path):
    random, expected = np.random.default_rng(1), {}
    for number in range(24):
        pixels = random.integers(0, 10 * number + 2, (90, 120 + number, 3), np.uint8)
        path = tmp_path.resolve() / f"frame, {number}.{'PNG' if number % 2 else 'png'}"
        cv2.imwrite(str(path), pixels)
        grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        expected[str(path)] = cv2.Laplacian(grey, cv2.CV_64F).var()
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "notes.txt").touch()

    ran = run(tmp_path)
    rows = list(csv.DictReader(ran.stdout.splitlines()))
    assert {row["file"]: float(row["sharpness"]) for row in rows} == pytest.approx(expected)
    assert {row["worker"] for row in rows} == {"0", "1"}
    assert all(row["device"].startswith(DEVICE) for row in rows)
    assert ran.returncode == 1 and "empty.jpg cannot be read" in ran.stderr


def test_a_folder_without_images_is_refused(tmp_path):
    ran = run(tmp_path / "missing")
    assert ran.returncode == 2 and "is not a folder with images" in ran.stderr
