"""One suite serves both back ends, and GPUMAT_TEST_DEVICE=cuda chooses the GPU."""

import os

import pytest
from hypothesis import HealthCheck, settings

DEVICE = os.environ["GPUMAT_DEVICE"] = os.environ.get("GPUMAT_TEST_DEVICE", "cpu")
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and DEVICE == "cpu":
        pytest.skip("needs a GPU")
