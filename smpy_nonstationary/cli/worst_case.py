"""The command `worst-case`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..engine.checks import checked_environment, list_at
from ..environments.restless import RestlessMAB
from ..host.protocols import Configuration
from ..kernels.streams import Streams
from ..studies.configuration_files import Overrides
from ..studies.leaderboard.entries import entries_for
from ..studies.worst_case.worst_case import REPETITIONS, worst_case

_USUAL = {"nbArms": 3, "horizon": 5000, "variation_budget": 3.0}
_USUAL |= {"seed": 0, "n_jobs": -1, "repetitions": REPETITIONS}


def print_worst_cases(options: Namespace) -> int:
    out = Path("output", "worst_case") if options.out is None else Path(options.out)
    sizes = options.arms, options.horizon, options.variation_budget
    flags = *sizes, options.seed, options.jobs, options.repetitions
    given = {name: value for name, value in zip(_USUAL, flags, strict=True) if value is not None}
    if options.config is None:
        policies = [e.item for e in entries_for([]) if "change_points" not in e.params]
        settings = _USUAL | given
    else:
        configuration = _loaded(options)
        policies = list_at(configuration, "policies")
        settings = _USUAL | _settings_in(configuration, given)
    worst = worst_case(
        policies,
        **settings,  # type: ignore[arg-type]
        effort=options.effort,
        out=out,
        resume=options.resume,
        progress=True,
    )
    print(f"{worst}\n\nWrote worst_case.csv, environments.py and the figure to {out}")
    return 1 if worst.table["regret"].isna().any() else 0


def _loaded(options: Namespace) -> Configuration:
    """The file may read the problem's size, to tune its policies."""
    sizes = {"K": options.arms, "T": options.horizon, "V": options.variation_budget}
    variables = {name: str(value) for name, value in sizes.items() if value is not None}
    configuration = Overrides(seed=options.seed).load(options.config, variables).configuration
    if options.horizon is not None and configuration.get("horizon") not in (None, options.horizon):
        Overrides(options.horizon).load(options.config, variables)  # which says why it is refused
    return configuration


def _settings_in(configuration: Configuration, given: dict[str, Any]) -> dict[str, Any]:
    """Settings that no flag gives come from the file, and from its first environment."""
    keys = ("horizon", "seed", "n_jobs", "repetitions")
    settings = {key: configuration[key] for key in keys if configuration.get(key) is not None}
    settings |= given
    if "environment" in configuration:
        first = checked_environment(list_at(configuration, "environment")[0], Streams(0, 0))
        if getattr(first, "_is_late", False) or getattr(first, "_has_absences", False):
            raise ValueError(
                "the search has instant rewards and no absent arms, unlike the configuration's "
                "first environment. Leave out its feedback= and available="
            )
        settings.setdefault("nbArms", first.nbArms)
        if "variation_budget" not in settings:
            if not isinstance(first, RestlessMAB):
                raise ValueError(
                    "give --variation-budget: the configuration's first environment is no "
                    "RestlessMAB, so it has no one variation to take"
                )
            horizon = min(settings.setdefault("horizon", first.horizon), first.horizon)
            settings["variation_budget"] = first._fact("variation_budget", horizon)
    return settings
