"""One configuration file, from its path to the files in an output folder."""

import filecmp
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ..engine.plan import make_plan
from ..host.launcher import run_main
from ..kernels.streams import key_of_seed, seeded_globals
from ..plots.saving import FIGURES, save_figures, save_tuning_figures, suffixes
from ..results.results import Results
from ..utils.files import Location, write_atomically
from .configuration_files import Loaded
from .output_folder import Output
from .tune import Tuning, finish_tuning, plan_trials
from .workspace import Workspace, figure_files, workspace

_RUN_FIGURE = re.compile(rf"({'|'.join(FIGURES)})(_\d+)?\.(png|pdf)")


def _figure_files(environments: int, kinds: Sequence[str] = FIGURES) -> list[str]:
    return figure_files(*(kind + suffix for kind in kinds for suffix in suffixes(environments)))


def result_files(environments: int) -> list[str]:
    """The names that `write_results` may write."""
    return ["results.h5", "summary.csv", "table.tex", *_figure_files(environments)]


def write_results(results: Results, space: Workspace) -> None:
    results.save(space.folder / "results.h5")
    space.write_table("summary.csv", results.summary())
    write_atomically(space.folder / "table.tex", results.to_latex())
    save_figures(results, space.folder)


def run(
    loaded: Loaded, out: Location, engine: str, resume: bool, show: Callable[[Results], None]
) -> Results:
    """`show` is given the results as soon as they exist, since the figures take seconds."""
    plan = make_plan(loaded.configuration, engine, origin=loaded.origin)
    output = Output("run", result_files(len(plan.jobs)))
    with workspace(out, output, resume, progress=True) as space:
        space.commit_to([plan])
        results = space.play(plan, "run")
        show(results)
        write_results(results, space)
    return results


def tune_file(
    loaded: Loaded, out: Location, engine: str, resume: bool, show: Callable[[Tuning], None]
) -> Tuning:
    """Writes `trials.csv` and its figures, and what `run` writes for the winners."""
    plan = plan_trials(loaded.configuration, engine, loaded.origin)
    own_files = ["trials.csv", *_figure_files(len(plan.jobs), ["tuning"])]
    output = Output("tune", own_files + result_files(len(plan.jobs)))
    with workspace(out, output, resume, progress=True) as space:
        space.commit_to([plan])
        tuned = finish_tuning(loaded.configuration, plan, engine, space)
        show(tuned)
        space.write_table("trials.csv", tuned.trials)
        save_tuning_figures(tuned.trials, tuned.results, space.folder)
        write_results(tuned.results, space)
    return tuned


def run_in_host(loaded: Loaded, out: Location) -> list[Path]:
    """The host's own `main.py`. Returns the figures that it saved."""
    if "policies" not in loaded.configuration and "players" in loaded.configuration:
        raise ValueError(f"{loaded.path} has several players, and the host's main.py one: use run")
    # Planning reports bad input with our messages, before the host can raise a traceback.
    plan = make_plan(loaded.configuration, "stock", loaded.origin)
    output = Output("host", ())  # it names its files at random
    with workspace(out, output) as space:
        space.commit_to([plan])
        figures = _run_main(loaded, plan.seed, space.folder)
    return [Path(out, path.relative_to(space.folder)) for path in figures]


def _run_main(loaded: Loaded, seed: int, folder: Path) -> list[Path]:
    try:
        # With only its own classes, the host takes its seeds from np.random.
        with seeded_globals(key_of_seed(seed)):
            return run_main(loaded.path, {**loaded.configuration, "seed": seed}, folder)
    except OSError:
        raise
    except Exception as error:
        raise ValueError(
            f"SMPyBandits' main.py stopped with {type(error).__name__}: {error}. If a policy "
            "failed, `run` names it, with its repetition and step, and keeps the others' results. "
            f"What main.py had written is in {folder}"
        ) from error


def plot(path: Location, out: Location | None = None) -> list[Path]:
    """Redraw a saved run's figures, and return their files.

    It replaces only figures, and refuses a folder whose `results.h5` belongs to another run.
    """
    results, source = Results.load(path), Path(path)
    folder = source.parent if out is None else Path(out)
    is_beside = folder.resolve() == source.parent.resolve()
    output = Output(
        "plot",
        _figure_files(len(results.environments)),
        keeps=lambda name: not _RUN_FIGURE.fullmatch(name),
        made_from=source.name if is_beside else "results.h5",
    )
    with workspace(folder, output) as space:
        other = folder / "results.h5"
        if other.exists() and not filecmp.cmp(source, other, shallow=False):
            raise ValueError(
                f"the figures of {source} would pass for those of {other}. Give another --out"
            )
        space.commit_to([results])
        figures = save_figures(results, space.folder)
    return [folder / figure.name for figure in figures]
