"""Policies that are tuned by a variation budget or by a number of breakpoints."""

import pytest

import smpy_nonstationary as sn
from tests.policies.test_generic import POLICIES

# For K = 3, T = 5000, and V = 3 or Υ = 4, worked out from the formulas in the manual.
WINDOW, EPOCH = ("window", 203, 207), ("period", 203, 168)
DISCOUNT = "gamma", 0.9950676, 0.9929289
TUNINGS = {
    sn.SlidingWindowMOSS: WINDOW,
    sn.SlidingWindowRobustMOSS: WINDOW,
    sn.SlidingWindowLBSDA: WINDOW,
    sn.SlidingWindowGaussianThompson: WINDOW,
    sn.ResettingMOSS: EPOCH,
    sn.ResettingRobustMOSS: EPOCH,
    sn.Rexp3: ("period", 210, 173),
    sn.DUCB: DISCOUNT,
    sn.DiscountedGaussianThompson: DISCOUNT,
}
each_class = pytest.mark.parametrize("cls", TUNINGS)


@each_class
def test_each_fact_has_its_rule(cls):
    memory, for_budget, for_breakpoints = TUNINGS[cls]
    assert getattr(cls(3, 5000, variation_budget=3), memory) == pytest.approx(for_budget)
    assert getattr(cls(3, 5000, breakpoints=4), memory) == pytest.approx(for_breakpoints)


@each_class
def test_breakpoints_give_the_state_that_their_memory_gives_directly(cls):
    memory, policy = TUNINGS[cls][0], cls(3, 100, breakpoints=4, seed=0)
    policy.horizon = 5000
    direct = cls(3, **{memory: getattr(policy, memory)}, seed=0)
    assert policy.state.head.tolist() == direct.state.head.tolist()


@each_class
@pytest.mark.parametrize("params", [{"horizon": 99, "variation_budget": 1}, {}])
def test_breakpoints_need_a_horizon_and_no_budget(cls, params):
    with pytest.raises(ValueError, match="needs either horizon with"):
        cls(3, breakpoints=4, **params)


@pytest.mark.filterwarnings("ignore::smpy_nonstationary.GuaranteeWarning")
@pytest.mark.parametrize("cls", [cls for cls in POLICIES if getattr(cls, "tuning_grid", None)])
def test_every_candidate_of_a_tuning_grid_makes_a_policy(cls):
    facts = {"horizon": 5000, "variation_budget": 3.0, "breakpoints": 4}
    told = {fact: facts[fact] for fact in cls.tuned_by if fact in facts}
    for name, candidates in cls.tuning_grid.items():
        assert list(candidates) == sorted(set(candidates))
        for value in candidates:
            policy = cls(3, **told | {name: value * told.get(name, 1)})
            assert str(policy).startswith(cls.short_name)
