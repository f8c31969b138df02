"""SelfTuningUCB for live traffic, with named arms and known probabilities."""

import numbers
import os
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from typing import NamedTuple, Self

import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from ..policies.core.state import State
from ..policies.parts import self_tuning_rule as rule
from ..utils.arguments import finite_reward, integer, number, refusal
from . import routing, stored
from .overdue import Overdue
from .window import Window

Name = str | int
Clock = Callable[[], float]
_MOST_REQUESTS = 10**8  # each is a step of the policy, so these take some seconds
_MOST_TRIALS = 10**12
_SUMMARY_REQUESTS = 1000
_Z_95 = 1.96

# One lock serialises the calls of all routers, so that a fork can wait for them, and for numba.
# Otherwise the child would inherit a half-made change, and a lock that nobody will release.
_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    for _lock in (global_compiler_lock, _LOCK):  # a fork takes them in the reverse order
        os.register_at_fork(
            before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
        )


class _Choice(NamedTuple):
    arm: Name
    probability: float


class Decision(_Choice):
    """What `Router.choose` returns. It unpacks as `(arm, probability)`.

    Attributes
    ----------
    arm : str or int
        The arm's name.
    probability : float
        The probability with which it was drawn. Log it, to weigh the reward later.
    id : str
        What `Router.resolve` takes. It is drawn by the operating system, whatever the
        router's seed.
    """

    id: str


def _name(arm: object) -> Name:
    if isinstance(arm, bool) or not isinstance(arm, str | numbers.Integral):
        raise refusal("an arm's name", arm, "a string or an integer")
    return str.__str__(arm) if isinstance(arm, str) else int(arm)


def _listed(argument: str, arms: Iterable[Name]) -> list[Name]:
    is_collection = np.iterable(arms) and not isinstance(arms, str | bytes)
    if not is_collection or not (names := [_name(arm) for arm in arms]):
        raise refusal(argument, arms, "a collection of at least one name")
    return names


def _count(name: str, value: object, at_least: int, at_most: int) -> int:
    if (count := integer(name, value, at_least)) > at_most:
        raise refusal(name, value, f"at most {at_most:,} in one call")
    return count


def _checked_share(min_share: float | None, nbArms: int) -> float | None:
    if min_share is None:
        return None
    if number("min_share", min_share, at_least=0) > 1 / nbArms:
        raise refusal("min_share", min_share, f"at most 1/{nbArms}, for {nbArms} arms")
    return float(min_share)


def _key(seed: int | None, *history: int) -> int:
    """A key for the random draws. It avoids np.random, whose state forked workers share."""
    if seed is None:
        return secrets.randbits(64)
    sequence = np.random.SeedSequence(integer("seed", seed, 0), spawn_key=history)
    return int(sequence.generate_state(1, np.uint64)[0])


