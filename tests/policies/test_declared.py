"""One declaration gives a parameter its keyword, its check, its field and its label."""

import dataclasses
import inspect
import math
import pickle
from typing import ClassVar, Literal

import cloudpickle
import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.policies.test_generic import each_policy, play

from SMPyBandits.Environment import Evaluator


class Forgetful(sn.KernelIndexPolicy):
    rate: float = sn.parameter(0.1, above=0, at_most=1)
    bonus: float = 0.001

    def new_state(self):
        return self.allocate(arms={"value": 1.0, "idle": 0})

    @sn.kernel
    def update(s, arm, reward):
        for record in s.arms:
            record.idle += 1
        s.arms[arm].idle = 0
        s.arms[arm].value += s.head.rate * (reward - s.arms[arm].value)

    @sn.kernel
    def arm_index(s, arm):
        return s.arms[arm].value + s.head.bonus * s.arms[arm].idle


class Kinds(Forgetful):
    horizon: "int"
    exact: bool = False
    rule: Literal["a", "b"] = "a"
    cap: float = math.inf
    limit: int | None = None
    weights: tuple = (1, 2)
    fact: ClassVar[int] = 1
    memory_order: str = "K"
    notes: list


def test_the_constructor_takes_what_is_declared():
    assert list(inspect.signature(Kinds).parameters) == [
        *("nbArms", "rate", "bonus", "exact", "rule", "cap", "limit", "weights"),
        *("horizon", "lower", "amplitude", "seed"),
    ]
    assert (Forgetful(3, 0.5).rate, Forgetful(3, 0.5).bonus) == (0.5, 0.001)
    with pytest.raises(TypeError, match=r"Kinds: missing .*'horizon'"):
        Kinds(3)


