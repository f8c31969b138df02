import dataclasses
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import stats

import smpy_nonstationary as sn
from smpy_nonstationary.results.statistics import log_log_slope, std_ratio_interval
from tests.engine.test_simulate import Brittle
from tests.helpers import configuration, entry, sinusoid


@pytest.fixture(scope="module")
def results():
    rotting = sn.RottingMAB([lambda n: 1 / (1 + n)] * 2, sn.BernoulliNoise(), arm_names=["$a", "γ"])
    policies = [entry(sn.DUCB, gamma=0.9), entry(Brittle, outcome="raise"), entry(sn.FEWA)]
    config = configuration(policies, repetitions=9, environment=[sinusoid(), rotting], seed=2**70)
    with pytest.warns(sn.PolicyFailedWarning):
        return sn.simulate(config)


def test_the_summary(results):
    row, regrets = results.summary().iloc[2], results.final_regret[0, 2]
    interval = stats.t.interval(0.95, 8, regrets.mean(), stats.sem(regrets))
    expected = [regrets.mean(), regrets.std(ddof=1), *interval, np.quantile(regrets, 0.99)]
    assert row[["mean_regret", "std", "ci_low", "ci_high", "q99"]].tolist() == pytest.approx(
        expected
    )
    assert (row["environment"], row["policy"]) == (0, "FEWA(α=0.06)")
    assert results.ranking().loc[0, "mean_regret"].dropna().is_monotonic_increasing
    assert "<table" in results._repr_html_()
    assert "ZeroDivisionError" in repr(results)


def test_a_saved_file_loads_whole(results):
    results.save("run.h5")
    loaded = sn.Results.load("run.h5")
    np.testing.assert_equal(dataclasses.asdict(loaded), dataclasses.asdict(results))
    assert loaded.parameters[0]["params"] == {"gamma": 0.9}
    assert loaded.versions["numpy"] == np.__version__


def test_a_failed_write_leaves_the_old_file(results, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    Path("run.h5").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"cannot write run\.h5: No space"):
        results.save("run.h5")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("run.h5", "old")]


def test_files_that_cannot_be_read(results):
    results.save("run.h5")
    content = Path("run.h5").read_bytes()
    place = content.index(results.final_regret[0, 0].tobytes())
    Path("short.h5").write_bytes(content[: len(content) // 2])
    Path("flipped.h5").write_bytes(content[:place] + b"12345678" + content[place + 8 :])
    Path("pickle.h5").write_bytes(b"cos\nmkdir\n(S'executed'\ntR.")
    with h5py.File("foreign.h5", "w") as file:
        file["times"] = [1]
    with h5py.File("run.h5", "r+") as file:
        file.attrs["format_version"] = 3
    for name, message in [
        ("short", "truncated or damaged"),
        ("flipped", "truncated or damaged"),
        ("pickle", "not HDF5"),
        ("foreign", "not a results file of smpy_nonstationary"),
        ("run", "format version 3, newer"),
    ]:
        with pytest.raises(ValueError, match=message):
            sn.Results.load(f"{name}.h5")
    assert not Path("executed").exists()
    with pytest.raises(FileNotFoundError, match=r"missing\.h5"):
        sn.Results.load("missing.h5")


def test_the_interval_of_a_slope_covers_the_truth_95_times_in_100():
    rng, x = np.random.default_rng(0), np.array([10, 30, 100, 1000])
    truth, errors = 3 * x**0.7, 0.05 * x**0.8
    slopes = [log_log_slope(x, rng.normal(truth, errors), errors) for _ in range(2000)]
    covered = np.mean([slope.low < 0.7 < slope.high for slope in slopes])
    assert abs(covered - 0.95) < 4 * (0.95 * 0.05 / 2000) ** 0.5


def test_the_interval_of_a_ratio_of_spreads():
    first, second = np.random.default_rng(0).normal(5, [[1], [2]], (2, 1000))
    ratio = std_ratio_interval(first, second)
    assert ratio.low < 0.5 < ratio.high
    assert ratio.high - ratio.low == pytest.approx(2 * 1.96 * 0.5 / 1000**0.5, rel=0.2)
