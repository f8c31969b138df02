import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.cli.main import main
from smpy_nonstationary.engine import checkpoint, dispatch
from smpy_nonstationary.studies.output_folder import OutputFolder
from smpy_nonstationary.studies.workspace import Workspace
from tests.helpers import TUNED_ON_RANDOM_PROBLEMS

pytestmark = pytest.mark.usefixtures("unrendered")

# Its last policy waits at a gate, so that a signal always finds the run half done.
GATED = """
import pathlib, time
import smpy_nonstationary as sn
from Policies import UCB

class Gated(UCB):
    def startGame(self):
        while pathlib.Path("closed").exists():
            pathlib.Path("waiting").touch()
            time.sleep(0.01)
        super().startGame()

env = sn.RestlessMAB(sn.sinusoidal_means(3, 50), sn.BernoulliNoise())
policies = [{"archtype": cls, "params": {}} for cls in (sn.DTS, Gated)]
configuration = {"horizon": 50, "repetitions": 450, "environment": [env], "policies": policies}
"""
TINY = """
from os import getenv
import smpy_nonstationary as sn
T, N = int(getenv("T", 20)), int(getenv("N", 2))
env = sn.RestlessMAB(sn.sinusoidal_means(3, T), sn.BernoulliNoise())
policies = [{"archtype": sn.DTS, "params": {}}]
configuration = {"horizon": T, "repetitions": N, "environment": [env], "policies": policies}
"""


@pytest.fixture
def played(monkeypatch):
    """The repetitions of each chunk that this process plays."""
    counts, original = [], dispatch.play_chunk

    def counting(jobs, repetitions, cancellation):
        counts.append(len(jobs) * len(repetitions))
        return original(jobs, repetitions, cancellation)

    monkeypatch.setattr(dispatch, "play_chunk", counting)
    return counts


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_identical_result(stop, played, capsys, request):
    Path("gated.py").write_text(GATED)
    Path("closed").touch()
    command = [sys.executable, "-m", "smpy_nonstationary", "run", "gated.py", "--out", "out"]
    # A shell's background job ignores SIGINT, as would its child unless we set a handler.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not Path("waiting").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        second = main([*command[3:], "--seed", "1"])
        process.send_signal(stop)
        complaint = process.stderr.read()
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Traceback" not in complaint
    assert second == 2
    assert "in use by another run" in capsys.readouterr().err
    assert not Path("out/results.h5").exists()
    Path("closed").unlink()

    Path("gated.py").write_text(GATED.replace("super().startGame()", "UCB.startGame(self)"))
    assert main([*command[3:], "--resume"]) == 2
    Path("gated.py").write_text(GATED)
    assert main([*command[3:], "--resume", "--seed", "1"]) == 2
    assert capsys.readouterr().err.count("cannot resume") == 2

    assert main(command[3:]) == 0
    assert "resuming the unfinished run" in capsys.readouterr().err
    assert 450 <= sum(played) < 900
    assert not Path("out/.checkpoint").exists()
    assert main(["run", "gated.py", "--out", "whole"]) == 0
    resumed, whole = (sn.Results.load(f"{out}/results.h5") for out in ("out", "whole"))
    for name in ("final_regret", "mean_regret", "std_regret"):
        np.testing.assert_array_equal(getattr(resumed, name), getattr(whole, name))
    np.testing.assert_array_equal(resumed.environments[0].pulls, whole.environments[0].pulls)


def test_a_change_in_an_imported_module_is_noticed(monkeypatch):
    Path("far").mkdir()
    Path("far/away.py").write_text("ARM = 0")
    Path("gated.py").write_text("import far.away\n" + GATED.replace("450", "2"))
    monkeypatch.setattr(Workspace, "write_table", Mock(side_effect=KeyboardInterrupt))
    command = ["run", "gated.py", "--resume"]
    assert (main(command), main(command)) == (130, 130)
    Path("far/away.py").write_text("ARM = 1")
    assert main(command) == 2


@pytest.mark.parametrize(
    ("command", "table"),
    [
        ("run heavy_tailed --horizon 300", "summary.csv"),
        ("sweep heavy_tailed --vary T=100,300 --repetitions 9", "summary.csv"),
        ("reproduce bernoulli --quick", "report.md"),
        ("tune tuned.py", "trials.csv"),
    ],
)
def test_a_full_disk_loses_nothing(command, table, played, monkeypatch, capsys):
    Path("tuned.py").write_text(TUNED_ON_RANDOM_PROBLEMS)
    command, writes, fsync = [*command.split(), "--jobs", "1"], [], os.fsync

    def filling_up(descriptor):
        writes.append(descriptor)
        if len(writes) > 10:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    assert main([*command, "--out", "whole"]) == 0
    total = sum(played)
    monkeypatch.setattr(checkpoint.Checkpoint, "note", note_and_save)
    monkeypatch.setattr(os, "fsync", filling_up)
    assert main([*command, "--out", "out"]) == 2
    assert "No space left on device. Make room" in capsys.readouterr().err
    monkeypatch.setattr(os, "fsync", fsync)
    played.clear()
    assert main([*command, "--out", "out"]) == 0
    assert 0 < sum(played) < total
    for name in {table, *(path.name for path in Path("whole").glob("*.csv"))}:
        assert Path("out", name).read_bytes() == Path("whole", name).read_bytes()


@pytest.mark.parametrize(
    ("command", "other"),
    [
        ("run tiny.py", "run tiny.py --seed 1"),
        ("run tiny.py", "tune tiny.py"),
        ("tune tiny.py", "tune tiny.py --repetitions 3"),
        ("sweep tiny.py --vary T=20,30", "sweep tiny.py --vary T=20,40"),
        ("worst-case tiny.py --effort 0.001", "worst-case tiny.py --effort 0.001 --seed 1"),
        pytest.param(
            "leaderboard --quick --problems tiny.py",
            "leaderboard --quick --problems tiny.py --seed 1",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "reproduce rotting_stationary --quick",
            "reproduce rotting_ten_arms --quick",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_no_other_run_destroys_unfinished_work(command, other, played, monkeypatch, capsys):
    Path("tiny.py").write_text(TINY)
    command, other = ([*one.split(), "--jobs", "1", "--out", "out"] for one in (command, other))
    with monkeypatch.context() as patch:
        patch.setattr(OutputFolder, "publish", Mock(side_effect=KeyboardInterrupt))
        assert main(command) == 130
    (unfinished,) = Path("out/.checkpoint").iterdir()
    assert main([*other, "--resume"]) == 2
    assert f"cannot resume from {unfinished}" in capsys.readouterr().err
    assert main(other) == 0
    assert f"unfinished work stays in {unfinished}" in capsys.readouterr().err
    played.clear()
    assert main(command) == 0
    assert not played
    assert not Path("out/.checkpoint").exists()


def note_and_save(self, number, recorder, note=checkpoint.Checkpoint.note):
    note(self, number, recorder)
    self.save()
