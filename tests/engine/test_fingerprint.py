"""A run resumes only from its own work, on exactly the same problem."""

import math
import shutil
import textwrap
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.engine import dispatch
from smpy_nonstationary.engine.checkpoint import Checkpoint
from smpy_nonstationary.engine.plan import make_plan
from smpy_nonstationary.engine.simulation import run_plan
from tests.environments.test_random import FIXED, SLIDING, jumps
from tests.helpers import configuration, entry, python, sinusoid

from SMPyBandits.Arms import Gaussian
from SMPyBandits.Policies import BasePolicy


def outage(start):
    """Between the columns that a sample of 100 would look at."""
    means = np.full((2, 20_000), 0.5)
    means[0, start : start + 20] = 0
    return means


class Told(BasePolicy):
    def __init__(self, nbArms, what):
        super().__init__(nbArms)


def defined(source, data):
    exec(textwrap.dedent(source), namespace := {"__name__": "a_notebook", "sn": sn, "DATA": data})
    return namespace["it"]


NOISE = "it = sn.KernelNoise(sn.kernel(lambda source, mean, arm, t: mean + 0 * DATA[arm, t]))"
POLICY = """
    class it(sn.UCB1):
        def choice(self):
            return int(DATA[0, self.t] == 0)
"""
DECORATED = """
    import functools, numba
    look = {}(lambda *_: DATA[0, 1020])
    class it(sn.UCB1):
        seen = look
"""
DRAW = """
    class it(sn.RestlessMAB):
        def draw(self, armId, t=0):
            return super().draw(armId, t) + 0 * DATA[armId, t]
"""
FLAT = np.zeros((2, 20_000))
VARIANTS = {
    "means": lambda data: ([FIXED], sn.RestlessMAB(data, sn.NoNoise())),
    "sigma": lambda data: ([FIXED], sn.RestlessMAB(FLAT, sn.GaussianNoise(data))),
    "kernel noise": lambda data: ([FIXED], sn.RestlessMAB(FLAT, defined(NOISE, data))),
    "own draw": lambda data: ([FIXED], defined(DRAW, data)(FLAT, sn.NoNoise())),
    "instances": lambda data: (
        [FIXED],
        sn.RandomMAB(lambda rng: sn.RestlessMAB(data, sn.NoNoise())),
    ),
    "host's arms": lambda data: ([FIXED], [Gaussian(0.5, 1e-9 * data.argmin())] * 2),
    "a policy's global": lambda data: ([entry(defined(POLICY, data))], None),
    **{
        name: lambda data, name=name: ([entry(defined(DECORATED.format(name), data))], None)
        for name in ("functools.cache", "functools.cached_property", "numba.njit")
    },
    "a DataFrame": lambda data: ([entry(Told, what=pd.DataFrame(data.T))], None),
    "a closure": lambda data: ([entry(Told, what=lambda t: data[0, t])], None),
    "a fact": lambda data: ([entry(Told, what=sn.from_environment(lambda env: data))], None),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_fingerprint_follows_all_the_data(variant):
    def fingerprint(start):
        policies, environment = VARIANTS[variant](outage(start))
        environment = environment or sn.RestlessMAB(FLAT, sn.NoNoise())
        return make_plan(configuration(policies, environment, 20_000, 2)).fingerprint

    assert fingerprint(1020) == fingerprint(1020) != fingerprint(1060)


def test_the_fingerprint_follows_a_value_in_a_submodule():
    package, settings = ModuleType("package"), ModuleType("package.settings")
    package.settings, settings.package = settings, package
    policy = defined("class it(sn.UCB1):\n def choice(self): return DATA.settings.ARM", package)
    fingerprints = set()
    for settings.ARM in (0, 1, 0):
        fingerprints.add(make_plan(configuration([entry(policy)])).fingerprint)
    assert len(fingerprints) == 2


def test_a_class_that_declares_parameters_has_one_digest_in_every_process():
    source = """
        import smpy_nonstationary as sn
        from smpy_nonstationary.host.reach import digest_of
        class Declared(sn.UCB1):
            needed: int
            rate: float | None = sn.parameter(0.1, above=0, at_most=1)
    """
    exec(textwrap.dedent(source), here := {"__name__": "__main__"})
    elsewhere = python(textwrap.dedent(source) + "print(digest_of([Declared]))").stdout
    assert elsewhere.strip() == here["digest_of"]([here["Declared"]])
    exec(textwrap.dedent(source.replace("0.1", "0.2")), here)
    assert elsewhere.strip() != here["digest_of"]([here["Declared"]])


def test_a_problems_digest_ignores_its_name_and_the_policies():
    def digest(policy, name, shift):
        env = sn.RestlessMAB([lambda t: math.sin(t + shift)], sn.NoNoise(), 300, name=name)
        return sn.simulate(configuration([policy], env)).environments[0].digest

    assert digest(FIXED, "a", 0) == digest(entry(sn.UCB1), "b", 0) != digest(FIXED, "a", 1)


def test_a_piece_of_another_run_or_job_is_not_taken():
    policies = [entry(sn.DTS), entry(sn.UCB1)]
    mine, other = (make_plan(configuration(policies, seed=seed)) for seed in (0, 1))
    whole = run_plan(mine, checkpoint=Checkpoint(Path("mine")))
    run_plan(other, checkpoint=Checkpoint(Path("other")))
    first, second = sorted(Path("mine").iterdir())
    shutil.copy(first, second)
    shutil.copy(min(Path("other").iterdir()), first)
    with pytest.warns(UserWarning, match="belongs to another run") as caught:
        resumed = run_plan(mine, checkpoint=Checkpoint(Path("mine")))
    assert len(caught) == 2
    np.testing.assert_array_equal(resumed.final_regret, whole.final_regret)


def test_a_random_problem_resumes_with_all_its_records(monkeypatch):
    policies = [SLIDING, entry(sn.GLRKLUCB, horizon=300), FIXED]
    environments = [sn.RandomMAB(jumps), sinusoid()]
    config = configuration(policies, environment=environments, repetitions=60)
    plan = make_plan(config | {"record": ["curves", "choices", "rewards"]})
    whole, calls, play = run_plan(plan), [], dispatch.play_chunk

    def interrupted(jobs, repetitions, cancellation):
        calls.append(repetitions)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return play(jobs, repetitions, cancellation)

    monkeypatch.setattr(dispatch, "play_chunk", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run_plan(plan, checkpoint=Checkpoint(Path("kept")))
    run_plan(make_plan(configuration([FIXED])), checkpoint=Checkpoint(Path("kept")))  # another's
    del calls[3:]
    resumed = run_plan(plan, checkpoint=Checkpoint(Path("kept")))
    assert calls[3] == range(40, 60)
    for name, value in vars(whole).items():
        if isinstance(value, np.ndarray) and name != "seconds":
            np.testing.assert_array_equal(getattr(resumed, name), value)
