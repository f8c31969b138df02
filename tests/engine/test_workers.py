"""Worker processes play the user's code and values as they are in the calling process."""

import importlib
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
        import functools, threading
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


ENDLESS = """
import os, signal, sys, threading, time
import smpy_nonstationary as sn

@sn.kernel
def endless(value):
    while value == value:
        value = 1.0 - value
    return value

class Endless(sn.UCB1):
    arm_index = staticmethod(sn.kernel(lambda s, arm: endless(s.arms[arm].rewards)))

already_stuck = set()

def interrupt_once_stuck():
    # A compiled loop shows as a call of ours that never ends.
    seen = []
    while len(seen) < 20 or len(set(seen[-20:])) > 1 or not seen[-1]:
        frames = {f for f in sys._current_frames().values() if "smpy_" in f.f_code.co_filename}
        seen.append(frozenset(frames - already_stuck))
        time.sleep(0.02)
    already_stuck.update(seen[-1])
    os.kill(os.getpid(), signal.SIGINT)

def press_ctrl_c_soon():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_stuck, daemon=True).start()

def game(noise, policy):
    env = sn.RestlessMAB([[1] * 10] * 2, noise)
    return {"horizon": 10, "environment": [env], "policies": [{"archtype": policy}]}
"""


def test_ctrl_c_stops_an_endless_kernel_with_one_job():
    script = """
        noise = sn.KernelNoise(sn.kernel(lambda source, mean, arm, t: endless(mean)))
        for configuration in (game(sn.NoNoise(), Endless), game(noise, sn.UCB1)):
            press_ctrl_c_soon()
            try:
                sn.simulate(configuration)
            except KeyboardInterrupt:
                print("stopped")
    """
    assert python(ENDLESS + textwrap.dedent(script), timeout=300).stdout == "stopped\n" * 2
