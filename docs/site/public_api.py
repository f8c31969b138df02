"""What the API reference holds. The site is built from this, and tests/test_docs.py checks it."""

import functools
import inspect

import smpy_nonstationary as sn
from smpy_nonstationary.host.parameters import FromEnvironment
from smpy_nonstationary.live.router import Decision
from smpy_nonstationary.results.results import EnvironmentResults, Failure
from smpy_nonstationary.results.statistics import Estimate
from smpy_nonstationary.studies.comparison.report import Comparison
from smpy_nonstationary.studies.leaderboard.standings import Leaderboard
from smpy_nonstationary.studies.tune import Tuning
from smpy_nonstationary.studies.worst_case.findings import WorstCase
from smpy_nonstationary.tables.counts import Counts

#: The classes of objects that users are given, but do not import.
RETURNED = [
    Tuning,
    FromEnvironment,
    Comparison,
    Counts,
    Leaderboard,
    WorstCase,
    EnvironmentResults,
    Estimate,
    Failure,
    Decision,
]

#: The reference's sections. A name joins the one with the longest prefix of its module's name.
SECTIONS = {
    "Running experiments": ["engine", "studies", "host"],
    "Policies": ["policies"],
    "Live traffic": ["live"],
    "Environments": ["environments"],
    "Mean paths": ["environments.paths", "environments.mean_path"],
    "Noise": ["environments.noise"],
    "Results": ["results"],
    "Figures": ["plots"],
    "Your data": ["tables", "studies.comparison"],
    "Your own policy": ["policies.core", "kernels", "parts", "studies.check_policy"],
    "Theory": ["theory"],
    "Warnings": [],  # from any module
}

#: Classes and functions by their full names.
EXPORTED = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (sn, sn.theory, sn.parts)
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
}
DOCUMENTED = EXPORTED | {
    f"{cls.__module__}.{cls.__name__}": cls for cls in RETURNED if cls not in EXPORTED.values()
}


def is_ours(value):
    return getattr(value, "__module__", "").startswith(f"{sn.__name__}.")


def is_warning(value):
    return inspect.isclass(value) and issubclass(value, Warning)


def is_property(member):
    return isinstance(member, property | functools.cached_property)


def section_of(value):
    if is_warning(value):
        return "Warnings"
    module = value.__module__.removeprefix(f"{sn.__name__}.")
    titles = {prefix: title for title, prefixes in SECTIONS.items() for prefix in prefixes}
    matches = [prefix for prefix in titles if module.startswith(prefix)]
    if not matches:
        raise LookupError(f"{value.__name__} is in no section: add {module!r} to SECTIONS")
    return titles[max(matches, key=len)]


def members(cls):
    """The public methods and properties that we define for the class, its bases included.

    Each name maps to the class whose docstring describes it, and that docstring. An override
    with none takes its base's, as in `help`, but never one of the host's.
    """
    found = {}
    for base in filter(is_ours, reversed(cls.__mro__)):
        for name in vars(base):
            member = getattr(base, name, None)
            if name.startswith("_") or not (inspect.isroutine(member) or is_property(member)):
                continue
            if member.__doc__ or name not in found:
                found[name] = base, member.__doc__
    return found
