import gc
import os

import pytest
from hypothesis import settings

import smpy_nonstationary  # noqa: F401  (before any test imports SMPyBandits)

os.environ["MPLBACKEND"] = "agg"
for variable in (
    "T",
    "N",
    "N_JOBS",
    "K",
    "V",
    "L",
    "M",
    "PATHS",
):  # the configuration files read these
    os.environ.pop(variable, None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The libraries and the collected tests are no garbage, so spare each collection their scan."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def unrendered(monkeypatch):
    """Figures are made but not rendered, which takes most of a small command's time."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *args, **kwargs: None)
