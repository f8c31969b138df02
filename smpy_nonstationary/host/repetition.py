"""One seeded repetition through the host's own loop."""

import contextlib
import contextvars
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import joblib

from ..kernels.streams import Role, Streams, seeded_globals
from .modules import HOST, host_module
from .protocols import ChangingArm, ChangingEnvironment, GameResult, Policy, PolicyEntry, Team
from .reseeding import SentToWorkers, copy_for_repetition, seeded_for

_quiet = contextvars.ContextVar("quiet", default=False)


@contextlib.contextmanager
def quiet(wanted: bool = True) -> Iterator[None]:
    """Hide the host's prints and progress bars. Warnings still show."""
    if not wanted:
        yield
        return
    token = _quiet.set(True)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        _quiet.reset(token)


def tqdm(*args: Any, **options: Any) -> Any:
    """A widget in a notebook that has ipywidgets, and text elsewhere. The host's would crash."""
    with warnings.catch_warnings(action="ignore"):
        from tqdm.auto import tqdm as bar
    return bar(*args, **options)


def tqdm_unless_quiet(steps: Any, **options: Any) -> Any:
    return steps if _quiet.get() else tqdm(steps, **options)


def call_in_worker(module: str, function: str, /, *args: Any, **kwargs: Any) -> Any:
    """Unpickling this function imports the plugin, so a fresh worker finds the host repaired."""
    return getattr(host_module(module.removeprefix(HOST + ".")), function)(*args, **kwargs)


def as_environment(entry: Any) -> Any:
    """Stands for `MAB` in the evaluators: lets instances through, and knows lists of our arms."""
    mab = host_module("Environment.MAB").MAB
    if isinstance(entry, ChangingEnvironment):
        return entry
    if isinstance(entry, mab):
        arms = entry.arms
    elif isinstance(entry, dict):
        entry = mab(entry)
        arms = entry.arms
    else:
        arms = entry = list(entry)
    for arm in arms:
        if hasattr(arm, "environment_of") and isinstance(arm, ChangingArm):
            return arm.environment_of(list(arms))
    return entry if isinstance(entry, mab) else mab(entry)


def build_environment(entry: Any) -> Any:
    """The environment that the host's Evaluator makes of one entry of `"environment"`."""
    if isinstance(entry, ChangingEnvironment):
        return entry
    evaluator = object.__new__(host_module("Environment.Evaluator").Evaluator)
    evaluator.cfg, evaluator.envs = {"environment": [entry]}, []
    with quiet():
        evaluator.__initEnvironments__()
    return evaluator.envs[0]


def build_policy(entry: PolicyEntry, nbArms: int, streams: Streams) -> Policy:
    """What its constructor draws does not depend on the other policies in the list."""
    if not isinstance(entry, dict):
        return entry
    with seeded_globals(streams.key(Role.SETUP)):
        return entry["archtype"](nbArms, **entry.get("params", {}))


@dataclass(frozen=True)
class Game(SentToWorkers):
    """The arguments of an evaluator's `delayed_play`, and the streams that seed it."""

    evaluator: str
    environment: Any
    policy: Policy | Team
    horizon: int
    streams: Streams
    options: dict[str, Any] = field(default_factory=dict)
    is_quiet: bool = field(default_factory=_quiet.get)

    def play(self, repetition: int) -> GameResult:
        """The host's `Result` of that repetition."""
        environment = self.environment
        if isinstance(environment, ChangingEnvironment):
            noise_key = self.streams.key(Role.NOISE, repetition)
            environment = environment.for_repetition(noise_key, self.horizon)
        policy = copy_for_repetition(self.policy, self.streams, repetition)
        delayed_play = host_loop(self.evaluator)
        with seeded_for(self.policy, self.streams, repetition), quiet(self.is_quiet):
            return delayed_play(
                environment, policy, self.horizon, repeatId=repetition, **self.options
            )


def host_loop(evaluator: str) -> Callable[..., Any]:
    """The host's own `delayed_play`, also while a `DelayedPlay` stands in for it."""
    delayed_play = host_module(f"Environment.{evaluator}").delayed_play
    return getattr(delayed_play, "stands_for", delayed_play)


def play_in_host_loop(evaluator: Any, game: Game) -> Iterator[GameResult]:
    parallel = joblib.Parallel(
        evaluator.cfg["n_jobs"],
        return_as="generator",
        verbose=evaluator.cfg.get("verbosity", 0),
        max_nbytes=None,  # else joblib hands large arrays to its workers read-only
    )
    return parallel(joblib.delayed(game.play)(r) for r in range(evaluator.repetitions))


@runtime_checkable
class OwnEngine(Protocol):
    """An evaluator that plays its games by itself, and leaves the host to store them."""

    def _results_of(self, game: Game) -> Iterator[GameResult]:
        """Every repetition of the game, in order."""
