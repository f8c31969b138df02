"""The findings on the games: whether forgetting pays, and what to use."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from ...environments.feedback import Feedback
from ...results.results import Results
from ...tables.options import quoted
from ...utils.text import plain
from .candidates import BEST_FIXED_LABEL, ROUTER, UNIFORM, Candidate
from .problem import Problem
from .stopping import Effort
from .template import Finding
from .verdict import Verdict

_FORGETS = {"forgets": "yes", "stationary": "no", "baseline": ""}
#: The share of the recommended policy's lead over uniform play that may be lost without remark.
_TOLERABLE_LOSS = 0.1


class Outcome(NamedTuple):
    """What `compare` worked out, beside the results of the games."""

    problem: Problem
    candidates: list[Candidate]
    effort: Effort
    verdict: Verdict
    #: The feedback as the user gave it, counted in decisions and not in steps.
    late: Feedback | None
    #: By the size of a batch, the mean regrets of the recommended policy and of a `Router`'s.
    in_batches: pd.DataFrame


def ranking(results: Results, outcome: Outcome) -> pd.DataFrame:
    intervals = map(outcome.effort.interval, results.final_regret[0])
    table = pd.DataFrame(intervals, columns=["mean_regret", "ci_low", "ci_high"])
    table.insert(0, "policy", list(map(plain, results.labels)))
    table.insert(1, "forgets", [_FORGETS[candidate.kind] for candidate in outcome.candidates])
    regrets = table["mean_regret"]
    table["gain_over_fixed"] = regrets[results.labels.index(BEST_FIXED_LABEL)] - regrets
    return table.set_index(results.summary()["rank"]).sort_index(kind="stable")


def on_the_games(results: Results, outcome: Outcome) -> Iterator[Finding]:
    problem, candidates, effort, verdict, late, in_batches = outcome
    regrets, winner = results.final_regret[0].mean(axis=1), candidates[verdict.winner]
    own, router, uniform = (regrets[candidates.index(one)] for one in (winner, ROUTER, UNIFORM))
    keywords = (f"{name}={value!r}" for name, value in winner.params.items())
    negated = "1 - value" if problem.noise and problem.noise.is_coin else "-value"
    facts = {
        "verdict": verdict,
        "regret": own,
        "router": router,
        "uniform": uniform,
        "forgetting": plain(results.labels[verdict.forgetting]),
        "stationary": plain(results.labels[verdict.stationary]),
        "winner": plain(results.labels[verdict.winner]),
        "call": f"{winner.archtype.__name__}({', '.join([str(len(problem.rewards)), *keywords])})",
        "names": list(problem.data.names),
        "best": quoted(problem.data.names[problem.preference[0]]),
        "reward": negated if problem.lower_is_better else "value",
        "results": results,
        "problem": problem,
        "trials": 1 / problem.steps_per_trial,
        "late": late,
        "effort": effort,
    }
    # A log or counts come from live traffic. For a table, a Router must do about as well as any.
    tolerated = own + _TOLERABLE_LOSS * max(uniform - own, 0)
    serves = problem.estimate is not None or router <= tolerated
    holds = {
        _verdicts_name(problem, verdict): True,
        "router" if serves else "policy": True,
        "rival_of_router": serves and own < router,
        "no_lead": own >= uniform,
        "ruined_by_batches": not serves and (in_batches["recommended"] > tolerated).any(),
        "recorded" if problem.noise is None else "means": True,
        "gain_without_drift": verdict.gain_without_drift != 0,
        "late" if late else "at_once": True,
        "batches": len(in_batches) > 0,
        "shortened": problem.steps_per_trial < 1,
        "reversed": problem.lower_is_better,
        "heavy_tails": problem.scale.outside > 0,
        "two_looks": len(effort.looks) > 1,
        "games": True,
    }
    yield from ((name, facts) for name, is_true in holds.items() if is_true)
    yield "ranking", ranking(results, outcome).reset_index()
    if len(in_batches):
        named = in_batches.rename(columns={"recommended": facts["winner"]})
        yield "in_batches", named.loc[:, ~named.columns.duplicated()].reset_index()


def _verdicts_name(problem: Problem, verdict: Verdict) -> str:
    if math.isnan(verdict.gain.low):
        return "no_verdict"
    if verdict.leads:
        return "pays" if verdict.pays else "ahead"
    return "no_gain" if problem.drifts else "no_drift"
