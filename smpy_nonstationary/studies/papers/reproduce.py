"""Runs the papers' experiments, and writes one report on them."""

from collections.abc import Iterator, Sequence

from ...utils import package
from ...utils.arguments import refusal
from ...utils.files import Location, write_atomically
from ..configuration_files import shipped
from ..workspace import workspace
from .bernoulli import bernoulli
from .heavy_tailed import heavy_tailed
from .lower_bound import lower_bound
from .report import Section
from .rotting import rotting_stationary, rotting_ten_arms, rotting_two_arms
from .runner import Runner

_DRIFTING = (bernoulli, heavy_tailed, lower_bound)
_ROTTING = (rotting_stationary, rotting_two_arms, rotting_ten_arms)
EXPERIMENTS = {experiment.__name__: experiment for experiment in _DRIFTING + _ROTTING}

_PREAMBLE = """\
# The papers' experiments

Made by smpy_nonstationary {version} with the {engine} engine and seed 0.{size}
Regret is pseudo-regret. Brackets hold 95% intervals; differences between policies are paired, as
all of them meet the same noise. A claim holds or fails when its whole interval says so, and is
inconclusive otherwise."""


def _experiment_of(name: str) -> str:
    """An experiment's own name, or that of one of its configurations."""
    for experiment in EXPERIMENTS:
        if name == experiment or (name in shipped() and name.startswith(experiment)):
            return experiment
    raise refusal("an experiment's name", name, f"one of {', '.join(EXPERIMENTS)}")


def reproduce(
    names: Sequence[str],
    out: Location,
    quick: bool = False,
    engine: str = "fast",
    jobs: int | None = None,
    resume: bool = False,
    progress: bool = False,
) -> Iterator[Section]:
    """Yields each experiment's section as it ends. With no names, all of them run."""
    chosen = dict.fromkeys(map(_experiment_of, names or EXPERIMENTS))
    size = " **Reduced size (`--quick`): not for publication.**" if quick else ""
    report = [_PREAMBLE.format(version=package.VERSION, engine=engine, size=size)]
    with workspace(out, resume, progress) as space:
        for name in chosen:
            section = EXPERIMENTS[name](Runner(space, quick, engine, jobs))
            report.append(section.as_markdown())
            write_atomically(space.folder / "report.md", "\n\n".join(report) + "\n")
            yield section
