"""The means and the noise of some repetitions, a block of steps at a time."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from ..environments.base import ChangingMAB
from ..environments.feedback import DueSteps
from ..environments.history import HistoryMAB
from ..environments.linear import LinearMAB
from ..environments.noise import NoiseStreams, rule_of
from ..environments.replay import Sources
from ..environments.rewards import RewardRule
from ..kernels.streams import Role, Streams
from ..utils.arrays import Booleans, Floats, Integers

_BLOCK_STEPS = 2**16  # over all the repetitions of a chunk; larger arrays cost page faults
_BLOCK_MEANS = 2**20


class Block(NamedTuple):
    """Some steps of a problem, for all policies. Repetitions share an instance or have one each."""

    start: int
    # Restless instances share one table, in which a column lasts until the means change. A column
    # for each step would overflow the processor's cache.
    means: Floats  # (1, arms, columns), or (instances, arms, pulls) for rested arms
    columns: Integers  # (steps, instances): each step's column of `means`, if the arms are restless
    oracle: Floats  # (steps, instances)
    shocks: Floats  # (steps, repetitions)
    scales: Floats | None  # (instances, arms, steps), if the noise's size varies
    available: Booleans | None  # (instances, steps, arms), if some arm is ever absent
    due: Integers | None  # (steps, 1 or repetitions): the step at which each late reward arrives


class Moves(NamedTuple):
    """What one policy did in a block. Each is (steps, repetitions)."""

    choices: Integers
    collected: Floats  # the means of the chosen arms


def kind_of(instance: ChangingMAB) -> tuple[object, ...]:
    """A key that is equal for instances that can be played side by side."""
    rule = rule_of(instance.noise)
    rules = instance._late_feedback, instance._has_absences
    return rule.is_coin, rule.scales is None, rule.draw is None, *rules


class Blocks:
    """Cuts the games on `instances` into blocks. All the instances have the same `kind_of`."""

    def __init__(
        self, instances: Sequence[ChangingMAB], streams: Streams, repetitions: range, horizon: int
    ) -> None:
        self.instances, self.lanes, self.horizon = instances, len(repetitions), horizon
        self.repetitions = repetitions
        noise_keys, feedback = streams.keys(Role.NOISE, repetitions), instances[0]._late_feedback
        delay_keys = streams.keys(Role.DELAYS, repetitions)
        self.due_steps = DueSteps(feedback, delay_keys, horizon) if feedback else None
        self.rested, self.nbArms = instances[0].rested, instances[0].nbArms
        self.rules: list[RewardRule] = [rule_of(instance.noise) for instance in instances]
        noises = [instance.noise for instance in instances]
        if len({(noise.shock, tuple(noise.parameters)) for noise in noises}) == 1:
            self._noise = [NoiseStreams(noises[0], noise_keys)]
        else:
            self._noise = [
                NoiseStreams(noise, [key]) for noise, key in zip(noises, noise_keys, strict=True)
            ]
        # Each instance costs a few Python calls per block, so several instances get longer blocks.
        steps = _BLOCK_STEPS // max(self.lanes, 4) * (1 if len(instances) == 1 else 2)
        dimension = kind.dimension if (kind := instances[0]._feature_kind) else 1
        cells = self.nbArms * len(instances) * dimension
        self.length = max(1, min(steps, _BLOCK_MEANS // cells))
        #: None unless the means depend on past play.
        self.sources: Sources | None = None
        if isinstance(first := instances[0], HistoryMAB):
            self.sources = first._sources(instances, horizon)
            self._oracles = np.array([instance.block(0, horizon)[1] for instance in instances])

    def next(self, start: int) -> Block:
        stop = min(start + self.length, self.horizon)
        shocks = [streams.next(stop - start) for streams in self._noise]
        scales = None
        if self.rules[0].scales is not None:
            scales = np.array([rule.scales_of(start, stop) for rule in self.rules])
        drawn = shocks[0] if len(shocks) == 1 else np.hstack(shocks)
        due = self.due_steps.next(stop - start) if self.due_steps else None
        available = self._available(start, stop)
        return Block(start, *self._means(start, stop), drawn, scales, available, due)

    def _available(self, start: int, stop: int) -> Booleans | None:
        tables = [instance._availability for instance in self.instances if instance._availability]
        return np.array([table.at(np.arange(start, stop)) for table in tables]) if tables else None

    def _means(self, start: int, stop: int) -> tuple[Floats, Integers, Floats]:
        if self.sources:
            unused = np.zeros((stop - start, 1), np.uint32)
            return self.sources.tables, unused, self._oracles[:, start:stop].T.copy()
        parts = [instance._compact_block(start, stop) for instance in self.instances]
        tables, bests, durations = zip(*parts, strict=True)
        best = np.concatenate(bests)
        steps = np.arange(len(best), dtype=np.uint32).repeat(np.concatenate(durations))
        columns = steps.reshape(len(parts), -1).T.copy()
        return np.concatenate(tables, axis=1)[None], columns, best.take(columns)

    def features(self, block: Block) -> Floats:
        """The block's features, as (instances, steps, arms, dimension)."""
        steps = slice(block.start, block.start + len(block.shocks))
        parts = [cast(LinearMAB, instance).features[steps] for instance in self.instances]
        return np.array(parts, order="C")

    def rewards(self, block: Block, moves: Moves) -> Floats:
        """The rewards, as (steps, repetitions). Storing them would slow the compiled loop."""
        steps = np.arange(block.start, block.start + len(block.shocks))[:, None]
        own = (
            [np.s_[:, :]]
            if len(self.rules) == 1
            else [np.s_[:, i : i + 1] for i in range(self.lanes)]
        )
        return np.hstack(
            [
                rule.rewards(moves.collected[part], block.shocks[part], moves.choices[part], steps)
                for rule, part in zip(self.rules, own, strict=True)
            ]
        )
