"""Scores the sharpness of each image in a folder, on Dask workers that each have their own device.

It prints CSV. With --scheduler it uses that cluster, whose workers must all see the folder.
"""

import argparse
import csv
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
from distributed import Client, Nanny, Scheduler, SpecCluster, get_worker

import gpumat

SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


def score(path: Path) -> tuple[float, str, str | None] | None:
    """The variance of its Laplacian and who worked it out, unless the file cannot be read."""
    pixels = cv2.imread(str(path))
    if pixels is None:
        return None
    grey = gpumat.cvtColor(gpumat.GpuMat(pixels), gpumat.COLOR_BGR2GRAY)
    _, deviation = gpumat.meanStdDev(gpumat.Laplacian(grey, gpumat.CV_16S))
    return deviation.item() ** 2, str(get_worker().name), grey.device


@contextmanager
def local_cluster(devices: list[str]) -> Iterator[Client]:
    """One process for each of the devices. Its threads decode images while the device works."""
    here = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {**here, "nthreads": 4, "silence_logs": logging.WARNING}
    workers = {
        number: {"cls": Nanny, "options": {**options, "env": {"GPUMAT_DEVICE": device}}}
        for number, device in enumerate(devices)
    }
    scheduler = {"cls": Scheduler, "options": here}
    with SpecCluster(workers, scheduler, silence_logs=logging.WARNING) as cluster:
        with Client(cluster) as client:
            client.wait_for_workers(len(devices))
            yield client


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--scheduler", help="the address of a cluster")
    where.add_argument("--devices", nargs="+", help="one for each worker; by default every GPU")
    arguments = parser.parse_args()
    files = arguments.folder.resolve().rglob("*")
    paths = sorted(path for path in files if path.suffix.lower() in SUFFIXES)
    if not paths:
        parser.error(f"{arguments.folder} is not a folder with images")

    gpus = [str(number) for number in range(gpumat.cuda.getCudaEnabledDeviceCount())]
    devices = arguments.devices or gpus or ["cpu"]
    with Client(arguments.scheduler) if arguments.scheduler else local_cluster(devices) as client:
        results = client.gather(client.map(score, paths))

    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["file", "sharpness", "worker", "device"])
    for path, result in zip(paths, results, strict=True):
        if result is None:
            print(f"{path} cannot be read as an image", file=sys.stderr)
        else:
            table.writerow([path, *result])
    return int(None in results)


if __name__ == "__main__":
    sys.exit(main())
