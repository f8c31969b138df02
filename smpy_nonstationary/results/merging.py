"""Merges two runs into one. Like `storage`, it works on the fields of `Results` as a dict."""

import hashlib
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..host.labels import with_settings
from ..host.parameters import name_of
from ..utils.text import numbered_if_alike, plain
from .storage import Fields

#: The arrays whose second axis is the policies.
_BY_POLICY = (
    *("mean_regret", "std_regret", "final_regret", "best_arm_frequency", "restarts", "seconds"),
    *("detection_counts", "curves", "choices", "rewards"),
)


def merged(first: Fields, second: Fields) -> Fields:
    if difference := next(_differences(first, second), None):
        raise ValueError(f"cannot merge runs that differ in {difference}")
    notes: list[str] = []
    labels, count = _labels(first, second, notes), len(first["labels"])
    errors = _errors(first, labels[:count]) + _errors(second, labels[count:])
    pairs = enumerate(zip(first["environments"], second["environments"], strict=True))
    fingerprints = f"{first['fingerprint']} {second['fingerprint']}"
    fields = first | {
        "labels": labels,
        "environments": [_environment(number, *pair, notes) for number, pair in pairs],
        "parameters": first["parameters"] + second["parameters"],
        "versions": _versions(first["versions"], second["versions"], notes),
        "fingerprint": hashlib.sha256(fingerprints.encode()).hexdigest(),
        "errors": sorted(errors, key=lambda error: error["environment"]),
        **{name: _joined(name, first, second) for name in _BY_POLICY},
    }
    if lone := [name for name in _BY_POLICY if (first[name] is None) != (second[name] is None)]:
        notes.append(
            f"only one run has {', '.join(lone)}: for the other's policies they are NaN "
            "(or -1, for choices)"
        )
    if _samples_the_best_arm(first) != _samples_the_best_arm(second):
        notes.append("the best_arm_frequency of release 0.2.0 covers only its recorded steps")
    for note in dict.fromkeys(notes):
        warnings.warn(f"merge: {note}", stacklevel=3)
    return fields


def _samples_the_best_arm(run: Fields) -> bool:
    """Whether release 0.2.0 made the run. It called itself 0.1.0, but 0.1.0 had no such array."""
    versions = run["versions"].get("smpy_nonstationary", "").split(", ")
    return "0.1.0" in versions and run["best_arm_frequency"] is not None


def _differences(first: Fields, second: Fields) -> Iterator[str]:
    def facts(run: Fields) -> dict[str, int]:
        return {
            "horizon": run["times"][-1],
            "repetitions": run["final_regret"].shape[2],
            "seed": run["seed"],
            "number of environments": len(run["environments"]),
        }

    for (name, one), other in zip(facts(first).items(), facts(second).values(), strict=True):
        if one != other:
            yield f"their {name}: {one} and {other}"
    if not np.array_equal(first["times"], second["times"]):
        yield "their recorded times"
    pairs = zip(first["environments"], second["environments"], strict=True)
    for number, (one, other) in enumerate(pairs):
        if what := _how_problems_differ(one, other):
            yield f"the {what} of environment {number}: {one['name']!r} and {other['name']!r}"


def _how_problems_differ(one: Fields, other: Fields) -> str | None:
    if one["rested"] != other["rested"] or one["means"].shape != other["means"].shape:
        return "arms"
    # Another machine's sine may differ in its last digit.
    if not np.allclose(one["means"], other["means"], rtol=1e-12, atol=1e-15, equal_nan=True):
        return "means"
    if one["digest"] and other["digest"]:
        return None if one["digest"] == other["digest"] else "means, noise or rules"
    if not np.array_equal(one["oracle_pulls"], other["oracle_pulls"]):
        return "means"
    return None if all(one[key] == other[key] for key in ("name", "arm_names")) else "names"


def _environment(number: int, one: Fields, other: Fields, notes: list[str]) -> Fields:
    is_checked = bool(one["digest"] and other["digest"])
    if not is_checked:
        notes.append(
            "the noise could not be checked, as a file of format 1 has no digest of its "
            "environments. Their names and recorded means agree"
        )
    if any(one[key] != other[key] for key in ("name", "arm_names")):
        notes.append(f"environment {number} or its arms have other names; the first run's are kept")
    return one | {
        "pulls": np.concatenate([one["pulls"], other["pulls"]]),
        "change_points": one["change_points"] or other["change_points"],
        "digest": one["digest"] if is_checked else None,
    }


def _unnumbered(labels: list[str]) -> Iterator[str]:
    for place, label in enumerate(labels):
        numbered = re.fullmatch(r"(.*) #\d+", label, re.DOTALL)
        yield numbered[1] if numbered and numbered[1] in labels[:place] else label


def _labels(first: Fields, second: Fields, notes: list[str]) -> list[str]:
    """As in one run, labels that are alike get the parameters that differ, or else a number."""
    stems = [*_unnumbered(first["labels"]), *_unnumbered(second["labels"])]
    params = [policy.get("params", {}) for policy in first["parameters"] + second["parameters"]]
    told_apart = []
    for stem, own in zip(stems, params, strict=True):
        alike = [other for one, other in zip(stems, params, strict=True) if one == stem]
        differ = [name for name in own if any(other.get(name) != own[name] for other in alike)]
        told_apart.append(with_settings(stem, [f"{name}={name_of(own[name])}" for name in differ]))
    labels = numbered_if_alike(told_apart)
    while len(set(labels)) < len(labels):  # a user's own label may end in a number
        labels = numbered_if_alike(labels)
    pairs = zip(first["labels"] + second["labels"], labels, strict=True)
    if changes := [f"{plain(old)!r} is now {plain(new)!r}" for old, new in pairs if old != new]:
        notes.append(f"both runs have the same label, so {', and '.join(changes)}")
    return labels


def _errors(run: Fields, labels: list[str]) -> list[Fields]:
    renamed = dict(zip(run["labels"], labels, strict=True))
    return [error | {"policy": renamed[error["policy"]]} for error in run["errors"]]


def _versions(first: dict[str, str], second: dict[str, str], notes: list[str]) -> dict[str, str]:
    versions = {}
    for name in first | second:
        found = [one for run in (first, second) if name in run for one in run[name].split(", ")]
        versions[name] = ", ".join(dict.fromkeys(found))
    if differing := [name for name in first if first[name] != second.get(name, first[name])]:
        both = "; ".join(f"{name} {versions[name]}" for name in differing)
        notes.append(f"the runs were made with different versions, and all are recorded: {both}")
    return versions


def _joined(name: str, *runs: Fields) -> NDArray[Any] | None:
    known = next((run[name] for run in runs if run[name] is not None), None)
    if known is None:
        return None

    def blank(run: Fields) -> NDArray[Any]:
        shape = (len(known), len(run["labels"]), *known.shape[2:])
        return np.broadcast_to(np.array(-1 if name == "choices" else np.nan, known.dtype), shape)

    return np.concatenate([blank(run) if run[name] is None else run[name] for run in runs], axis=1)
