"""Lets the host's evaluators save all their settings."""

import inspect
from unittest import mock

import h5py

from .rebinding import Original, wrap


def _set_attribute(attributes: h5py.AttributeManager, name: str, value: object) -> None:
    """A value that HDF5 cannot store, such as None or a dict, is saved as text."""
    try:
        attributes.create(name, value)
    except TypeError:
        attributes.create(name, repr(value))


def _save_on_disk(original: Original, *args: object, **kwargs: object) -> None:
    given = inspect.signature(original).bind(*args, **kwargs)
    given.apply_defaults()
    # The host imports h5py inside the method, so there is no name of its own to rebind.
    with mock.patch.object(h5py.AttributeManager, "__setitem__", _set_attribute):
        original(*args, **kwargs)
    for envId, environment in enumerate(given.arguments["self"].envs):
        if oracle := getattr(environment, "_regret_against", None):
            with h5py.File(given.arguments["filepath"], "a") as file:
                file[f"env_{envId}"].attrs["regret_against"] = oracle


def repair(evaluator: type) -> None:
    if "saveondisk" in vars(evaluator):
        wrap(evaluator, "saveondisk", _save_on_disk)