class Router:
    """Route live requests among named arms whose rewards change and may come late.

    It plays `SelfTuningUCB`, so there is nothing to tune and rewards may have any scale, with
    higher being better. Each available arm gets the probability `min_share`, and the policy's
    choice gets the rest. Any thread may call any method, and a forked process gets a copy with
    random draws of its own. A call that raises `ValueError` has changed nothing.

    Parameters
    ----------
    arms : collection of str or int
        The arms' names.
    min_share : float, optional
        The least probability of an available arm, from 0 to one over the number of arms. By
        default, the available arms share 1% of the traffic.
    seed : int, optional
        Fixes the random draws. Without it, they are seeded by the operating system.
    window : float, optional
        The seconds for which a decision takes rewards, through `resolve`. Decisions are learned
        from in their own order, as their windows close. With no window, rewards go to `observe`.
    default_reward : float, default 0
        The reward of a decision that gets none. With no window, it is that of a choice that is long
        overdue, if only successes are reported. It should be below the reward of a success.
    clock : callable, default time.time
        Returns the time in seconds. If it jumps back, no time passes in that jump.
    max_pending : int, default 1,000,000
        The most decisions to keep open. Beyond it, the oldest windows close early, with a warning.

    Examples
    --------
    >>> now = 0.0
    >>> router = Router(["north", "south"], window=600, clock=lambda: now, seed=0)
    >>> decision = router.choose(available=["north"])
    >>> router.resolve(decision.id, 12.5)
    True
    >>> now += 600
    >>> router.estimates()
    {'north': 12.5, 'south': nan}
    """

    __slots__ = (
        *("__weakref__", "_choose", "_clock", "_every_arm", "_learn", "_learn_counts"),
        *("_min_share", "_names", "_owed", "_pending", "_places", "_process", "_state"),
    )

    def __init__(
        self,
        arms: Iterable[Name],
        min_share: float | None = None,
        seed: int | None = None,
        *,
        window: float | None = None,
        default_reward: float = 0.0,
        clock: Clock = time.time,
        max_pending: int = 10**6,
    ) -> None:
        names = _listed("arms", arms)
        if isinstance(arms, Set):  # whose order differs from one process to the next
            names.sort(key=repr)
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"the arms' names must differ, but {twice!r} is there twice")
        if not callable(clock):
            raise refusal("clock", clock, "a function that returns the time in seconds")
        self._min_share, self._clock = _checked_share(min_share, len(names)), clock
        default_reward = number("default_reward", default_reward)
        max_pending = integer("max_pending", max_pending)
        self._pending: Window | Overdue
        if window is None:
            self._pending = Overdue(len(names), default_reward, max_pending)
        else:
            window = number("window", window, above=0)
            self._pending = Window(window, default_reward, max_pending, clock)
        #: With no window, each arm's choices that have had no reward. It includes retired arms.
        self._owed: Counter[Name] = Counter()
        self._use(names, rule.new_state(len(names)))
        self._process, self._state.head["rng"] = os.getpid(), _key(seed)

    def _use(self, names: list[Name], state: State) -> None:
        self._names, self._state = names, state
        self._places = {name: place for place, name in enumerate(names)}
        self._every_arm = every_arm = np.ones(len(names), dtype=bool)
        self._choose = routing.bound(routing.choose, state, ((every_arm, every_arm, 0.0),))
        self._learn = routing.bound(routing.learn, state, (0, 0.0))
        self._learn_counts = routing.bound(rule.update_from_counts, state, (0, 0.0, 0, False))

    @property
    def arms(self) -> tuple[Name, ...]:
        """The names of the arms that are not retired."""
        return tuple(self._names)

    @property
    def min_share(self) -> float | None:
        """The least probability of an available arm, or None for 1% in all. It may be assigned."""
        return self._min_share

    @min_share.setter
    def min_share(self, min_share: float | None) -> None:
        with _LOCK:
            self._min_share = _checked_share(min_share, len(self._names))

    def choose(self, available: Iterable[Name] | None = None) -> Decision:
        """Choose the arm for one request. Any number of choices may await their rewards.

        Parameters
        ----------
        available : collection of names, optional
            The arms that can take this request. By default, all.

        Returns
        -------
        Decision
            Its `arm`, the `probability` with which that was drawn, and its `id`.
        """
        with _LOCK:
            place, probability = self._choose((self._offer(available),))
            decision = Decision(self._names[place], probability)
            decision.id = str(int.from_bytes(os.urandom(8)))
            self._pending.add(place, decision.id)
            if self._pending.window is None:
                self._owed[decision.arm] += 1
        return decision

    def resolve(self, decision_id: str, reward: float) -> bool:
        """Add a reward to a decision, in a router that has a window.

        Parameters
        ----------
        decision_id : str
            The decision's `id`.
        reward : float
            Any finite number. The rewards of one decision add up.

        Returns
        -------
        bool
            False, and the reward is dropped, if the decision's window has closed or this router
            does not know it.
        """
        if not isinstance(decision_id, str):
            raise refusal("decision_id", decision_id, "a decision's id, which is a string")
        reward = finite_reward(reward)
        with _LOCK:
            self._catch_up()
            return self._pending.resolve(decision_id, reward)

    def observe(self, arm: Name, reward: float) -> None:
        """Learn from one reward, at any time after its choice. The router need not have made it.

        With a window, this is only for choices that the router did not make, such as history. It
        warns if decisions are open, since their rewards must go to `resolve`.

        Parameters
        ----------
        arm : str or int
            The arm that was played. A retired one is accepted while it has unanswered choices.
        reward : float
            Any finite number. True and False count as 1 and 0.
        """
        arm, reward = arm if type(arm) is str else _name(arm), finite_reward(reward)
        with _LOCK:
            if (place := self._report(arm, reward, 1)) is not None:
                self._learn((place, reward))

    def observe_counts(
        self,
        arm: Name,
        successes: int | None = None,
        trials: int | None = None,
        *,
        total: float | None = None,
    ) -> None:
        """Learn from many rewards at once. It takes no longer than learning from one.

        Parameters
        ----------
        arm : str or int
            The arm that was played, as in `observe`.
        successes : int, optional
            The number of rewards of 1, if all the others are 0.
        trials : int
            The number of rewards since this arm's last report, and not a running count.
        total : float, optional
            The sum of the rewards, in place of `successes`, if they are amounts.
        """
        arm, trials = _name(arm), _count("trials", trials, 0, _MOST_TRIALS)
        if (successes is None) == (total is None):
            raise ValueError("observe_counts needs either successes or total")
        if total is None and (total := integer("successes", successes, 0)) > trials:
            raise refusal("successes", successes, f"at most the {trials:,} trials")
        if (total := number("total", total)) and not trials:
            raise refusal("total", total, "0 when there are no trials")
        with _LOCK:
            if (place := self._report(arm, total / max(trials, 1), trials)) is not None:
                self._learn_counts((place, total, trials, successes is not None))

    def shares(self, requests: int, available: Iterable[Name] | None = None) -> dict[Name, float]:
        """Split the next requests, for a balancer that takes weights. It makes no choice.

        Parameters
        ----------
        requests : int
            How many will come before their rewards are reported. At most 10⁸.
        available : collection of names, optional
            The arms that can take them. By default, all.

        Returns
        -------
        dict
            Each available arm's mean probability over that many calls of `choose`. They sum to 1.
        """
        requests = _count("requests", requests, 1, _MOST_REQUESTS)
        with _LOCK:
            names, offer = self._names, self._offer(available)
            copy = State(*(part.copy() for part in self._state))
        shares = routing.shares(copy, offer, requests)
        return {name: shares[place] for place, name in enumerate(names) if offer[0][place]}

    def estimates(self) -> dict[Name, float]:
        """Estimate the arms' present means.

        Returns
        -------
        dict
            Each arm's mean as of its latest reward. It is NaN until the arm has one.
        """
        with _LOCK:
            self._catch_up()
            means, _ = rule.estimates(self._state)
            return dict(zip(self._names, means.tolist(), strict=True))

    def summary(self) -> list[dict[str, Name | float]]:
        """Describe each arm, for a dashboard or for `pandas.DataFrame`.

        Returns
        -------
        list of dict
            For each arm: its name `arm`; the `trials` that it has learned from; the choices that
            are still `pending`; the `estimate` of its mean, with a 95% interval from `ci_low` to
            `ci_high`; and its `share` of the next 1,000 requests. What is not yet known is NaN.
        """
        with _LOCK:
            shares, state = self.shares(_SUMMARY_REQUESTS), self._state
            (means, errors), pending = rule.estimates(state), self._pending.pending()
            return [
                {
                    "arm": arm,
                    "trials": int(state.arms["pulls"][place]),
                    "pending": pending[place],
                    "estimate": float(means[place]),
                    "ci_low": float(means[place] - _Z_95 * errors[place]),
                    "ci_high": float(means[place] + _Z_95 * errors[place]),
                    "share": shares[arm],
                }
                for place, arm in enumerate(self._names)
            ]

    def add_arm(self, arm: Name) -> None:
        """Add an arm, which is tried at once. The others keep what they have learned.

        Parameters
        ----------
        arm : str or int
            A name that no present arm has. A retired one comes back with nothing remembered.
            `observe` cannot tell its rewards from those still owed under its name; `resolve` can.
        """
        arm = _name(arm)
        with _LOCK:
            if arm in self._places:
                raise ValueError(f"the router already has the arm {arm!r}")
            _checked_share(self._min_share, len(self._names) + 1)
            self._rearrange(list(range(len(self._names))), added=[arm])

    def remove_arm(self, arm: Name) -> None:
        """Retire an arm, and forget it. Rewards for its earlier choices are accepted and dropped.

        Parameters
        ----------
        arm : str or int
            Any arm but the only one.
        """
        arm = _name(arm)
        with _LOCK:
            gone = self._place(arm)
            if not (kept := [place for place in range(len(self._names)) if place != gone]):
                raise ValueError(f"{arm!r} is the router's only arm. Add another first")
            self._rearrange(kept, added=[])

    def to_json(self) -> str:
        """Store the router, with its pending decisions.

        Returns
        -------
        str
            Strict JSON in ASCII, with the format's version.
        """
        with _LOCK:
            self._catch_up()
            owed = sorted((+self._owed).items(), key=repr)
            settings = {"arms": self._names, "min_share": self._min_share}
            settings |= {name: getattr(self._pending, name) for name in stored.PENDING_SETTINGS}
            pending, state = self._pending.columns(), stored.state_columns(self._state)
        return stored.dumps(settings, owed, pending, state)

    @classmethod
    def from_json(
        cls, text: str | bytes, seed: int | None = None, clock: Clock = time.time
    ) -> Self:
        """Restore a router. No code is run, and a damaged text raises `ValueError`.

        Parameters
        ----------
        text : str or bytes
            What `to_json` returned, in this release or an earlier one.
        seed : int, optional
            Gives this copy a random stream of its own, as each worker should have. The stream
            depends on the text too, so a worker may load each newer one with the same seed. Without
            a seed, the copy goes on exactly as the stored router would.
        clock : callable, default time.time
            The stored router's clock. The time since it was stored counts towards the windows.

        Returns
        -------
        Router
            The copy.
        """
        router = cls.__new__(cls)
        router.__setstate__((text, clock))
        if seed is not None:
            head = router._state.head
            head["rng"] = _key(seed, *(int(head[field][0]) for field in ("rng", "t", "choices")))
        return router

    def __getstate__(self) -> tuple[str, Clock]:
        return self.to_json(), self._clock

    def __setstate__(self, pickled: tuple[str | bytes, Clock] | str) -> None:
        text, clock = pickled if isinstance(pickled, tuple) else (pickled, time.time)  # format 1
        settings, owed, pending, state = stored.loads(text)
        Router.__init__(self, clock=clock, **settings)
        self._use(self._names, state)
        self._owed.update({_name(arm): integer('a count in "owed"', n) for arm, n in owed})
        if pending:
            if pending.keys() != self._pending.columns().keys():
                raise ValueError('a stored router cannot gain or lose its "window"')
            self._pending.restore(pending)

    def __repr__(self) -> str:
        return (
            f"Router({self._names!r}, min_share={self._min_share}, window={self._pending.window})"
        )

    def _catch_up(self) -> None:
        """Learn from the decisions that are due. After a fork, first take a new random key."""
        if self._process != os.getpid():
            self._process, self._state.head["rng"] = os.getpid(), _key(None)
        for place_and_reward in self._pending.due():
            self._learn(place_and_reward)

    def _rearrange(self, kept: list[int], added: list[Name]) -> None:
        """Keep the arms at those places, and append new ones."""
        old, state = self._state, rule.new_state(len(kept) + len(added))
        state.head[:], state.tape[:] = old.head, old.tape
        state.arms["chosen_at"] = old.head["choices"]
        state.arms[: len(kept)], state.table[: len(kept)] = old.arms[kept], old.table[kept]
        routing.bound(rule.pace_checks, state, ())(())
        self._use([self._names[place] for place in kept] + added, state)
        self._pending.rearrange(kept, len(added))

    def _offer(self, available: Iterable[Name] | None) -> routing.Offer:
        if isinstance(available, Mapping):  # whose values may say False
            raise refusal("available", available, "the names of the available arms alone")
        allowed = self._every_arm
        if available is not None:
            allowed = np.zeros(len(allowed), dtype=bool)
            for name in _listed("available", available):
                allowed[self._place(name)] = True
        self._catch_up()
        if (min_share := self._min_share) is None:
            min_share = routing.DEFAULT_FLOOR / int(np.count_nonzero(allowed))
        return allowed, self._pending.contenders(allowed), min_share

    def _place(self, arm: Name) -> int:
        if arm not in self._places:
            raise ValueError(f"the router has no arm {arm!r}. Its arms are {self._names!r}")
        return self._places[arm]

    def _report(self, arm: Name, mean: float, count: int) -> int | None:
        """Count off the arm's choices. Return its place, or None if there is nothing to learn."""
        owed = self._owed.get(arm, 0)
        place = self._places.get(arm) if owed >= max(count, 1) else self._place(arm)
        if owed:
            self._owed[arm] = max(owed - count, 0)
        if place is None or not count or self._pending.withholds(place, mean, count, owed):
            return None
        return place
