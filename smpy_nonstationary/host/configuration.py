"""Reads the parts of a configuration that all evaluators use: its keys and its policies."""

import difflib
import itertools
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..utils.arguments import refusal
from .parameters import Grid, Place, found_in, with_value
from .protocols import AnyMAB, Configuration, is_changing

_OUR_KEYS = (
    *("horizon", "repetitions", "seed", "n_jobs", "record", "environment", "policies"),
    *("append_labels", "change_labels"),
)
_HOSTS_KEYS = (
    *("activations", "averageOn", "cache_rewards", "collisionModel", "count_ranks_markov_chain"),
    *("delta_t_plot", "environment_bayesian", "finalRanksOnAverage", "nb_break_points"),
    *("nb_random_events", "players", "playersId", "plot_lowerbound", "plot_lowerbounds"),
    *("random_invert", "random_shuffle", "showplot", "successive_players", "verbosity"),
)
_ENTRY_KEYS = ("archtype", "params", "label")
_UNSOUND_OPTIONS = {
    "cache_rewards": "it draws the rewards without regard to time",
    "random_shuffle": "the host scores shuffled arms wrongly",
    "random_invert": "the host scores inverted arms wrongly",
}


@dataclass(frozen=True)
class Entry:
    """One policy or team to play: an item of the list, at one combination of its grids."""

    #: {"archtype": a class, "params": {...}}, a policy, or a list of these for a team.
    recipe: Any
    #: The item's position in the list.
    number: int
    #: The value that it has from each of the item's grids, by the grid's place in "params".
    chosen: dict[Place, object] = field(default_factory=dict)
    #: The user's own label, and what they append to the policy's.
    label: str | None = None
    suffix: str = ""

    @property
    def name(self) -> str:
        """How messages refer to the entry."""
        if isinstance(self.recipe, list):
            return f"team {self.number}"
        archtype = self.recipe["archtype"] if isinstance(self.recipe, dict) else type(self.recipe)
        return f"policies[{self.number}], {getattr(archtype, '__name__', archtype)}"


def warn_of_ignored_keys(configuration: Configuration) -> None:
    """A file written for the host may hold keys of its own, so they are not refused."""
    known = (*_OUR_KEYS, *_HOSTS_KEYS)
    for key in (key for key in configuration if key not in known):
        missing = [name for name in known if name not in configuration]
        meant = difflib.get_close_matches(str(key).lower(), missing, 1, cutoff=0.8)
        advice = "".join(f". Did you mean {name!r}?" for name in meant)
        warnings.warn(f"the configuration's key {key!r} is ignored{advice}", stacklevel=4)
    for number, item in enumerate(configuration.get("policies", ())):
        for key in item if isinstance(item, dict) else ():
            if key not in _ENTRY_KEYS:
                advice = 'A policy\'s parameters belong in its "params"'
                message = f"the key {key!r} of policies[{number}] is ignored. {advice}"
                warnings.warn(message, stacklevel=4)


def refuse_unsound_options(configuration: Configuration, environment: AnyMAB) -> None:
    for option, reason in _UNSOUND_OPTIONS.items():
        if configuration.get(option) and is_changing(environment):
            raise ValueError(
                f"{option} must be False with a changing environment, "
                f"not {configuration[option]!r}: {reason}"
            )


def entries_of(items: list[Any], configuration: Configuration) -> list[Entry]:
    """An entry for each combination of each item's grids, with the labels that the user gave."""
    labels, suffixes = (
        _by_position(configuration, key, len(items)) for key in ("change_labels", "append_labels")
    )
    entries = []
    for number, item in enumerate(items):
        recipe, grids = item, {}
        if isinstance(item, dict):
            recipe = {"archtype": item["archtype"], "params": dict(item.get("params", {}))}
            grids = dict(found_in(recipe["params"], Grid))
            if item.get("label") is not None and number in labels:
                raise ValueError(f'policies[{number}] has both a "label" and one in change_labels')
            if item.get("label") is not None:
                labels[number] = str(item["label"]) + suffixes.get(number, "")
        for values in itertools.product(*(grid.values for grid in grids.values())):
            chosen, each = dict(zip(grids, values, strict=True)), recipe
            for place, value in chosen.items():
                each = with_value(each, ("params", *place), value)
            label, suffix = labels.get(number), suffixes.get(number, "")
            entries.append(Entry(each, number, chosen, label, suffix))
    return entries


def _by_position(configuration: Configuration, key: str, count: int) -> dict[int, str]:
    """JSON and YAML turn the positions into strings, so those count too."""
    given = configuration.get(key) or {}
    if not isinstance(given, Mapping):
        raise refusal(key, given, "a dict from a policy's position to a text")
    for position in given:
        if not str(position).isdecimal():
            raise refusal(f"each key of {key}", position, "a policy's position in the list, from 0")
        if int(position) >= count:
            message = f"{key}[{position!r}] is ignored: the last policy's position is {count - 1}"
            warnings.warn(message, stacklevel=5)
    return {int(position): str(text) for position, text in given.items()}
