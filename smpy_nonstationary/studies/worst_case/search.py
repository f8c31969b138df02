"""One policy's search: explore every family, refine the most promising, and polish the best."""

import functools
import itertools
import math
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import qmc

from ...engine.plan import Plan, make_plan
from ...environments.random import ListedMAB
from ...environments.restless import RestlessMAB
from ...host.protocols import PolicyEntry
from ...results.results import Failure, Results
from ...utils.arrays import Floats
from .families import FAMILIES, Family, Problem

_REFINED_FAMILIES = 3
_FINALISTS = 4
#: How many times more games a candidate plays in each later stage, as the differences shrink.
_MORE_GAMES = 4
_STEPS_FOR_A_CANDIDATE = 20_000  # as a longer game's regret is less noisy, it needs fewer


class Effort(NamedTuple):
    """The sizes of a search."""

    points: int  # of each family
    population: int
    generations: int
    games: int  # of each candidate

    @classmethod
    def of(cls, effort: float, horizon: int) -> Self:
        """The games that it plays are roughly in proportion to `effort`."""
        root = effort ** (1 / 3)
        games = min(_STEPS_FOR_A_CANDIDATE / horizon, 12) * root
        points = 2 ** max(round(math.log2(64 * root**2)), 3)
        return cls(points, max(round(16 * root), 6), max(round(6 * root), 1), max(round(games), 1))

    @property
    def total(self) -> int:
        """The games of the whole search, at most."""
        evolving = self.population * (self.generations + 1)
        refining = _REFINED_FAMILIES * (evolving + _MORE_GAMES * _FINALISTS)
        polishing = _MORE_GAMES * (evolving + _MORE_GAMES * _FINALISTS)
        return self.games * (len(FAMILIES) * self.points + refining + polishing)


class Found(NamedTuple):
    family: str
    environment: RestlessMAB
    #: The regret in each fresh game, or NaN if the policy failed on that environment.
    regrets: Floats
    failure: Failure | None = None


class _FailedError(Exception):
    """Carries a policy's failure out of the optimiser."""


@functools.lru_cache(maxsize=1024)
def _candidate(family: Family, point: tuple[float, ...], problem: Problem) -> RestlessMAB:
    """This is cached, since all policies explore the same points."""
    return family.environment(np.array(point), problem)


@dataclass(frozen=True)
class Search:
    """One policy's search. It is independent of other policies and workers, so it can resume."""

    policy: PolicyEntry
    label: str
    problem: Problem
    effort: Effort
    seed: int
    n_jobs: int | None
    engine: str
    #: Plays a plan, under the name of its stage.
    play: Callable[[Plan, str], Results]

    def run(self, repetitions: int) -> Found:
        try:
            family, point = self._winner()
            regrets = self._regrets(family, point[None], repetitions, "measuring")[0]
        except _FailedError as error:
            return error.args[0]._replace(regrets=np.full(repetitions, np.nan))
        return Found(family.name, self._named(family, point), regrets)

    def _winner(self) -> tuple[Family, Floats]:
        explored = {family: self._explored(family) for family in FAMILIES}
        promising = sorted(FAMILIES, key=lambda family: -explored[family][1][:3].mean())
        size, games = self.effort.population, self.effort.games
        refined = {
            family: self._refined(family, explored[family][0][:size], games, "refining")
            for family in promising[:_REFINED_FAMILIES]
        }
        family = max(refined, key=lambda family: refined[family][1])
        population, _ = self._refined(family, refined[family][0], _MORE_GAMES * games, "polishing")
        return family, population[0]

    def _explored(self, family: Family) -> tuple[Floats, Floats]:
        """Sobol points and their mean regrets, the highest first."""
        sobol = qmc.Sobol(family.dimensions, rng=self._key(family, "points"))
        points = sobol.random(self.effort.points)
        regrets = self._regrets(family, points, self.effort.games, "exploring").mean(axis=1)
        order = np.argsort(-regrets, kind="stable")
        return points[order], regrets[order]

    def _refined(
        self, family: Family, population: Floats, games: int, stage: str
    ) -> tuple[Floats, float]:
        """The points after differential evolution, the best first, and that one's mean regret.

        Evolution favours points that were lucky, so the best few are compared again on more games.
        """
        generation = itertools.count()

        def loss(points: Floats) -> Floats:
            name = f"{stage} {next(generation)}"
            return -self._regrets(family, points.T, games, name).mean(axis=1)

        result = differential_evolution(
            loss,
            [(0, 1)] * family.dimensions,
            init=population,
            maxiter=self.effort.generations,
            tol=0,
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=self._key(family, stage),
        )
        points = result.population[np.argsort(result.population_energies, kind="stable")]
        raced = self._regrets(family, points[:_FINALISTS], _MORE_GAMES * games, f"{stage} race")
        regrets = raced.mean(axis=1)
        points[:_FINALISTS] = points[np.argsort(-regrets, kind="stable")]
        return points, regrets.max()

    def _regrets(self, family: Family, points: Floats, games: int, stage: str) -> Floats:
        """The final regrets, as (points, games). No two stages share a game."""
        candidates = [_candidate(family, tuple(point), self.problem) for point in points]
        configuration = {
            "horizon": self.problem.horizon,
            "repetitions": len(points) * games,
            "seed": self._key(family, stage),
            "n_jobs": self.n_jobs,
            "environment": [ListedMAB(candidates, games) if len(points) > 1 else candidates[0]],
            "policies": [self.policy],
        }
        with warnings.catch_warnings(action="ignore"):  # `Study` already gave these warnings
            plan = make_plan(configuration, self.engine)
        results = self.play(plan, f"{family.name}, {stage}")
        for failure in results.errors:
            culprit = self._named(family, points[failure.repetition // games])
            raise _FailedError(Found(family.name, culprit, np.empty(0), failure))
        return results.final_regret.reshape(len(points), games)

    def _key(self, family: Family, purpose: str) -> int:
        keys = np.random.SeedSequence([self.seed, zlib.crc32(f"{family.name} {purpose}".encode())])
        return int(keys.generate_state(1)[0])

    def _named(self, family: Family, point: Floats) -> RestlessMAB:
        name = f"The worst case found for {self.label}: {family.name}"
        return family.environment(point, self.problem, name)
