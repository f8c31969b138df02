import errno
import json
import os
import runpy
import shutil
import socket
import warnings
from pathlib import Path
from unittest.mock import Mock

import h5py
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.cli.main import main
from smpy_nonstationary.engine import dispatch
from smpy_nonstationary.studies import run
from smpy_nonstationary.studies.output_folder import Output
from smpy_nonstationary.studies.workspace import figure_files, workspace

pytestmark = pytest.mark.filterwarnings("ignore:the files of the run")

OUT, HIDDEN = Path("out"), Path("out/.smpy_nonstationary")
CONFIG = """
from os import getenv
import smpy_nonstationary as sn
from Policies import UCB
T = int(getenv("T", 20))
env = sn.RestlessMAB(sn.sinusoidal_means(3, T), sn.BernoulliNoise())
configuration = {"horizon": T, "environment": [env], "policies": [{"archtype": UCB, "params": {}}]}
"""
FIGURES = set(figure_files("means", "regret", "pulls", "best_arm"))
RUN = {"results.h5", "summary.csv", "table.tex"} | FIGURES
SWEEP = {"results_0.h5", "results_1.h5", "summary.csv", "sweep.png", "sweep.pdf"}
COMMANDS = {
    "run c.py": "regret.png",
    "sweep c.py --vary T=20,30": "results_1.h5",
    "reproduce bernoulli --quick": "report.md",
    "leaderboard --quick": "ranking.csv",
    "compare t.csv": "report.md",
}


@pytest.fixture(autouse=True)
def _inputs(_work_in_a_scratch_folder):
    Path("c.py").write_text(CONFIG)
    Path("t.csv").write_text("a,b\n" + "0.1,0.9\n0.2,0.7\n" * 10)
    OUT.mkdir()


def status(command):
    return main([*command.split(), "--out", "out"])


def contents(pattern="[!.]*"):
    return {path.name: path.read_bytes() for path in OUT.glob(pattern) if path.is_file()}


def kept():
    """The files of each run that was replaced."""
    return [
        {file.name: file.read_bytes() for file in run.iterdir()} for run in OUT.glob("earlier/*")
    ]


def write(command="run", then=lambda: None, run="", **files):
    with workspace(OUT, Output(command, files)) as space:
        if run:
            space.commit_to([], run)
        for name, text in files.items():
            (space.folder / name).write_text(text)
        then()


@pytest.mark.parametrize(("command", "name"), COMMANDS.items())
def test_a_users_file_is_refused_before_any_work(command, name, monkeypatch, capsys):
    monkeypatch.delattr(dispatch, "play_chunk")
    (OUT / name).write_text("mine")
    assert status(command) == 2
    assert f"will not overwrite {OUT / name}" in capsys.readouterr().err
    assert os.listdir(OUT) == [name]
    assert contents() == {name: b"mine"}


@pytest.mark.parametrize("command", [*COMMANDS, "host c.py"])
def test_a_second_run_is_refused_and_touches_nothing(command, capsys):
    def second():
        (OUT / ".checkpoint" / "run").mkdir(parents=True)
        before = sorted(OUT.rglob("*"))
        assert status(command) == 2
        assert sorted(OUT.rglob("*")) == before

    write(a="1", then=second)
    assert "in use by another run" in capsys.readouterr().err
    assert contents() == {"a": b"1"}


def test_each_run_replaces_the_last_whole_and_nothing_else():
    sn.simulate(runpy.run_path("c.py")["configuration"]).save(OUT / "results_9.h5")
    (OUT / "notes.md").write_text("mine")
    mine = contents()
    for command, files in [
        ("sweep c.py --vary T=20,30,40", SWEEP | {"results_2.h5"}),
        ("sweep c.py --vary T=20,30", SWEEP),
        ("plot out/results_1.h5", SWEEP | FIGURES),
        ("sweep c.py --vary T=20,30", SWEEP),
        ("run c.py", RUN),
        ("plot out/results.h5", RUN),
        ("sweep c.py --vary T=20,30", SWEEP),
    ]:
        assert status(command) == 0
        assert set(contents()) == files | set(mine), command
    assert mine.items() <= contents().items()


def test_without_a_record_every_file_is_the_users():
    write(a="1")
    shutil.rmtree(HIDDEN)
    with pytest.raises(FileExistsError, match="no record of writing"):
        write(a="2")
    assert contents() == {"a": b"1"}


def test_plot_does_not_put_one_runs_figures_beside_anothers_results(capsys):
    assert status("run c.py") == main(["run", "c.py", "--seed", "1", "--out", "other"]) == 0
    before = contents()
    assert status("plot other/results.h5") == 2
    assert "would pass for" in capsys.readouterr().err
    assert contents() == before


def test_host_replaces_its_own_files_and_keeps_a_runs(monkeypatch, capsys):
    monkeypatch.setenv("NOPLOTS", "True")
    assert status("run c.py") == status("host c.py") == status("host c.py --horizon 30") == 0
    assert set(contents()) == RUN
    assert [path.name for path in OUT.glob("SP*")] == ["SP__K3_T30_N1__1_algos"]
    assert "Error" not in capsys.readouterr().out
    (earlier,) = OUT.glob("earlier/*/SP__K3_T20_N1__1_algos/*.hdf5")
    with h5py.File(earlier) as file:
        assert (file.attrs["horizon"], file.attrs["change_labels"]) == (20, "{}")


