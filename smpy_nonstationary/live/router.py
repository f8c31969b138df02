"""SelfTuningBatchUCB for live traffic, with named arms and known probabilities."""

import numbers
import secrets
import threading
from collections.abc import Iterable, Mapping, Set
from typing import Self

import numpy as np

from ..policies.parts import self_tuning_rule as rule
from ..utils.arguments import finite_reward, integer, number, refusal
from ..utils.arrays import Booleans
from . import stored
from .routing import Routing

Name = str | int
_MOST_REQUESTS = 10**8  # each is a step of the policy, so these take some seconds
_MOST_TRIALS = 10**12


def _name(arm: object) -> Name:
    if isinstance(arm, bool) or not isinstance(arm, str | numbers.Integral):
        raise refusal("an arm's name", arm, "a string or an integer")
    return str.__str__(arm) if isinstance(arm, str) else int(arm)


def _listed(argument: str, arms: Iterable[Name]) -> list[Name]:
    is_collection = np.iterable(arms) and not isinstance(arms, str | bytes)
    if not is_collection or not (names := [_name(arm) for arm in arms]):
        raise refusal(argument, arms, "a collection of at least one name")
    return names


def _count(name: str, value: int, at_least: int, at_most: int) -> int:
    if integer(name, value, at_least) > at_most:
        raise refusal(name, value, f"at most {at_most:,} in one call")
    return int(value)


def _available(arms: Iterable[Name] | None) -> list[Name] | None:
    if isinstance(arms, Mapping):  # whose values may say False
        raise refusal("available", arms, "the names of the available arms alone")
    return None if arms is None else _listed("available", arms)


def _key(seed: int | None, *history: int) -> int:
    """Not from np.random, whose state forked workers share."""
    if seed is None:
        return secrets.randbits(64)
    sequence = np.random.SeedSequence(integer("seed", seed, 0), spawn_key=history)
    return int(sequence.generate_state(1, np.uint64)[0])


