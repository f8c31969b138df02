"""`check_policy`: what the host's evaluators and wrappers silently expect of any policy."""

import copy
import pickle
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np

from ..engine.plan import ENGINES
from ..engine.simulation import PolicyFailedWarning, simulate
from ..environments.linear import LinearMAB
from ..environments.noise import BernoulliNoise
from ..environments.paths import sinusoidal_means
from ..environments.restless import RestlessMAB
from ..host.classes import BasePolicy
from ..host.modules import is_the_hosts
from ..host.repetition import quiet
from ..kernels.streams import seeded_globals
from ..plots.text import policy_label
from ..policies.core.base import KernelPolicy
from ..policies.core.declared import is_our_class
from ..utils.arguments import refusal
from ..utils.arrays import Floats
from ..utils.text import mathtext

_ARMS = 4
_STEPS = 300


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


def _choose(policy: BasePolicy) -> int:
    arm = policy.choice()
    valid = isinstance(arm, int | np.integer) and 0 <= arm < policy.nbArms
    _require(valid, f"choice() gave {arm!r}, not an integer from 0 to {policy.nbArms - 1}")
    return int(arm)


def _reward(policy: BasePolicy, arm: int, step: int) -> float:
    """A deterministic reward within the policy's range. The best arm changes every 100 steps."""
    scatter = (step * 0.6180339887) % 1.0
    unit = scatter ** (0.5 if arm == step // 100 % policy.nbArms else 2.0)
    return float(getattr(policy, "lower", 0.0) + getattr(policy, "amplitude", 1.0) * unit)


def _features(*shape: int) -> Floats:
    return np.random.default_rng(0).dirichlet(np.ones(shape[-1]), shape[:-1])


def _play(policy: BasePolicy, steps: int = _STEPS, start: bool = True, key: int = 1) -> list[int]:
    choices = []
    with seeded_globals(key):
        if start:
            policy.startGame()
        for step in range(steps):
            choices.append(arm := _choose(policy))
            policy.getReward(arm, _reward(policy, arm, step))
    return choices


@dataclass(frozen=True)
class _Checks:
    """Each public method is one check, and its docstring is what a failure is reported as."""

    policy_class: Callable[..., BasePolicy]
    params: dict[str, Any]

    def _new(self, nbArms: int = _ARMS, steps: int | None = None, **changed: object) -> BasePolicy:
        policy = self.policy_class(nbArms, **(self.params | changed))
        if hasattr(policy, "set_features"):
            policy.set_features(_features(nbArms, policy.dimension))
        if steps is not None:
            _play(policy, steps)
        return policy

    def label(self) -> None:
        """Its label is valid in a figure."""
        label = str(self._new())
        _require(policy_label(label) == mathtext(label), f"{label!r} is not valid mathtext")

    def valid_choices(self) -> None:
        """It chooses valid arms."""
        self._new(steps=_STEPS)

    def before_start(self) -> None:
        """A new policy works before startGame."""
        _play(self._new(), start=False)

    def one_arm(self) -> None:
        """It works with one arm."""
        self._new(1, steps=50)

    def short_game(self) -> None:
        """It works with fewer steps than arms."""
        self._new(12, steps=3, **({"horizon": 3} if "horizon" in self.params else {}))

    def restart(self) -> None:
        """startGame resets everything. Its draws come from np.random, or in a kernel, s.head."""
        policy = self._new()
        fresh = _play(copy.deepcopy(policy))
        _play(policy, _STEPS // 2 + 7, key=2)
        _require(_play(policy) == fresh, "a second game differs from a first with the same seed")

    def copies(self) -> None:
        """A copy made in mid-game, by deepcopy or pickle, continues identically."""
        policy = self._new(steps=_STEPS // 2)
        copies = {
            "deepcopy": copy.deepcopy(policy),
            "pickle": pickle.loads(cloudpickle.dumps(policy)),
        }
        expected = _play(policy, start=False)
        for how, other in copies.items():
            _require(_play(other, start=False) == expected, f"the copy by {how} chose differently")

    def other_arms(self) -> None:
        """It accepts rewards for arms that it did not choose, late and in any order."""
        policy = self._new(steps=0)
        for step in range(0, _STEPS, 3):
            pending = [_choose(policy), _choose(policy), step % _ARMS]
            for arm in reversed(pending):
                policy.getReward(arm, _reward(policy, arm, step))

    def choosing_learns_nothing(self) -> None:
        """Its statistics change only in getReward."""
        policy = self._new(steps=50)
        names = [name for name in ("t", "pulls", "rewards") if hasattr(policy, name)]
        before = [np.copy(getattr(policy, name)) for name in names]
        _choose(policy)
        for name, value in zip(names, before, strict=True):
            _require(np.array_equal(getattr(policy, name), value), f"choice() changed {name}")

    def subsets(self) -> None:
        """If it has choiceFromSubSet, that stays within the subset."""
        inherited = BasePolicy.choiceFromSubSet
        if getattr(self.policy_class, "choiceFromSubSet", inherited) is inherited:
            return
        policy = self._new(steps=0)
        for step in range(_STEPS):
            subset = [[1, 3], [2], [0, 1, 2]][step // 7 % 3]
            arm = policy.choiceFromSubSet(subset)
            _require(arm in subset, f"it chose arm {arm} from {subset}")
            policy.getReward(arm, _reward(policy, arm, step))

    def memory(self) -> None:
        """If it declares a memory_order, its state stays within it."""
        cls = type(self._new())
        owner = next((each for each in cls.__mro__ if "memory_order" in vars(each)), None)
        if owner is None or (is_our_class(owner) and not is_our_class(cls)):
            return  # our memory_order need not hold for a user's subclass
        order = cls.memory_order

        def size(policy: BasePolicy) -> int:
            is_ours = isinstance(policy, KernelPolicy) and not policy.overrides()
            return int(policy.state.nbytes) if is_ours else len(cloudpickle.dumps(policy))

        def check(what: str, larger: BasePolicy, factor: float) -> None:
            complaint = f"{what} take {size(larger):,} bytes, against {base:,}; not O({order})"
            _require(size(larger) <= 1.05 * factor * base, complaint)

        base, symbols = size(self._new(steps=_STEPS)), order.split()
        with_steps = 32 if any(symbol[0] == "t" for symbol in symbols) else 1
        if "log t" in order:
            with_steps = 2  # ln(t/10), as on a fine grid of windows, grows by 1.8, and √t by 4
        check("16 times the steps", self._new(steps=16 * _STEPS), with_steps)
        check("8 times the arms", self._new(8 * _ARMS, steps=_STEPS), 12)
        if "horizon" in self.params and "τ" not in symbols:
            longer = self._new(steps=_STEPS, horizon=100 * self.params["horizon"])
            check("100 times the horizon's steps", longer, 2 if "log" in symbols else 1)

    def compiled(self) -> None:
        """If it has kernels, the compiled loop makes the same choices as the class."""
        policy = self._new()
        if not isinstance(policy, KernelPolicy) or policy.overrides():
            return
        environment = RestlessMAB(sinusoidal_means(_ARMS, _STEPS), BernoulliNoise())
        if hasattr(policy, "set_features"):
            theta = sinusoidal_means(policy.dimension, _STEPS)
            environment = LinearMAB(theta, _features(_STEPS, _ARMS, theta.nbArms), BernoulliNoise())
        entry = {"archtype": lambda nbArms: policy}  # its seed, if it has one, is overridden
        game = {"horizon": _STEPS, "environment": [environment], "policies": [entry]}
        with warnings.catch_warnings(action="ignore", category=PolicyFailedWarning):
            fast, stock = (simulate(game | {"repetitions": 2}, engine=name) for name in ENGINES)
        for failure in fast.errors + stock.errors:
            raise AssertionError(str(failure))
        same = np.array_equal(fast.mean_regret, stock.mean_regret)
        _require(same, "their regrets differ on the same rewards")


def check_policy(policy_class: Callable[..., BasePolicy], /, **params: object) -> None:
    """Play a policy through the checks of what the host's evaluators and wrappers expect.

    Its label must be valid mathtext and its choices valid arms, also with one arm, before
    `startGame`, and from a subset. `startGame` must reset everything, and `choice` must learn
    nothing. A copy or a pickle must continue identically. The policy must accept late rewards, and
    stay within any `memory_order` that it declares. If it has kernels, the compiled loop must
    choose as the class does. A policy that has `set_features` is given feature vectors whose length
    is its attribute `dimension`.

    Parameters
    ----------
    policy_class : class
        Any policy for SMPyBandits. It is made as `policy_class(nbArms, **params)`.
    **params
        Its parameters, all but `nbArms`.

    Raises
    ------
    AssertionError
        One error that lists every check that failed, and why.

    Examples
    --------
    >>> from smpy_nonstationary import SlidingWindowMOSS
    >>> check_policy(SlidingWindowMOSS, window=50, seed=0)
    """
    if not callable(policy_class):
        raise refusal("policy_class", policy_class, "a policy's class")
    checks, failures = _Checks(policy_class, params), dict[str, list[str]]()
    # The host's policies divide 0 by 0 for an arm that they have not played.
    dividing = np.errstate(divide="ignore", invalid="ignore")
    with seeded_globals(0), quiet(is_the_hosts(policy_class)), dividing:
        policy_class(_ARMS, **params)  # wrong parameters are one error, not a dozen
        for name, check in vars(_Checks).items():
            if not name.startswith("_"):
                try:
                    check(checks)
                except Exception as error:
                    kind = "" if type(error) is AssertionError else f"{type(error).__name__}: "
                    failures.setdefault(f"{kind}{error}", []).append(f"- {check.__doc__}")
    if failures:
        name = getattr(policy_class, "__name__", str(policy_class))
        lines = [f"{name} fails {sum(map(len, failures.values()))} of the checks:"]
        for cause, failed in failures.items():  # one bug may fail many checks: report it once
            lines += [f"{cause}. That fails these:", *failed]
        raise AssertionError("\n".join(lines))