def test_a_field_has_the_declared_type_whatever_the_value():
    head = Kinds(3, rate=1, horizon=1e3, exact=np.True_, limit=4).state.head[0]
    values = [head[name].item() for name in ("rate", "horizon", "exact", "cap")]
    assert [(type(value), value) for value in values] == [
        *((float, 1), (int, 1000), (bool, True), (float, math.inf))
    ]
    assert not {"rule", "limit", "weights"} & set(head.dtype.names)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("rate", 0), ("rate", 1.5), ("bonus", "1"), ("bonus", math.nan), ("bonus", None)],
        *[("bonus", np.ones(2)), ("horizon", 2.5), ("exact", 1), ("rule", "c"), ("limit", 0.5)],
    ],
)
def test_a_bad_value_is_refused_when_given_and_when_assigned(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        Kinds(3, **{"horizon": 9, name: value})
    with pytest.raises(ValueError, match=f"{name} must be"):
        setattr(Kinds(3, horizon=9), name, value)


def test_an_assignment_retunes():
    policy = Forgetful(3, seed=0)
    play(policy, 10)
    policy.rate = 0.5
    with pytest.warns(UserWarning, match="rate made Forgetful forget its 10 rewards"):
        policy.getReward(0, 0.0)
    assert policy.computeIndex(0) == 0.5


def test_labels_show_a_users_parameters_and_our_tuning():
    class Mine(sn.SlidingWindowMOSS):
        eta = 0.7
        depth: int = 2

    assert str(Forgetful(3, bonus=0.02)) == "Forgetful(rate=0.1, bonus=0.02)"
    assert str(Mine(3, window=9)) == "Mine(depth=2): SW-MOSS(τ=9, η=0.7)"
    with pytest.raises(ValueError, match="eta must be"):  # a new default keeps the check
        Mine(3, window=9, eta=-1)


def test_beside_a_constructor_an_annotation_is_only_a_hint():
    class Typed(Forgetful):
        seen: int = 0
        depth: int = sn.parameter(2, at_least=1)

        def __init__(self, nbArms, fast=False, **common):
            super().__init__(nbArms, rate=0.9 if fast else 0.1, **common)

    policy = Typed(3, fast=True, depth=5)
    policy.getReward(0, 1.0)
    policy.seen += 1
    assert (policy.t, policy.state.head[["rate", "depth"]].item()) == (1, (0.9, 5))
    assert list(inspect.signature(Typed).parameters) == ["nbArms", "fast", "common"]


def test_nor_does_a_counter_of_a_step_in_python_retune():
    class Counting(Forgetful):
        calls: int = 0

        def getReward(self, arm, reward):
            super().getReward(arm, reward)
            self.calls += 1

    policy = Counting(3)
    play(policy, 5)
    assert policy.t == policy.calls == 5


def test_defaults_come_from_mixins_and_from_assignments_to_the_class():
    class Eager:
        rate = 0.9
        depth: int = sn.parameter(2, at_least=1)

    class Mixed(Eager, Forgetful): ...

    assert Mixed(3, depth=4).state.head[["rate", "depth"]].item() == (0.9, 4)
    Mixed.bonus = 0.5
    policy = Mixed(3)
    assert (Forgetful.bonus, policy.state.head["bonus"]) == (0.001, 0.5)
    policy.bonus = 0.25
    assert policy.state.head["bonus"] == 0.25


def test_a_dataclass_keeps_its_arguments():
    @dataclasses.dataclass
    class Data(Forgetful):
        nbArms: int
        rate: float = 0.3

        def __post_init__(self):
            super().__init__(self.nbArms)

    assert [Data(3).rate, Data(3, 0.7).state.head["rate"]] == [0.3, 0.7]


def test_a_tuned_value_is_checked_as_a_given_one_is():
    class Tuned(Forgetful):
        window: int = sn.parameter(None, at_least=1, tuned=lambda self: self.nbArms // 10)

    assert Tuned(20).window == 2
    with pytest.raises(ValueError, match="window must be an integer >= 1, not 0"):
        Tuned(3).choice()


def test_a_declaration_that_cannot_work_is_refused():
    with pytest.raises(TypeError, match="rate needs a type"):
        type("Untyped", (sn.KernelPolicy,), {"rate": sn.parameter(1)})
    for value in (sn.parameter(1), 1):
        with pytest.raises(TypeError, match="already has a pulls"):
            type("Taken", (sn.UCB1,), {"__annotations__": {"pulls": int}, "pulls": value})

    class Hidden(sn.UCB1):
        level: float = 3.0

    with pytest.raises(ValueError, match="would hide the parameter level"):
        Hidden(2).choice()
    with pytest.raises(ValueError, match="every policy has a field pulls"):
        Forgetful(2).allocate(arms={"pulls": 0.0})


def test_a_class_that_is_sent_by_value_keeps_its_declarations():
    class Local(Forgetful):
        depth: int = sn.parameter(2, at_least=1)

    pickled = cloudpickle.dumps(Local(3, depth=4, seed=0))
    cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID.clear()  # as in another process
    policy = pickle.loads(pickled)
    assert type(policy) is not Local
    assert str(type(policy)(3, depth=7)) == "Local(rate=0.1, bonus=0.001, depth=7)"
    assert play(policy) == play(Local(3, depth=4, seed=0))


def test_it_plays_alike_in_all_three_evaluators():
    sn.check_policy(Forgetful)
    env = sn.RestlessMAB(sn.sinusoidal_means(3, 300), sn.BernoulliNoise())
    configuration = {"horizon": 300, "repetitions": 2, "n_jobs": 1, "verbosity": 0, "seed": 0}
    configuration |= {"environment": [env], "policies": [{"archtype": Forgetful, "params": {}}]}
    expected = sn.simulate(configuration).final_regret.mean()
    for cls in (Evaluator, sn.FastEvaluator):
        evaluator = cls(configuration)
        evaluator.startOneEnv(0, evaluator.envs[0])
        assert evaluator.getCumulatedRegret(0)[-1] == pytest.approx(expected)


@each_policy
def test_help_describes_the_common_parameters(cls):
    assert "Subtracted from every reward." in cls.__doc__