def test_a_failure_while_writing_leaves_the_earlier_run(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    assert status("run c.py") == 0
    before = contents()
    monkeypatch.setattr(run, "save_figures", interrupt)
    assert status("run c.py --seed 1") == 130
    assert contents() == before


def test_an_edited_file_is_the_users():
    write(a="1", b="1")
    (OUT / "b").write_text("mine")
    with pytest.raises(FileExistsError, match="changed since"):
        write(a="2", b="2")
    write(a="3")
    assert contents() == {"a": b"3", "b": b"mine"}


def test_a_file_that_appears_during_the_run_loses_neither_side():
    with pytest.raises(FileExistsError, match="The new files wait in"):
        write(a="new", then=lambda: (OUT / "a").write_text("mine"))
    (OUT / "a").rename(OUT / "b")
    write("another command")
    assert contents() == {"a": b"new", "b": b"mine"}


def test_a_users_checkpoint_folder_is_not_removed():
    (OUT / ".checkpoint").mkdir()
    (OUT / ".checkpoint" / "model.pt").touch()
    write(a="1")
    assert (OUT / ".checkpoint" / "model.pt").exists()


@pytest.mark.usefixtures("unrendered")
@pytest.mark.parametrize(
    "command",
    ["run c.py", "tune c.py", "sweep c.py --vary T=20,30"],
)
def test_a_run_that_is_replaced_is_kept_whole_unless_it_is_the_same(command, capsys):
    warnings.filterwarnings("always", "the files of the run")  # this file hides it elsewhere
    command += " --jobs 1"
    assert status(command) == status(command) == 0
    assert not (OUT / "earlier").exists()
    first = contents()
    assert status(f"{command} --seed 1") == 0
    assert kept() == [first]
    assert f"are kept in {next(OUT.glob('earlier/*'))}" in capsys.readouterr().err


def test_every_replaced_run_has_its_own_place():
    for text in "1213":
        write(a=text)
    assert sorted(run["a"] for run in kept()) == [b"1", b"1", b"2"]


def test_a_run_that_claims_to_be_the_same_is_kept_if_its_tables_differ():
    for text in "112":
        write(run="same", **{"a.csv": text})
    assert kept() == [{"a.csv": b"1"}]


def test_a_record_of_release_0_2_is_read_and_its_run_is_kept():
    write(run="same", a="1")
    record = json.loads((HIDDEN / "files.json").read_text())
    (HIDDEN / "files.json").write_text(json.dumps({"a": record["a"][:2]}))
    write(run="same", a="2")
    assert (contents(), kept()) == ({"a": b"2"}, [{"a": b"1"}])


@pytest.mark.parametrize("run", ["", "same"])
@pytest.mark.parametrize("held", [OUT / "a", OUT / "c", HIDDEN / "drafts" / "b"])
def test_a_file_that_cannot_be_moved_leaves_both_runs_whole(held, run, monkeypatch):
    write(run=run, a="old", b="old", c="old")
    before, rename = contents(), os.rename

    def as_on_windows(source, target):
        if Path(source) == held:
            raise PermissionError(errno.EACCES, "It is being used by another process")
        rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", as_on_windows)
        for _ in range(2):
            with pytest.raises(PermissionError, match=f"cannot move {held} to .* Nothing was"):
                write(run=run, a="new", b="new")
            assert (contents(), kept()) == (before, [])
    write("another command")
    assert contents() == {"a": b"new", "b": b"new"}


def test_runs_are_not_mixed_if_the_user_takes_a_waiting_file(monkeypatch):
    write(a="old", b="old")
    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", Mock(side_effect=PermissionError(errno.EACCES, "in use")))
        with pytest.raises(PermissionError):
            write(a="new", b="new")
    (HIDDEN / "drafts/a").unlink()
    write("another command")
    assert (contents(), kept()) == ({"b": b"new"}, [{"a": b"old", "b": b"old"}])


@pytest.mark.filterwarnings("ignore:.*flock")
@pytest.mark.parametrize("cause", [errno.ENOSYS, errno.ENOLCK])
def test_without_flock_a_dead_runs_marker_is_named(cause, monkeypatch):
    monkeypatch.setattr("fcntl.flock", Mock(side_effect=OSError(cause, os.strerror(cause))))
    markers = {}

    def note_the_markers():
        with pytest.raises(BlockingIOError, match="in use"):
            write(a="2")
        markers.update({path: path.read_text() for path in HIDDEN.iterdir() if path.is_file()})

    write(a="1", then=note_the_markers)
    for path, text in markers.items():  # as a kill on another node leaves them
        path.write_text(text.replace(socket.gethostname(), "another-node"))
    with pytest.raises(BlockingIOError, match="has died, delete") as caught:
        write(a="2")
    os.remove(caught.value.strerror.rpartition("delete ")[2])
    write(a="2")
    assert contents() == {"a": b"2"}


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemExit])  # the second stands for a kill
@pytest.mark.parametrize("step", range(7))
def test_no_moment_of_the_replacement_mixes_two_runs(step, stop, monkeypatch):
    write(a="old", b="old", c="old")
    steps = iter(range(100))

    def stopping(original):
        def operation(*arguments):
            if next(steps) == step:
                raise stop
            return original(*arguments)

        return operation

    with monkeypatch.context() as patch:
        for name in ("replace", "rename"):
            patch.setattr(os, name, stopping(getattr(os, name)))
        with pytest.raises(stop):
            write(a="new", b="new")
    assert len(set(contents().values())) <= 1
    if stop is SystemExit:
        write("another command")
    old, new = dict.fromkeys("abc", b"old"), dict.fromkeys("ab", b"new")
    assert (contents(), kept()) == ((old, []) if step == 0 else (new, [old]))
