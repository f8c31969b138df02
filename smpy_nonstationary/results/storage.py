"""The results file: HDF5 arrays and one JSON text. docs/results.md describes it."""

import dataclasses
import io
import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..files import Location, write_atomically
from .results import EnvironmentResults, Failure, Results

FORMAT = "smpy_nonstationary.results"
FORMAT_VERSION = 1
_ARRAYS = ("times", "mean_regret", "std_regret", "final_regret")
_FACTS = ("labels", "seed", "parameters", "versions", "fingerprint")
_ENVIRONMENT_ARRAYS = ("means", "pulls", "oracle_pulls")
_ENVIRONMENT_FACTS = ("name", "arm_names", "rested")


def save(results: Results, path: Location) -> None:
    facts = {name: getattr(results, name) for name in _FACTS}
    facts["errors"] = [dataclasses.asdict(error) for error in results.errors]
    facts["environments"] = [
        {name: getattr(environment, name) for name in _ENVIRONMENT_FACTS}
        for environment in results.environments
    ]
    buffer = io.BytesIO()  # HDF5 itself recovers badly from a full disk
    with h5py.File(buffer, "w") as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION)
        file["metadata"] = json.dumps(facts)
        for name in _ARRAYS:
            file.create_dataset(name, data=getattr(results, name), fletcher32=True)
        for number, environment in enumerate(results.environments):
            for name in _ENVIRONMENT_ARRAYS:
                if (array := getattr(environment, name)) is not None:
                    file.create_dataset(
                        f"environments/{number}/{name}", data=array, fletcher32=True
                    )
    write_atomically(path, buffer.getvalue())


def load(path: Location) -> Results:
    if not Path(path).is_file():
        raise FileNotFoundError(f"there is no results file at {path}")
    if not h5py.is_hdf5(path):
        raise ValueError(f"{path} is not a results file: it is not HDF5")
    try:
        with h5py.File(path, "r") as file:
            problem = _why_not_readable(file.attrs)
            if problem is None:
                return _checked(_read(file))
    except (OSError, LookupError, TypeError, ValueError, RuntimeError, AttributeError) as error:
        problem = f"is truncated or damaged ({error})"
    raise ValueError(f"{path} {problem}")


def _why_not_readable(attributes: Any) -> str | None:
    if str(attributes.get("format")) != FORMAT:
        return "is an HDF5 file, but not a results file of smpy_nonstationary"
    if (version := int(attributes["format_version"])) > FORMAT_VERSION:
        return (
            f"has format version {version}, newer than the {FORMAT_VERSION} that this release "
            "reads. Upgrade smpy_nonstationary"
        )
    return None


def _read(file: Any) -> Results:
    facts = json.loads(file["metadata"][()])
    environments = []
    for number, environment in enumerate(facts["environments"]):
        group = file[f"environments/{number}"]
        arrays = {name: group[name][()] for name in _ENVIRONMENT_ARRAYS if name in group}
        environments.append(EnvironmentResults(**environment, **arrays))
    return Results(
        environments=environments,
        errors=[Failure(**error) for error in facts["errors"]],
        **{name: facts[name] for name in _FACTS},
        **{name: file[name][()] for name in _ARRAYS},
    )


def _checked(results: Results) -> Results:
    policies, times = len(results.labels), len(results.times)
    shape = len(results.environments), policies
    expected: list[tuple[Any, tuple[int, ...]]] = [
        (results.mean_regret, (*shape, times)),
        (results.std_regret, (*shape, times)),
        (results.final_regret, (*shape, results.repetitions)),
    ]
    for environment in results.environments:
        arms = len(environment.arm_names)
        expected += [(environment.means, (arms, times)), (environment.pulls, (policies, arms))]
    if any(array.shape != wanted or array.dtype != np.float64 for array, wanted in expected):
        raise ValueError("its arrays do not fit together")
    return results
