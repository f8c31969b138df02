"""Runs the papers' experiments, and writes one report on them."""

import contextlib
import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import joblib
from matplotlib.figure import Figure

from ...engine.progress import progress_bar
from ...engine.provenance import versions
from ...plots.style import save_figure
from ...utils import package
from ...utils.arguments import refusal
from ...utils.files import Location, write_atomically
from ..configuration_files import shipped
from ..output_folder import Output
from ..workspace import figure_files, workspace
from .bernoulli import BERNOULLI_RUNS, bernoulli
from .heavy_tailed import heavy_tailed
from .lower_bound import lower_bound
from .report import Section
from .rotting import rotting_stationary, rotting_ten_arms, rotting_two_arms
from .runner import Runner
from .worst_cases import problems_to_search, search, worst_case

_DRIFTING = (bernoulli, heavy_tailed, lower_bound, worst_case)
_ROTTING = (rotting_stationary, rotting_two_arms, rotting_ten_arms)
EXPERIMENTS: dict[str, Callable[..., Figure]] = {e.__name__: e for e in _DRIFTING + _ROTTING}


def _files(figure: str, *runs: str, swept: Sequence[str] = ()) -> list[str]:
    kept = (f"{run}.{suffix}" for run in runs for suffix in ("h5", "csv"))
    return [*figure_files(figure), *kept, *(f"{sweep}.csv" for sweep in swept)]


#: What each experiment writes. The first is the picture in its section of the report.
FILES = {
    "bernoulli": _files("figure1", *BERNOULLI_RUNS),
    "heavy_tailed": _files("figure2", "heavy_tailed", swept=["heavy_tailed_by_T"]),
    "lower_bound": _files("scaling", swept=[f"lower_bound_by_{variable}" for variable in "TVK"]),
    "worst_case": _files("worst_case", swept=["worst_case_by_T", "worst_case_by_K"]),
    "rotting_stationary": _files("rotting_stationary", "rotting_stationary"),
    "rotting_two_arms": _files(
        "rotting_two_arms", "rotting_two_arms", swept=["rotting_two_arms_by_L"]
    ),
    "rotting_ten_arms": _files("rotting_ten_arms", "rotting_ten_arms"),
}

_PREAMBLE = """\
# The papers' experiments

Regret is pseudo-regret. Brackets hold 95% intervals; differences between policies are paired, as
all of them meet the same noise. A claim holds or fails when its whole interval says so, and is
inconclusive otherwise."""


def _earlier_sections(report: Path) -> dict[str, str]:
    """By experiment, the sections of a report whose figures are still there."""
    text = report.read_text(encoding="utf-8") if report.exists() else ""
    return {
        name: f"## {section.rstrip()}"
        for section in text.split("\n## ")[1:]
        for name, (picture, *_) in FILES.items()
        if f"]({picture})" in section and report.with_name(picture).exists()
    }


def _section(name: str, runner: Runner, *found: object) -> Section:
    figure = EXPERIMENTS[name](runner, section := Section(), *found)
    save_figure(figure, runner.space.folder / Path(FILES[name][0]).stem)
    return section


def _in_folder(folder: Path, call: Callable[[], object]) -> object:
    """A worker that is reused may have been started in another folder."""
    with contextlib.chdir(folder):
        return call()


def _sections(names: Sequence[str], runner: Runner) -> dict[str, Section]:
    """Run the experiments, and save their figures.

    The small plans of the worst-case searches would leave threads idle, so each search gets a
    process. The other experiments then join that queue, and compile and draw while others play.
    """
    if "worst_case" not in names:
        return {name: _section(name, runner) for name in names}
    alone = replace(runner, space=replace(runner.space, progress=False), jobs=1)
    calls: dict[Any, Callable[[], Any]] = {
        name: partial(_section, name, alone) for name in names if name != "worst_case"
    }
    calls |= {size: partial(search, alone, size) for size in problems_to_search(runner.quick)}
    # `spread` would mistake the shipped configurations for a user's modules, and repeat the work.
    jobs = -1 if runner.jobs is None else runner.jobs
    parallel = joblib.Parallel(jobs, return_as="generator", batch_size=1)
    answers = parallel(joblib.delayed(_in_folder)(Path.cwd(), call) for call in calls.values())
    done = {}
    with progress_bar("reproduce", len(calls)) as bar:
        bar.unit = " parts"
        for part, answer in zip(calls, answers, strict=True):
            done[part] = answer
            bar.update()
    done["worst_case"] = _section("worst_case", runner, done)
    return {name: done[name] for name in names}


def reproduce(
    names: Sequence[str], out: Location, quick: bool, engine: str, jobs: int | None, resume: bool
) -> list[Section]:
    """With no names, all the experiments run.

    The files are written after the last. Those of the other experiments stay, as do their
    sections of the report.
    """
    for name in set(names) - set(EXPERIMENTS):
        raise refusal("an experiment's name", name, f"one of {', '.join(EXPERIMENTS)}")
    chosen = list(dict.fromkeys(names or EXPERIMENTS))
    size = " **Reduced size (`--quick`): not for publication.**" if quick else ""
    made = f"Made by {package.NAME} {package.VERSION} with the {engine} engine and seed 0.{size}"
    files = [file for name in chosen for file in FILES[name]]
    others = {file for name in FILES if name not in chosen for file in FILES[name]}
    output = Output("reproduce", ["report.md", *files], keeps=others.__contains__)
    with workspace(out, output, resume, progress=True) as space:
        sources = package.package_digest(), package.digest_of_files(shipped().values())
        space.commit_to([], chosen, quick, engine, versions(), sources)
        texts = _earlier_sections(Path(out, "report.md"))
        sections = _sections(chosen, Runner(space, quick, engine, jobs))
        for name, section in sections.items():
            experiment, picture = EXPERIMENTS[name], Path(FILES[name][0])
            title, introduction = str(inspect.getdoc(experiment)).split(".\n\n")
            opening = f"## {title}", made, introduction, f"![{picture.stem}]({picture})"
            texts[name] = "\n\n".join([*opening, *section.as_markdown()])
        report = [_PREAMBLE, *(texts[name] for name in EXPERIMENTS if name in texts)]
        write_atomically(space.folder / "report.md", "\n\n".join(report) + "\n")
    return list(sections.values())
