import math
import subprocess
import sys
import textwrap
from pathlib import Path

import matplotlib.image
import numpy as np
from hypothesis import strategies as st

import smpy_nonstationary as sn
from smpy_nonstationary.studies.configuration_files import load

from SMPyBandits.Environment import Evaluator

ROOT = Path(__file__).parents[1]

#: A configuration file with a random problem, a fact, a grid, and a policy that runs in Python.
TUNED_ON_RANDOM_PROBLEMS = """
import os
import smpy_nonstationary as sn
from Policies import TakeFixedArm

def draw(rng):
    means = sn.piecewise_means(rng.random((2, 3)), [0, 150], 300)
    return sn.RestlessMAB(means, sn.BernoulliNoise())

budgets = sn.Grid(*(2**k * sn.from_environment("variation_budget") for k in range(-6, 7)))
configuration = {
    "horizon": 300, "repetitions": int(os.getenv("N", 6)), "n_jobs": -1, "verbosity": 0,
    "environment": [sn.RandomMAB(draw)],
    "policies": [
        {"archtype": sn.DTS, "params": {"horizon": 300, "variation_budget": budgets}},
        {"archtype": TakeFixedArm, "params": {"armIndex": 1}},
    ],
}
"""


def entry(archtype, **params):
    return {"archtype": archtype, "params": params}


def sinusoid(horizon=300, noise=None):
    return sn.RestlessMAB(sn.sinusoidal_means(3, horizon), noise or sn.BernoulliNoise())


def configuration(policies, env=None, horizon=300, repetitions=4, **more):
    return {
        "horizon": horizon,
        "repetitions": repetitions,
        "n_jobs": 1,
        "verbosity": 0,
        "seed": 0,
        "showplot": False,
        "environment": [sinusoid(horizon) if env is None else env],
        "policies": policies,
        **more,
    }


def shipped(name, **variables):
    return load(name, {key: str(value) for key, value in variables.items()}).configuration


def evaluated(evaluator_class, config):
    evaluator = evaluator_class(config)
    evaluator.startAllEnv()
    return evaluator


def assert_agrees(regrets, mean, std, runs, rounding=0.5):
    """Within four standard errors of a published mean that rests on `runs` runs."""
    error = math.hypot(np.std(regrets, ddof=1) / math.sqrt(len(regrets)), std / math.sqrt(runs))
    assert abs(np.mean(regrets) - mean) <= 4 * error + rounding, (np.mean(regrets), mean, error)


def assert_is_a_picture(path):
    assert matplotlib.image.imread(path)[..., :3].std() > 0.02, f"{path} is blank"


def python(code, **options):
    """Run code in a new process, and return what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


@st.composite
def histories(draw, rewards=lambda rng, n: rng.random(n), longest=200):
    """K and a list of (arm, reward). Arms come in streaks, so that counts rise and fall."""
    K, steps = draw(st.integers(1, 5)), draw(st.integers(1, longest))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    streaks = rng.integers(1, draw(st.sampled_from([2, 5, 40])), steps)
    arms = np.repeat(rng.integers(K, size=steps), streaks)[:steps]
    return K, list(zip(arms.tolist(), rewards(rng, steps).tolist(), strict=True))


def coins(rng, n):
    return 1.0 * (rng.random(n) < 0.6)


def heavy_tails(rng, n):
    return np.where(rng.random(n) < 0.02, rng.choice([1e15, -1e300], n), rng.standard_t(1.5, n))


def indexes_of(policy):
    policy.computeAllIndex()
    return policy.index.copy()


def assert_indexes_follow(policy, history, reference):
    """After every reward, the indexes equal `reference(the history so far)`."""
    for step, (arm, reward) in enumerate(history, start=1):
        policy.getReward(arm, reward)
        expected = reference(history[:step])
        np.testing.assert_allclose(indexes_of(policy), expected, rtol=1e-9, atol=1e-9)


def final_regrets(config):
    """(environments, policies, repetitions), once all the ways to play have agreed on it."""
    results = sn.simulate(config)
    assert not results.errors
    np.testing.assert_array_equal(
        sn.simulate(config, engine="stock").final_regret, results.final_regret
    )
    for cls in (Evaluator, sn.FastEvaluator):
        evaluator = evaluated(cls, config)
        for place in np.ndindex(results.final_regret.shape[:2]):
            regrets = results.final_regret[place]
            np.testing.assert_array_equal(evaluator.getLastRegrets(*place[::-1]), regrets)
            curve = evaluator.getCumulatedRegret(*place[::-1])[results.times - 1]
            np.testing.assert_allclose(curve, results.mean_regret[place], atol=1e-9)
    return results.final_regret
