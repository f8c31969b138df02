import os
import signal
import threading
import time
from pathlib import Path

import dask
import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster

import smpy_nonstationary as sn
from smpy_nonstationary.cli.main import main
from smpy_nonstationary.utils.workers import spread
from tests.engine.test_workers import modules, regret  # noqa: F401
from tests.helpers import TUNED_ON_RANDOM_PROBLEMS, configuration, entry

from SMPyBandits import Policies


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as running:
        yield running


def test_a_cluster_gives_the_local_result_also_when_a_worker_is_killed(cluster, tmp_path):
    signs, release = tmp_path / "signs", tmp_path / "release"
    signs.mkdir()

    class Waiting(Policies.UCB):
        """Holds its worker in the middle of a game, until the test has killed one."""

        def choice(self):
            while self.t == 100 and not release.exists():
                (signs / str(os.getpid())).touch()
                time.sleep(0.01)
            return super().choice()

    def kill_one(workers):
        deadline = time.monotonic() + 120
        while not (busy := workers & {int(sign.name) for sign in signs.iterdir()}):
            if time.monotonic() > deadline:
                break
            time.sleep(0.01)
        else:
            killed.append(busy.pop())
            os.kill(killed[0], signal.SIGKILL)
        release.touch()

    config = configuration([entry(sn.DTS), entry(Waiting)], repetitions=12, n_jobs=-1)
    killed = []
    with Client(cluster) as client, joblib.parallel_config(backend="dask"):
        killer = threading.Thread(target=kill_one, args=(set(client.run(os.getpid).values()),))
        killer.start()
        remote = sn.simulate(config)
        killer.join()
    assert killed
    local = sn.simulate(config | {"n_jobs": 1})
    np.testing.assert_array_equal(remote.final_regret, local.final_regret)
    np.testing.assert_array_equal(remote.std_regret, local.std_regret)


@pytest.mark.parametrize(
    "command",
    [
        ["run", "bernoulli_sinusoidal", "--horizon", "300"],
        ["sweep", "bernoulli_sinusoidal", "--vary", "T=200,300"],
        ["tune", "tuned.py"],
    ],
    ids=lambda command: command[0],
)
@pytest.mark.usefixtures("unrendered")
def test_the_scheduler_flag(cluster, command, tmp_path):
    (tmp_path / "tuned.py").write_text(TUNED_ON_RANDOM_PROBLEMS)
    command = [*command, "--repetitions", "8"]
    cluster.wait_for_workers(2)
    before = cluster.scheduler.n_tasks
    assert main([*command, "--out", "spread", "--scheduler", cluster.scheduler_address]) == 0
    assert cluster.scheduler.n_tasks > before
    assert main([*command, "--out", "local"]) == 0
    tables = [(tmp_path / folder / "summary.csv").read_bytes() for folder in ("spread", "local")]
    assert tables[0] == tables[1]


@pytest.mark.filterwarnings("error:workers cannot")
def test_a_cluster_needs_none_of_the_users_files_and_sees_a_changed_global(cluster, modules):  # noqa: F811
    problems, settings = modules
    with Client(cluster), joblib.parallel_config(backend="dask"):
        for settings.ARM in (1, 2):
            assert regret(problems.Plain) == 5 * settings.ARM


#: Its second policy does something drastic, for as long as a file exists.
DRASTIC = """
import os, pathlib, signal, time
import smpy_nonstationary as sn
from Policies import UCB

sign = pathlib.Path("drastic").resolve()

class Drastic(UCB):
    def choice(self):
        while sign.exists():
            {deed}
        return super().choice()

configuration = {{
    "horizon": 20, "environment": [sn.RestlessMAB(sn.sinusoidal_means(3, 20), sn.NoNoise())],
    "policies": [{{"archtype": sn.DTS}}, {{"archtype": Drastic}}],
}}
"""


def assert_ends_and_keeps_its_work(cluster, deed, message, capsys):
    Path("drastic.py").write_text(DRASTIC.format(deed=deed))
    Path("drastic").touch()
    try:
        command = ["run", "drastic.py", "--out", "out", "--scheduler", cluster.scheduler_address]
        assert main(command) == 2
    finally:
        Path("drastic").unlink()
    said = capsys.readouterr().err
    assert f"error: {message}" in said
    assert "Traceback" not in said
    assert len(list(Path("out").rglob("*-0.npz"))) == 1


def test_a_chunk_that_keeps_killing_its_worker_ends_the_run(cluster, monkeypatch, capsys):
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)
    assert_ends_and_keeps_its_work(cluster, "os._exit(1)", "Dask gave up", capsys)


def test_a_lost_scheduler_ends_the_run(capsys):
    def close_in_mid_game():
        while not (Path("playing").exists() or has_ended.wait(0.01)):
            pass
        cluster.sync(cluster.scheduler.close)

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    has_ended = threading.Event()
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),  # or closing takes 30 s
        LocalCluster(n_workers=1, processes=False, protocol="tcp", **options) as cluster,
    ):
        (closer := threading.Thread(target=close_in_mid_game)).start()
        deed = "sign.with_name('playing').touch(); time.sleep(0.01)"
        try:
            assert_ends_and_keeps_its_work(cluster, deed, "the connection to the Dask", capsys)
        finally:
            has_ended.set()
            closer.join()


def test_a_cluster_with_no_worker_left_ends_the_run():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=0, processes=False, protocol="tcp", **options) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask", wait_for_workers_timeout=0.1),
        pytest.raises(TimeoutError, match="no worker"),
    ):
        list(spread([os.getpid], -1))
