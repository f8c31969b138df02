"""Lets an evaluator store repetitions that were played elsewhere, with our seeds."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import joblib

from ...kernels.streams import Streams, fresh_key
from ...utils.arguments import integer
from ..modules import host_module
from ..repetition import Game, host_loop
from .rebinding import rebound

REFUSED_OPTIONS = {
    "cache_rewards": "it draws the rewards without regard to time",
    "random_shuffle": "the host scores shuffled arms wrongly",
    "random_invert": "the host scores inverted arms wrongly",
}


def refuse_unsound_options(configuration: Any) -> None:
    for option, reason in REFUSED_OPTIONS.items():
        if configuration.get(option):
            raise ValueError(
                f"{option} must be False with a changing environment, "
                f"not {configuration[option]!r}: {reason}"
            )


def streams_of(evaluator: Any, envId: int) -> Streams:
    """With no `"seed"` in the configuration, an evaluator follows `np.random`, as the host does."""
    seed = evaluator.cfg.get("seed")
    return Streams(fresh_key() if seed is None else integer("seed", seed, 0), envId)


def play_in_host_loop(evaluator: Any, game: Game) -> Iterator[Any]:
    parallel = joblib.Parallel(
        evaluator.cfg["n_jobs"],
        return_as="generator",
        verbose=evaluator.cfg.get("verbosity", 0),
        max_nbytes=None,  # else joblib hands large arrays to its workers read-only
    )
    return parallel(joblib.delayed(game.play)(r) for r in range(evaluator.repetitions))


class DelayedPlay:
    """Stands for `delayed_play`. At each repetition 0 it starts all the repetitions of a game."""

    def __init__(
        self, evaluator: str, streams: Streams, results_of: Callable[[Game], Iterator[Any]]
    ) -> None:
        self.stands_for = host_loop(evaluator)
        self._evaluator, self._streams, self._results_of = evaluator, streams, results_of
        self._results: Iterator[Any] = iter(())

    def __call__(self, *args: Any, repeatId: int, **kwargs: Any) -> Any:
        if repeatId == 0:
            self.finish()
            given = inspect.signature(self.stands_for).bind(*args, **kwargs).arguments
            environment, policy, horizon = (given.pop(name) for name in list(given)[:3])
            game = Game(self._evaluator, environment, policy, horizon, self._streams, dict(given))
            self._results = self._results_of(game)
        return next(self._results)

    def finish(self) -> None:
        """Run the source to its end, so that it can release its workers."""
        next(self._results, None)

    @contextlib.contextmanager
    def into(self, evaluator: Any) -> Iterator[None]:
        module = host_module(f"Environment.{self._evaluator}")
        with rebound(module, delayed_play=self), rebound(evaluator, useJoblib=False):
            yield
        self.finish()
