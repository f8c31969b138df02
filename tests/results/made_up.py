"""Results with chosen numbers, which no policy has to play for."""

import numpy as np

import smpy_nonstationary as sn
from smpy_nonstationary.results.results import EnvironmentResults
from tests.helpers import ROOT

FORMAT_1 = ROOT / "tests/released/0.1.0/results.h5"


def made_up(final_regret, labels=None, names=None, change_points=()):
    """Each game's regret rises like √t to its final value, in 60 steps on three arms."""
    final = np.asarray(final_regret, dtype=float)
    problems, policies, repetitions = final.shape
    times, rng = np.arange(1, 61), np.random.default_rng(0)
    curves = final[..., None] * np.sqrt(times / 60)
    choices = rng.integers(3, size=(*final.shape, 60))
    means = 0.5 + 0.4 * np.sin(times / 9 + 2 * np.arange(3)[:, None])
    pulls = (choices[..., None] == np.arange(3)).sum(axis=3).mean(axis=2)
    environments = [
        EnvironmentResults(name, list("abc"), False, means, own, None, list(change_points), name)
        for name, own in zip(names or map("e{}".format, range(problems)), pulls, strict=True)
    ]
    return sn.Results(
        labels=list(labels or map("p{}".format, range(policies))),
        environments=environments,
        times=times,
        mean_regret=curves.mean(axis=2),
        std_regret=curves.std(axis=2, ddof=1) if repetitions > 1 else curves[:, :, 0] * np.nan,
        final_regret=final,
        seed=0,
        parameters=[{}] * policies,
        versions={"numpy": "2.0"},
        fingerprint="",
        best_arm_frequency=(choices == means.argmax(axis=0)).mean(axis=2),
        curves=curves,
        choices=choices,
    )