class Router:
    """Route live requests among named arms whose rewards change, and come late.

    It plays `SelfTuningBatchUCB`, so there is nothing to tune and rewards may have any scale, with
    higher being better. Each available arm gets the probability `min_share`, and the policy's
    choice gets the rest. Any thread may call any method. One that raises `ValueError` has changed
    nothing.

    Parameters
    ----------
    arms : collection of str or int
        The arms' names.
    min_share : float, default 0.02
        The least probability of an available arm, from 0 to one over the number of arms.
    seed : int, optional
        Fixes the random draws. Without it, they are seeded by the operating system.

    Examples
    --------
    >>> router = Router(["north", "south"], min_share=0.02, seed=0)
    >>> router.observe_counts("north", successes=950, trials=1000)
    >>> router.observe_counts("south", successes=600, trials=1000)
    >>> arm, probability = router.choose()
    >>> arm, probability
    ('north', 0.98)
    >>> router.observe(arm, 1.0)
    """

    __slots__ = ("__weakref__", "_lock", "_min_share", "_names", "_owed", "_places", "_routing")

    def __init__(
        self, arms: Iterable[Name], min_share: float = 0.02, seed: int | None = None
    ) -> None:
        names = _listed("arms", arms)
        if isinstance(arms, Set):  # whose order differs from one process to the next
            names.sort(key=repr)
        self._start(names, min_share, Routing.new(len(names), _key(seed)))

    def _start(self, names: list[Name], min_share: float, routing: Routing) -> None:
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"the arms' names must differ, but {twice!r} is there twice")
        self._lock, self._min_share = threading.Lock(), self._checked_share(min_share, len(names))
        #: The choices that have had no reward yet, of retired arms too.
        self._owed: dict[Name, int] = {}
        self._use(names, routing)

    def _use(self, names: list[Name], routing: Routing) -> None:
        self._names, self._routing = names, routing
        self._places = {name: place for place, name in enumerate(names)}

    @property
    def arms(self) -> tuple[Name, ...]:
        """The names of the arms that are not retired."""
        return tuple(self._names)

    @property
    def min_share(self) -> float:
        """The least probability of an available arm. It may be assigned, and nothing is lost."""
        return self._min_share

    @min_share.setter
    def min_share(self, min_share: float) -> None:
        with self._lock:
            self._min_share = self._checked_share(min_share, len(self._names))

    def choose(self, available: Iterable[Name] | None = None) -> tuple[Name, float]:
        """Choose the arm for one request. Any number of choices may await their rewards.

        Parameters
        ----------
        available : collection of names, optional
            The arms that can take this request. By default, all.

        Returns
        -------
        arm : str or int
            The arm's name.
        probability : float
            The probability with which it was just drawn. Log it, to weigh the reward later.
        """
        names = _available(available)
        with self._lock:
            place, probability = self._routing.choose(self._allowed(names), self._min_share)
            arm = self._names[place]
            self._owed[arm] = self._owed.get(arm, 0) + 1
        return arm, probability

    def observe(self, arm: Name, reward: float) -> None:
        """Learn from one reward, at any time after its choice. The router need not have made it.

        Parameters
        ----------
        arm : str or int
            The arm that was played. A retired one is accepted while it has unanswered choices.
        reward : float
            Any finite number. True and False count as 1 and 0.
        """
        arm, reward = arm if type(arm) is str else _name(arm), finite_reward(reward)
        with self._lock:
            if (place := self._answered(arm, 1)) is not None:
                self._routing.observe(place, reward)

    def observe_counts(self, arm: Name, successes: int, trials: int) -> None:
        """Learn from many rewards of 1 and 0 at once, in the time of a single one.

        Parameters
        ----------
        arm : str or int
            The arm that was played, as in `observe`.
        successes : int
            The rewards of 1.
        trials : int
            All the rewards since this arm's last report, and not a running total.
        """
        arm, trials = _name(arm), _count("trials", trials, 0, _MOST_TRIALS)
        if (successes := integer("successes", successes, 0)) > trials:
            raise refusal("successes", successes, f"at most the {trials:,} trials")
        with self._lock:
            if (place := self._answered(arm, trials)) is not None and trials:
                self._routing.observe_counts(place, successes, trials)

    def shares(self, requests: int, available: Iterable[Name] | None = None) -> dict[Name, float]:
        """Split the next requests, for a balancer that takes weights. The router does not change.

        Parameters
        ----------
        requests : int
            How many will come before their rewards are reported. At most 10⁸.
        available : collection of names, optional
            The arms that can take them. By default, all.

        Returns
        -------
        dict
            Each of those arms' mean probability over that many calls of `choose`. They add up to 1.
        """
        requests = _count("requests", requests, 1, _MOST_REQUESTS)
        listed = _available(available)
        with self._lock:
            names, allowed, min_share = self._names, self._allowed(listed), self._min_share
            routing = self._routing.copy()
        shares = routing.shares(allowed, min_share, requests)
        return {name: shares[place] for place, name in enumerate(names) if allowed[place]}

    def estimates(self) -> dict[Name, float]:
        """Estimate the arms' present means.

        Returns
        -------
        dict
            Each arm's mean as of its latest reward. It is NaN until the arm has one.
        """
        with self._lock:
            means, _ = rule.estimates(self._routing.state)
            return dict(zip(self._names, means.tolist(), strict=True))

    def add_arm(self, arm: Name) -> None:
        """Add an arm, which is tried at once. The others keep what they have learned.

        Parameters
        ----------
        arm : str or int
            A name that no present arm has. A retired one comes back with nothing remembered, and
            takes the rewards that are still owed under its name.
        """
        arm = _name(arm)
        with self._lock:
            if arm in self._places:
                raise ValueError(f"the router already has the arm {arm!r}")
            self._checked_share(self._min_share, len(self._names) + 1)
            kept = list(range(len(self._names)))
            self._use([*self._names, arm], self._routing.with_arms(kept, added=1))

    def remove_arm(self, arm: Name) -> None:
        """Retire an arm, and forget it. The rewards that it still owes are accepted and dropped.

        Parameters
        ----------
        arm : str or int
            Any arm but the only one.
        """
        arm = _name(arm)
        with self._lock:
            gone = self._place(arm)
            if not (kept := [place for place in range(len(self._names)) if place != gone]):
                raise ValueError(f"{arm!r} is the router's only arm. Add another first")
            self._use([self._names[place] for place in kept], self._routing.with_arms(kept, 0))

    def to_json(self) -> str:
        """Store the router.

        Returns
        -------
        str
            Strict JSON in ASCII, with the format's version. Its size does not grow with traffic.
        """
        with self._lock:
            state, owed = self._routing.state, sorted(self._owed.items(), key=repr)
            return stored.dumps(stored.Stored(self._names, owed, self._min_share, state))

    @classmethod
    def from_json(cls, text: str | bytes, seed: int | None = None) -> Self:
        """Restore a router. No code is run, and a damaged text raises `ValueError`.

        Parameters
        ----------
        text : str or bytes
            What `to_json` returned, in this release or an earlier one.
        seed : int, optional
            Gives this copy a random stream of its own, as each worker should have. The stream
            depends on the text too, so a worker may load each newer one with the same seed. Without
            a seed, the copy goes on exactly as the stored router would.

        Returns
        -------
        Router
            The copy.
        """
        router = cls.__new__(cls)
        router.__setstate__(text)
        if seed is not None:
            head = router._routing.state.head
            head["rng"] = _key(seed, *(int(head[field][0]) for field in ("rng", "t", "choices")))
        return router

    def __getstate__(self) -> str:
        return self.to_json()

    def __setstate__(self, text: str | bytes) -> None:
        arms, owed, min_share, state = stored.loads(text)
        self._start(_listed("arms", arms), min_share, Routing(state))
        self._owed = {_name(arm): integer('a count in "owed"', count) for arm, count in owed}

    def __repr__(self) -> str:
        return f"Router({self._names!r}, min_share={self._min_share!r})"

    @staticmethod
    def _checked_share(min_share: float, nbArms: int) -> float:
        if number("min_share", min_share, at_least=0) > 1 / nbArms:
            raise refusal("min_share", min_share, f"at most 1/{nbArms}, for {nbArms} arms")
        return float(min_share)

    def _place(self, arm: Name) -> int:
        if arm not in self._places:
            raise ValueError(f"the router has no arm {arm!r}. Its arms are {self._names!r}")
        return self._places[arm]

    def _allowed(self, names: list[Name] | None) -> Booleans:
        if names is None:
            return self._routing.every_arm
        allowed = np.zeros(len(self._names), dtype=bool)
        for name in names:
            allowed[self._place(name)] = True
        return allowed

    def _answered(self, arm: Name, rewards: int) -> int | None:
        """Count off the arm's choices. Its place, or None if it is retired."""
        owed = self._owed.get(arm, 0)
        place = self._places.get(arm) if owed >= max(rewards, 1) else self._place(arm)
        if owed > rewards:
            self._owed[arm] = owed - rewards
        elif owed:
            del self._owed[arm]
        return place
