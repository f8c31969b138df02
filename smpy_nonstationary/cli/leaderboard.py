"""The command `leaderboard`, and its tables as text."""

import math
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..host.protocols import Configuration
from ..results.statistics import Estimate
from ..studies.configuration_files import Overrides
from ..studies.leaderboard.leaderboard import leaderboard
from ..studies.leaderboard.standings import FAILED, PLAYED, Leaderboard
from ..studies.leaderboard.suite import SUITE
from ..utils.arguments import refusal

_POLICIES_ABREAST = 4


def print_leaderboard(options: Namespace) -> int:
    out = Path("output", "leaderboard") if options.out is None else Path(options.out)
    board = leaderboard(
        [] if options.config is None else _policies_in(options.config),
        problems=options.problems and list(map(_problem, options.problems)),
        tuned=options.tuned,
        batch=options.batch,
        delay=options.delay,
        repetitions=options.repetitions,
        quick=options.quick,
        seed=0 if options.seed is None else options.seed,
        n_jobs=-1 if options.jobs is None else options.jobs,
        out=out,
        resume=options.resume,
        progress=True,
    )
    print(f"{board.title}, with paired 95% intervals")
    if options.quick:
        print("Reduced size (--quick): not for publication")
    for part in (*_by_problem(board), "Over the changing problems", _overall(board)):
        print(f"\n{part}")
    if options.tuned:
        best = board.table.query("policy == reference")[["problem", "policy", "settings"]]
        print(f"\nThe best rivals (* marks the edge of a grid)\n\n{best.to_string(index=False)}")
    print(f"\nWrote leaderboard.csv, ranking.csv and the heat map to {out}")
    return 1 if (board.table["status"] == FAILED).any() else 0


def _problem(name: str) -> str | Configuration:
    """The name itself if the suite has that problem, or else the configuration that it names."""
    known = [problem.name for problem in SUITE]
    try:
        return name if name in known else Overrides().load(name).configuration
    except FileNotFoundError as error:
        raise ValueError(
            f"{error}. The suite's problems are {', '.join(map(repr, known))}"
        ) from None


def _policies_in(config: str) -> Sequence[object]:
    policies = Overrides().load(config).configuration.get("policies")
    if not isinstance(policies, list | tuple) or not policies:
        raise refusal(f'the "policies" of {config}', policies, "a list with at least one entry")
    return policies


def _interval(value: float, low: float, high: float) -> str:
    return "-" if math.isnan(value) else f"{Estimate(value, low, high):.2f}"


def _by_problem(board: Leaderboard) -> list[str]:
    """Several tables, as all the policies side by side would not fit a terminal."""
    texts = [
        _interval(row.ratio, row.ci_low, row.ci_high) if row.status == PLAYED else row.status
        for row in board.table.itertuples()
    ]
    cells = board.table.assign(text=texts).pivot(index="problem", columns="policy", values="text")
    order = board.ratios()
    cells = cells.loc[order.columns, order.index].rename_axis(index=None, columns=None)
    firsts = range(0, len(cells.columns), _POLICIES_ABREAST)
    return [cells.iloc[:, first : first + _POLICIES_ABREAST].to_string() for first in firsts]


def _overall(board: Leaderboard) -> str:
    rows = {
        row.policy: {
            "problems": row.problems,
            "geometric mean": _interval(row.geometric_mean, row.ci_low, row.ci_high),
            "worst": _interval(row.worst, row.worst_low, row.worst_high),
            "worst problem": row.worst_problem,
        }
        | ({"against SW-MOSS": f"{row.against_sw_moss:.2f}"} if "reference" in board.table else {})
        for row in board.ranking.itertuples()
    }
    return str(pd.DataFrame.from_dict(rows, orient="index").to_string())
