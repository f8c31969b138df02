"""The error rates of `compare` when it may stop early: `python -m benchmarks.stopping`.

Short games stand in for long ones, so that the true regrets can be measured. They are given the
numbers of games of the longest game that has two looks.
"""

from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

import smpy_nonstationary as sn
from benchmarks.logs import CHANGING, COLUMNS, CONSTANT
from smpy_nonstationary.studies.comparison.candidates import Candidate
from smpy_nonstationary.studies.comparison.stopping import Effort, is_clear
from smpy_nonstationary.utils.text import markdown_table

TWO_LOOKS, FIXED = Effort([5, 10], 2, 10), Effort([10], 10, 20)
KINDS = "forgets", "stationary"
COMPARE = "smpy_nonstationary.studies.comparison.compare"


def error_rates(
    candidates: list[Candidate], pool: np.ndarray, drifts: bool, studies: int
) -> dict[str, float]:
    """Of studies whose games are drawn from a pool of regrets, (candidates, games)."""
    source, truth, rows = np.random.default_rng(0), pool.mean(axis=1), []
    forgets, still = ([k for k, c in enumerate(candidates) if c.kind == kind] for kind in KINDS)
    for _ in range(studies):
        drawn = pool[:, source.integers(pool.shape[1], size=TWO_LOOKS.looks[-1])]
        first = drawn[:, : TWO_LOOKS.looks[0]]
        stops = is_clear(candidates, first, TWO_LOOKS, drifts)
        regrets = first if stops else drawn
        best, rival = (own[regrets[own].mean(axis=1).argmin()] for own in (forgets, still))
        gain = TWO_LOOKS.interval(regrets[rival] - regrets[best], len(forgets))
        row = {"stops early": stops}
        row["gain covered"] = gain.low <= truth[rival] - truth[best] <= gain.high
        row["pays"] = drifts and gain.low > 0
        for name, effort, games in [("", TWO_LOOKS, regrets), (", 10 games", FIXED, drawn)]:
            _, low, high = np.transpose([effort.interval(own) for own in games])
            covered = (low <= truth) & (truth <= high)
            row[f"regrets covered{name}"] = covered[forgets + still].mean()
        rows.append(row)
    return dict(pd.DataFrame(rows).mean())


def on_real_games() -> Iterator[dict[str, Any]]:
    """Of 500 studies, drawn from 400 games. In a tie, the best of each kind are made level"""
    for name, scenario in [*CONSTANT.items(), *CHANGING.items()]:
        if name in ("0.7, 0.9, 0.8", "outage", "swap", "unseen rise"):
            means = sn.Table(scenario.true_means(), list("abc"))
            found = sn.compare(means, noise="bernoulli", batch=1, repetitions=400, n_jobs=1)
            candidates, pool = found._outcome.candidates, found.results.final_regret[0]
            forgets = np.array([candidate.kind == "forgets" for candidate in candidates])
            pools = {name: pool}
            if drifts := found.variation_budget > 0:
                pools[f"{name}, as a tie"] = pool + found.gain.value * forgets[:, None]
            for title, own in pools.items():
                rates = error_rates(candidates, own, drifts, 500)
                yield {"means": title, **{key: f"{rate:.1%}" for key, rate in rates.items()}}


def on_logs() -> Iterator[dict[str, Any]]:
    """Of 40 logs, with ten replays. The true gain is that of the same pair on the true means"""
    for name in ("outage", "unseen rise"):
        scenario, rows = CHANGING[name], []
        truth = sn.RestlessMAB(scenario.true_means(), sn.BernoulliNoise())
        games = {"horizon": scenario.rows, "environment": [truth], "repetitions": 50, "n_jobs": 1}
        for seed in range(40):
            with mock.patch(f"{COMPARE}.effort_for", return_value=TWO_LOOKS):
                found = sn.compare(scenario.log(seed), **COLUMNS, batch=1, seed=seed, n_jobs=1)
            _, candidates, _, verdict, *_ = found._outcome
            pair = [candidates[k].entry for k in (verdict.stationary, verdict.forgetting)]
            regrets = sn.simulate({**games, "policies": pair}).final_regret[0].mean(axis=1)
            gain = regrets[0] - regrets[1]
            row = {"stops early": found.results.repetitions == TWO_LOOKS.looks[0]}
            row["gain covered"] = found.gain.low <= gain <= found.gain.high
            rows.append(row | {"pays": verdict.pays, "wrongly": verdict.pays and gain <= 0})
        yield {"means": name, **pd.DataFrame(rows).sum()}


if __name__ == "__main__":
    for part in (on_real_games, on_logs):
        print(f"\n{part.__doc__}:\n\n{markdown_table(pd.DataFrame(part()))}", flush=True)
