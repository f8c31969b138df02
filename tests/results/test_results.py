import dataclasses
import os
import tracemalloc
from pathlib import Path
from unittest.mock import Mock

import h5py
import numpy as np
import pytest
from scipy import stats

import smpy_nonstationary as sn
from smpy_nonstationary.results.statistics import log_log_slope, std_ratio_interval
from tests.engine.test_simulate import Brittle
from tests.helpers import configuration, entry, sinusoid
from tests.results.made_up import FORMAT_1, made_up


@pytest.fixture(scope="module")
def results():
    rotting = sn.RottingMAB([lambda n: 1 / (1 + n)] * 2, sn.BernoulliNoise(), arm_names=["$a", "γ"])
    policies = [entry(sn.DUCB, gamma=0.9), entry(Brittle, outcome="raise"), entry(sn.FEWA)]
    config = configuration(policies, repetitions=9, environment=[sinusoid(), rotting], seed=2**70)
    with pytest.warns(sn.PolicyFailedWarning):
        return sn.simulate(config | {"record": ["curves", "choices", "rewards"]})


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


def test_tables_and_titles_name_each_environment_and_set_its_formulas(results):
    names = [r"drift $\xi = 0.6$", "<b> costs $5 or $6"]
    pairs = zip(results.environments, names, strict=True)
    renamed = [dataclasses.replace(environment, name=name) for environment, name in pairs]
    named = dataclasses.replace(results, environments=renamed)
    assert named.summary()["environment_name"].tolist() == np.repeat(names, 3).tolist()
    for text in (repr(named), named.to_markdown(), named._repr_html_()):
        assert "drift ξ = 0.6" in text
    assert f"Environment 1: {names[1]}" in repr(named).splitlines()
    assert "<b>" not in named._repr_html_()
    assert names[0] in named.to_latex()
    titles = [sn.plot_regret(named, number).axes[0].get_title("left") for number in range(2)]
    assert titles == [names[0], r"<b> costs \$5 or \$6"]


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


@pytest.mark.parametrize(
    "name",
    [
        "best_arm_frequency",
        "restarts",
        "seconds",
        "detection_counts",
        "curves",
        "choices",
        "rewards",
    ],
)
def test_an_array_of_the_wrong_shape_is_found(results, name):
    dataclasses.replace(results, **{name: getattr(results, name)[..., 1:]}).save("run.h5")
    with pytest.raises(ValueError, match=f"damaged.*{name}"):
        sn.Results.load("run.h5")


def test_saving_holds_only_the_file_in_memory(results):
    large = dataclasses.replace(results, rewards=np.ones(2_000_000))
    tracemalloc.start()
    large.save("run.h5")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * large.rewards.nbytes


def test_detections():
    counts = np.full((3, 2, 4), np.nan)
    counts[1] = [[1.5, 0.5, 0.25, 30], [0, 2, 3, 0]]
    counts[2, 0] = [1, 0, 0, 7]  # a random problem, on which the second policy failed
    results = dataclasses.replace(made_up(np.ones((3, 2, 4))), detection_counts=counts)
    table = results.detections().set_index(["environment", "policy"])
    assert table.columns.tolist() == ["detected", "missed", "false_alarms", "mean_delay"]
    assert table.index.tolist() == [(1, "p0"), (1, "p1"), (2, "p0"), (2, "p1")]
    expected = [[1.5, 0.5, 0.25, 20], [0, 2, 3, np.nan], [1, 0, 0, 7], [np.nan] * 4]
    np.testing.assert_array_equal(table, expected)


def test_no_change_points_give_no_detections(results):
    assert results.detections().shape == (0, 6)


@pytest.mark.parametrize("needs_more", [sn.Results.detections, sn.plot_best_arm_frequency])
def test_what_format_1_lacks_is_named(needs_more):
    with pytest.raises(ValueError, match="format 1 lacks it: run them again"):
        needs_more(sn.Results.load(FORMAT_1))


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


def test_a_file_that_another_program_has_locked_is_read():
    fcntl = pytest.importorskip("fcntl")
    results = made_up(np.ones((1, 2, 5)))
    results.save("held.h5")
    with open("held.h5", "rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # as HDF5 does for a writer
        assert sn.Results.load("held.h5").labels == results.labels


def test_a_file_that_cannot_be_read_is_not_called_damaged(monkeypatch):
    made_up(np.ones((1, 2, 5))).save("held.h5")
    monkeypatch.setattr(Path, "read_bytes", Mock(side_effect=PermissionError(13, "It is locked")))
    with pytest.raises(PermissionError, match="It is locked"):
        sn.Results.load("held.h5")
