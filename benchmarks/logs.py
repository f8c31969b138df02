"""How well `compare` reads the truth from generated logs, and what a long log costs.

It takes about twenty minutes, so it is run by itself: `python -m benchmarks.logs [NAME ...]`.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import smpy_nonstationary as sn
from smpy_nonstationary.studies.comparison.counts_problem import problem_of_counts
from smpy_nonstationary.studies.comparison.problem import Problem
from smpy_nonstationary.utils.text import markdown_table

DAYS = 50
PROBES = np.array([0.1, 0.45, 0.9])
ROUTES = np.array(["old", "north", "south"])
SHARES = 0.8, 0.1, 0.1
COLUMNS = {"arm": "route", "reward": "reward"}


def coins(source: np.random.Generator, means: np.ndarray) -> np.ndarray:
    return 1 * (source.random(len(means)) < means)


def purchases(source: np.random.Generator, means: np.ndarray) -> np.ndarray:
    """One visit in twenty buys, for an amount with no finite variance."""
    amounts = 10 * means * source.pareto(1.5, len(means))
    return amounts.round(2) * (source.random(len(means)) < 0.05)


class Scenario(NamedTuple):
    rows: int
    #: The routes' means, given the share of the log that has passed.
    means: Callable[[np.ndarray], tuple[Any, Any, Any]]
    draw: Callable[[np.random.Generator, np.ndarray], np.ndarray] = coins

    def true_means(self) -> np.ndarray:
        passed = np.arange(self.rows) / self.rows
        return np.array(np.broadcast_arrays(passed, *self.means(passed))[1:])

    def log(self, seed: int) -> pd.DataFrame:
        source, steps = np.random.default_rng(seed), np.arange(self.rows)
        arms = source.choice(len(ROUTES), self.rows, p=SHARES)
        rewards = self.draw(source, self.true_means()[arms, steps])
        return pd.DataFrame({"t": steps, "route": ROUTES[arms], "reward": rewards})


CONSTANT = {
    "0.7, 0.9, 0.8": Scenario(3000, lambda u: (0.7, 0.9, 0.8)),
    "clicks: 0.4%, 1%, 0.6%": Scenario(10_000, lambda u: (0.004, 0.01, 0.006)),
    "purchases: 1, 2, 1.5": Scenario(10_000, lambda u: (1.0, 2.0, 1.5), purchases),
}
CHANGING = {
    "outage": Scenario(10_000, lambda u: (0.7, 0.9 - 0.6 * (abs(u - 0.45) < 0.05), 0.8)),
    "short outage": Scenario(10_000, lambda u: (0.7, 0.9 - 0.6 * (abs(u - 0.45) < 0.01), 0.8)),
    "swap": Scenario(10_000, lambda u: (0.6, 0.9 - 0.15 * (u > 0.5), 0.75 + 0.15 * (u > 0.5))),
    "wide swap": Scenario(20_000, lambda u: (0.3, 0.7 - 0.3 * (u > 0.5), 0.4 + 0.3 * (u > 0.5))),
    "gradual swap": Scenario(10_000, lambda u: (0.6, 0.9 - 0.25 * u, 0.65 + 0.25 * u)),
    "unseen rise": Scenario(10_000, lambda u: (0.4, 0.6, 0.2 + 0.7 * (u > 0.5))),
    "common fall": Scenario(10_000, lambda u: np.add.outer((0.7, 0.9, 0.8), -0.2 * (u > 0.5))),
}


def _on_constant(scenario: Scenario, seed: int) -> dict[str, bool]:
    log, best = scenario.log(seed), ROUTES[scenario.true_means()[:, 0].argmax()]
    found = sn.compare(log, **COLUMNS, repetitions=10, seed=seed, n_jobs=1)
    return {
        "best arm named": found.best_arm == best,
        "best sample mean": log.groupby("route")["reward"].mean().idxmax() == best,
        "change found": len(found.changes()) > 0,
        "forgetting pays": found.forgetting_pays,
    }


def on_changing(scenario: Scenario, seed: int) -> dict[str, bool]:
    """The estimate must order north and south rightly at each probe where they clearly differ."""
    log = scenario.log(seed)
    days = log.groupby([log["t"] * DAYS // scenario.rows, "route"])["reward"].agg(["sum", "size"])
    of_log = problem_of_counts(sn.read_table(log, **COLUMNS), False)
    counts = sn.read_table(days.reset_index(), arm="route", successes="sum", trials="size")
    of_days = problem_of_counts(counts, False)
    steps = (PROBES * scenario.rows).astype(int)
    _, north, south = scenario.true_means()[:, steps]

    def is_found(problem: Problem) -> bool:
        columns = np.searchsorted(problem.lengths.cumsum(), steps, side="right")
        means = dict(zip(problem.data.names, problem.rewards[:, columns], strict=True))
        is_right = ((means["north"] > means["south"]) == (north > south))[abs(north - south) > 0.05]
        return problem.drifts and bool(is_right.all())

    return {
        "found in the log": is_found(of_log),
        "found in its counts": is_found(of_days),
        "same best arm": of_log.preference[0] == of_days.preference[0],
    }


def _verdict(scenario: Scenario, seed: int) -> dict[str, bool]:
    found = sn.compare(scenario.log(seed), **COLUMNS, seed=seed, n_jobs=1)
    return {"forgetting pays": found.forgetting_pays, "or is ahead": found._outcome.verdict.leads}


def _tallies(
    scenarios: dict[str, Scenario], facts: Callable[[Scenario, int], dict[str, bool]], logs: int
) -> Iterator[dict[str, Any]]:
    for name, scenario in scenarios.items():
        totals = pd.DataFrame(facts(scenario, seed) for seed in range(logs)).sum()
        yield {"means": name, "rows": scenario.rows, **totals}


def constant_logs() -> Iterator[dict[str, Any]]:
    """Of 200 logs with constant means and 80% of the traffic on the worst arm"""
    return _tallies(CONSTANT, _on_constant, 200)


def changing_logs() -> Iterator[dict[str, Any]]:
    """Of 200 logs in which the arms with 10% of the traffic change"""
    return _tallies(CHANGING, on_changing, 200)


def verdicts() -> Iterator[dict[str, Any]]:
    """Of the first 20 of those, with the default repetitions"""
    return _tallies(CHANGING, _verdict, 20)


def _write(path: Path, rows: int) -> None:
    log = Scenario(rows, CHANGING["outage"].means).log(0)
    log["t"] = np.datetime64("2025-03-01", "ms") + 251 * log["t"].to_numpy()
    log.to_csv(path, index=False)


def _cost(path: Path) -> dict[str, str]:
    read_table, compare = sn.read_table, sn.compare  # the first use imports them
    started = time.process_time()
    counts = read_table(path, **COLUMNS)
    read, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    compare(counts, n_jobs=1)
    compared, peak_in_all = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    pd.read_csv(path)
    return {
        "pandas' read_csv": f"{time.process_time() - compared:.1f} s",
        "read_table": f"{read - started:.1f} s",
        "peak memory": f"{peak / 1e6:.2f} GB",
        "the rest of compare": f"{compared - read:.0f} s",
        "peak in all": f"{peak_in_all / 1e6:.2f} GB",
    }


def long_logs() -> Iterator[dict[str, Any]]:
    """A log with a time of its own in each row, in a new process"""
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh,
    ):
        for rows in (10**6, 10**7):
            fresh.submit(_write, path := Path(folder, "log.csv"), rows).result()
            size = f"{path.stat().st_size / 1e6:.0f} MB"
            yield {"rows": f"{rows:,}", "file": size, **fresh.submit(_cost, path).result()}


if __name__ == "__main__":
    # A new process inherits the peak memory of this one, so the long logs come first.
    parts = {part.__name__: part for part in (long_logs, constant_logs, changing_logs, verdicts)}
    for part in [parts[name] for name in sys.argv[1:] or parts]:
        print(f"\n{part.__doc__}:\n\n{markdown_table(pd.DataFrame(part()))}", flush=True)
