"""The results file: HDF5 arrays and one JSON text. docs/results.md describes it."""

import io
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np

from ..utils.files import Location, write_atomically

FORMAT = "smpy_nonstationary.results"
FORMAT_VERSION = 2
_HDF5 = b"\x89HDF\r\n\x1a\n"  # how such a file begins

#: A dataclass as a dict. Its "environments" are a list of such dicts.
Fields = dict[str, Any]
Loaded = TypeVar("Loaded")


def save(fields: Fields, path: Location) -> None:
    """Each array becomes a dataset, each None is left out, and the rest is JSON."""
    buffer = io.BytesIO()  # HDF5 itself recovers badly from a full disk
    with h5py.File(buffer, "w") as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION)
        facts = _write_arrays(file, fields)
        facts["environments"] = [
            _write_arrays(file.create_group(f"environments/{number}"), environment)
            for number, environment in enumerate(fields["environments"])
        ]
        file["metadata"] = json.dumps(facts)
    write_atomically(path, buffer.getvalue())


def _write_arrays(group: h5py.Group, fields: Fields) -> Fields:
    """Returns the fields that are left for the JSON text."""
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    for name, array in arrays.items():
        group.create_dataset(name, data=array, fletcher32=True)
    return {name: v for name, v in fields.items() if name not in arrays and v is not None}


def load(path: Location, build: Callable[[Fields], Loaded]) -> Loaded:
    """Read the file and return `build(fields)`. If that fails, report the file as damaged."""
    if not Path(path).is_file():
        raise FileNotFoundError(f"there is no results file at {path}")
    with Path(path).open("rb") as stream:
        if stream.read(len(_HDF5)) != _HDF5:
            raise ValueError(f"{path} is not a results file: it is not HDF5")
    # When it reads from memory, HDF5 takes no lock, and any error is about the content.
    content = io.BytesIO(Path(path).read_bytes())
    try:
        with h5py.File(content, "r") as file:
            problem = _why_not_readable(file.attrs)
            if problem is None:
                fields = json.loads(file["metadata"][()]) | _read_arrays(file)
                for number, environment in enumerate(fields["environments"]):
                    environment |= _read_arrays(file[f"environments/{number}"])
                return build(fields)
    except (
        OSError,
        OverflowError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        AttributeError,
    ) as error:
        problem = f"is truncated or damaged ({error})"
    raise ValueError(f"{path} {problem}")


def check_shapes(fields: Fields) -> None:
    """Raise a ValueError unless the arrays that are there fit together."""
    policies, times = len(fields["labels"]), len(fields["times"])
    games = len(fields["environments"]), policies, fields["final_regret"].shape[2]
    by_time, by_step = (*games[:2], times), (*games, fields["times"][-1])
    _check(fields, mean_regret=by_time, std_regret=by_time, best_arm_frequency=by_time)
    _check(fields, final_regret=games, restarts=games, curves=(*games, times))
    _check(fields, seconds=games[:2], detection_counts=(*games[:2], 4))
    _check(fields, choices=by_step, rewards=by_step)
    for environment in fields["environments"]:
        arms = len(environment["arm_names"])
        _check(environment, means=(arms, times), pulls=(policies, arms), oracle_pulls=(arms,))


def _check(fields: Fields, **shapes: tuple[int, ...]) -> None:
    for name, shape in shapes.items():
        array = fields.get(name)
        kinds = {"choices": "i", "oracle_pulls": "if"}.get(name, "f")
        if array is not None and (array.shape != shape or array.dtype.kind not in kinds):
            raise ValueError(
                f"its arrays do not fit together: {name} is {array.dtype}{array.shape}"
            )


def _read_arrays(group: h5py.Group) -> Fields:
    return {name: group[name][()] for name in group if name not in ("metadata", "environments")}


def _why_not_readable(attributes: Mapping[str, Any]) -> str | None:
    if str(attributes.get("format")) != FORMAT:
        return "is an HDF5 file, but not a results file of smpy_nonstationary"
    if (version := int(attributes["format_version"])) > FORMAT_VERSION:
        return (
            f"has format version {version}, newer than the {FORMAT_VERSION} that this release "
            "reads. Upgrade smpy_nonstationary"
        )
    return None
