"""Worker processes play the user's code and values as they are in the calling process."""

import importlib
import signal
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.utils import sending
from tests.helpers import configuration, entry, evaluated, python

from SMPyBandits.Arms import Bernoulli
from SMPyBandits.Environment import Evaluator

#: Each of its policies plays arm `settings.ARM`, for a regret of 5 times that number.
SOURCES = {
    "settings": """
        import settings  # a cycle, as a package and its modules make
        ARM, latest = 0, None
        def note():
            global latest
            latest = ARM
    """,
    "problems": """
        import functools, os, pathlib, threading
        import numpy as np, settings, smpy_nonstationary as sn
        from SMPyBandits.Policies import BasePolicy
        LOCK = threading.Lock()
        def arm(): return settings.ARM
        @functools.cache
        def zero(): return 0

        class Plain(BasePolicy):
            def choice(self): return arm()
        class Noting(BasePolicy):
            def choice(self): return settings.note() or settings.latest
        class Importing(BasePolicy):
            def choice(self):
                from settings import ARM
                return ARM
        class Cached(BasePolicy):
            def choice(self): return arm() + zero()
        class Locked(BasePolicy):
            def choice(self):
                with LOCK: return arm()
        class Stepped(sn.UCB1):
            bonus: float = sn.parameter(1.0, above=0)
            @sn.kernel
            def arm_index(s, arm): return s.head.bonus * (arm == settings.ARM)
            def choice(self): return super().choice()
        class Reading(BasePolicy):
            def choice(self):
                return int(pathlib.Path("arm").read_text()) + ("ONE_MORE" in os.environ)
        class OwnError(Exception): pass
        class Raising(BasePolicy):
            def choice(self): raise OwnError
        def draw(rng):
            means = rng.integers(1000) + np.array([[1] * 10, [1 - arm() / 2] * 10])
            return sn.RestlessMAB(means, sn.NoNoise())
    """,
}
STAIRS = [Bernoulli(1.0), Bernoulli(0.5), Bernoulli(0.0)]


@pytest.fixture
def modules(tmp_path, monkeypatch):
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(textwrap.dedent(source))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield importlib.import_module("problems"), importlib.import_module("settings")
    for name in SOURCES:
        del sys.modules[name]


def regret(policy, run=sn.simulate, environment=STAIRS):
    config = configuration([entry(policy)], environment, horizon=10, n_jobs=2)
    if run is sn.simulate:
        return run(config).final_regret.mean()
    return evaluated(run, config).getLastRegrets(0).mean()


@pytest.mark.filterwarnings("error:workers cannot")
@pytest.mark.parametrize("run", [sn.simulate, Evaluator, sn.FastEvaluator])
def test_workers_see_a_changed_global_and_a_reloaded_module(modules, run):
    problems, settings = modules
    for settings.ARM in (0, 2, 1):
        assert regret(problems.Plain, run) == regret(problems.Noting, run) == 5 * settings.ARM
    source = Path(problems.__file__)
    source.write_text(source.read_text().replace("return settings.ARM", "return 2"))
    assert regret(importlib.reload(problems).Plain, run) == 10


@pytest.mark.filterwarnings("error:workers cannot")
def test_workers_follow_the_current_folder_and_variables(modules, monkeypatch):
    for arm in (0, 1):
        Path("inner").mkdir()
        monkeypatch.chdir("inner")
        Path("arm").write_text(str(arm))
        monkeypatch.setenv("ONE_MORE", "")
        assert regret(modules[0].Reading) == 5 * (arm + 1)
        monkeypatch.delenv("ONE_MORE")
        assert regret(modules[0].Reading) == 5 * arm


@pytest.mark.slow
@pytest.mark.filterwarnings("error:workers cannot")
def test_workers_compile_a_kernel_with_the_values_of_now(modules):
    problems, settings = modules
    settings.ARM = 2
    assert regret(problems.Stepped) == 10


@pytest.mark.filterwarnings("error:workers cannot")
def test_an_evaluator_raises_the_users_own_error(modules):
    with pytest.raises(modules[0].OwnError):
        regret(modules[0].Raising, Evaluator)


def test_workers_draw_a_random_problem_with_the_values_of_now(modules):
    problems, settings = modules
    settings.ARM = 1
    assert regret(problems.Plain, environment=sn.RandomMAB(problems.draw)) == 5


@pytest.mark.parametrize("run", [sn.simulate, Evaluator])
@pytest.mark.parametrize("name", ["Importing", "Cached", "Locked"])
def test_what_cannot_be_sent_whole_is_played_here(modules, name, run):
    problems, settings = modules
    settings.ARM = 2
    with pytest.warns(UserWarning, match="it runs in this process: .*(settings|problems|lock)"):
        assert regret(getattr(problems, name), run) == 10


def test_an_installed_policy_is_sent_too(modules, monkeypatch):
    problems, _ = modules
    monkeypatch.setattr(sending, "is_library_file", lambda file: True)
    monkeypatch.setattr(problems.Plain, "choice", lambda self: 1)
    with warnings.catch_warnings(action="error"):
        assert regret(problems.Plain) == 5


def test_a_worker_with_another_version_is_not_used(modules, monkeypatch):
    monkeypatch.setattr(sending, "package_digest", lambda: "another")
    with pytest.warns(UserWarning, match="another version of smpy_nonstationary"):
        assert regret(modules[0].Plain) == 0


def test_a_copy_in_the_same_process_leaves_the_users_class_alone(modules):
    problems, settings = modules
    copy = sending.packed(problems.Plain(3).choice)
    assert copy() == 0
    settings.ARM = 1
    assert (copy(), problems.Plain(3).choice()) == (0, 1)


#: Its kernel sends the Ctrl-C itself, so that it comes neither before nor after.
ENDLESS = """
import ctypes, os, signal
import numba, smpy_nonstationary as sn

kill, PID, SIGINT = ctypes.CDLL(None).kill, os.getpid(), int(signal.SIGINT)
kill.argtypes = ctypes.c_int, ctypes.c_int

@numba.njit
def endless(value):
    kill(PID, SIGINT)
    while value == value:
        value = 1.0 - value
    return value

class Endless(sn.UCB1):
    arm_index = staticmethod(sn.kernel(lambda s, arm: endless(s.arms[arm].rewards)))

def game(noise, policy):
    env = sn.RestlessMAB([[1] * 10] * 2, noise)
    return {"horizon": 10, "environment": [env], "policies": [{"archtype": policy}]}
"""


def test_ctrl_c_stops_an_endless_kernel_with_one_job():
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        noise = sn.KernelNoise(sn.kernel(lambda source, mean, arm, t: endless(mean)))
        for configuration in (game(sn.NoNoise(), Endless), game(noise, sn.UCB1)):
            try:
                sn.simulate(configuration)
            except KeyboardInterrupt:
                print("stopped")
    """
    assert python(ENDLESS + textwrap.dedent(script), timeout=300).stdout == "stopped\n" * 2


@pytest.mark.slow
def test_ctrl_c_ends_a_command_that_steps_an_endless_kernel_in_python():
    script = "configuration = game(sn.NoNoise(), Endless)"
    Path("endless.py").write_text(ENDLESS + script)
    command = ["-m", "smpy_nonstationary", "run", "endless.py", "--jobs", "1", "--engine", "stock"]
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a child inherits SIG_IGN
    try:
        done = subprocess.run([sys.executable, *command], capture_output=True, timeout=300)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (done.returncode, done.stderr.strip()) == (130, b"Interrupted.")
