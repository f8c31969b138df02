"""One configuration file, from its path to the files in an output folder."""

from pathlib import Path

from ..engine.checkpoint import changed_configuration
from ..engine.plan import make_plan
from ..host.launcher import run_main
from ..kernels.streams import key_of_seed, seeded_globals
from ..plots.figures import save_figures
from ..results.results import Results
from ..utils.files import Location, writable_folder
from .configuration_files import Loaded
from .workspace import CHECKPOINTS, Workspace, workspace


def write_results(results: Results, space: Workspace) -> None:
    results.save(space.folder / "results.h5")
    space.write_table("summary.csv", results.summary())
    save_figures(results, space.folder)


def run(
    loaded: Loaded,
    out: Location,
    engine: str = "fast",
    resume: bool = False,
    progress: bool = False,
) -> Results:
    plan = make_plan(loaded.configuration, engine, origin=loaded.origin)
    finished = Path(out, "results.h5")
    has_ended = finished.exists() and not Path(out, CHECKPOINTS).exists()
    if resume and has_ended and Results.load(finished).fingerprint != plan.fingerprint:
        raise changed_configuration(finished)
    with workspace(out, resume, progress) as space:
        results = space.play(plan, "run")
        write_results(results, space)
    return results


def run_in_host(loaded: Loaded, out: Location) -> list[Path]:
    """The host's own `main.py`. Returns the figures that it saved."""
    if "policies" not in loaded.configuration and "players" in loaded.configuration:
        raise ValueError(f"{loaded.path} has several players, and the host's main.py one: use run")
    plan = make_plan(loaded.configuration, "stock")  # our messages, before the host's tracebacks
    folder = writable_folder(out)
    try:
        # With only its own classes, the host takes its seeds from np.random.
        with seeded_globals(key_of_seed(plan.seed)):
            return run_main(loaded.path, {**loaded.configuration, "seed": plan.seed}, folder)
    except OSError:
        raise
    except Exception as error:
        raise ValueError(
            f"SMPyBandits' main.py stopped with {type(error).__name__}: {error}. If a policy "
            "failed, `run` names it, with its repetition and step, and keeps the others' results"
        ) from error


def plot(path: Location, out: Location | None = None) -> list[Path]:
    results = Results.load(path)
    return save_figures(results, writable_folder(Path(path).parent if out is None else out))
