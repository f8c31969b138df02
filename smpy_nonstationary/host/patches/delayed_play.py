"""Lets an evaluator store repetitions that were played elsewhere, with our seeds."""

import contextlib
import dataclasses
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...kernels.streams import Streams, fresh_key
from ...utils.arguments import integer
from ..games import Game
from ..modules import host_module
from ..protocols import GameResult
from ..repetition import host_loop
from .rebinding import rebound


def streams_of(evaluator: Any, envId: int) -> Streams:
    """With no `"seed"` in the configuration, an evaluator follows `np.random`, as the host does."""
    seed = evaluator.cfg.get("seed")
    return Streams(fresh_key() if seed is None else integer("seed", seed, 0), envId)


class DelayedPlay:
    """Stands for `delayed_play`. At each repetition 0 it starts all those of the next game."""

    def __init__(
        self,
        evaluator: str,
        games: Sequence[Game],
        results_of: Callable[[Game], Iterator[GameResult]],
    ) -> None:
        self.stands_for = host_loop(evaluator)
        self._evaluator, self._games, self._results_of = evaluator, iter(games), results_of
        self._results: Iterator[GameResult] = iter(())

    def __call__(self, *args: Any, repeatId: int, **kwargs: Any) -> GameResult:
        if repeatId == 0:
            self.finish()
            given = inspect.signature(self.stands_for).bind(*args, **kwargs).arguments
            options = dict(list(given.items())[3:])  # after the environment, policy and horizon
            self._results = self._results_of(
                dataclasses.replace(next(self._games), options=options)
            )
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
