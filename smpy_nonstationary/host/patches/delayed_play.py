"""Lets an evaluator store repetitions that were played elsewhere, with our seeds."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from ...kernels.streams import Streams, fresh_key
from ...utils.arguments import integer
from ..modules import host_module
from ..protocols import GameResult
from ..repetition import Game, host_loop
from .rebinding import rebound


def streams_of(evaluator: Any, envId: int) -> Streams:
    """With no `"seed"` in the configuration, an evaluator follows `np.random`, as the host does."""
    seed = evaluator.cfg.get("seed")
    return Streams(fresh_key() if seed is None else integer("seed", seed, 0), envId)


class DelayedPlay:
    """Stands for `delayed_play`. At each repetition 0 it starts all the repetitions of a game."""

    def __init__(
        self, evaluator: str, streams: Streams, results_of: Callable[[Game], Iterator[GameResult]]
    ) -> None:
        self.stands_for = host_loop(evaluator)
        self._evaluator, self._streams, self._results_of = evaluator, streams, results_of
        self._results: Iterator[GameResult] = iter(())

    def __call__(self, *args: Any, repeatId: int, **kwargs: Any) -> GameResult:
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
