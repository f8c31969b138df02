"""A slip in a user's kernel is an error that says where it is."""

import gc
import importlib
import inspect
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import smpy_nonstationary as sn


class Sound(sn.KernelPolicy):
    def new_state(self):
        return self.allocate(arms={"value": 1}, table=np.zeros((self.nbArms, 2), int))

    @sn.kernel
    def update(s, arm, reward):
        s.arms[arm].value = 2.0 * reward
        s.table[arm, -2] = s.table[-1][1] + 1.0

    @sn.kernel
    def choose(s, allowed):
        return 0


@sn.kernel
def past_the_end(s, arm, reward):
    s.table[arm, s.head.t + 1] = 1  # here


@sn.kernel
def before_the_start(s, arm, reward):
    s.arms[arm].value = s.table[arm][-3]  # here


@sn.kernel
def fraction_in_a_field(s, arm, reward):
    s.arms[arm].value += 0.1 * reward  # here


@sn.kernel
def fraction_in_the_table(s, arm, reward):
    s.table[arm, 0] = reward / 3  # here


@sn.kernel
def misspelt(s, arm, reward):
    s.arms[arm].value = 0
    s.arms[arm].vlaue += 1  # here


@sn.kernel
def allocating(s, arm, reward):
    s.arms[arm].value = 0
    s.arms[arm].value = np.zeros(3).sum()  # here


@sn.kernel
def undefined(s, arm, reward):
    s.arms[arm].value = rate * reward  # here  # noqa: F821


@sn.kernel
def by_zero(s, arm, reward):
    s.arms[arm].value = 7 // s.arms[1].pulls  # here


@sn.kernel
def negative_power(s, arm, reward):
    s.arms[arm].value = 2**-s.head.t  # here


@sn.kernel
def column_past_the_end(s, arm, reward):
    s.table[:, 2] = 1  # here


def updating_by(kernel):
    return type("Slip", (Sound,), {"update": kernel})


def place_of(kernel):
    lines, first = inspect.getsourcelines(kernel)
    line = first + next(n for n, text in enumerate(lines) if "# here" in text)
    return rf"the kernel {kernel.__name__} \(.*test_checked.py, line {line}\): "


def simulated(cls):
    env = sn.RestlessMAB(sn.piecewise_means([[0.0, 1.0]], [0], 10), sn.NoNoise())
    return sn.simulate({"horizon": 10, "environment": [env], "policies": [{"archtype": cls}]})


def test_whole_floats_and_negative_indexes_are_no_slips():
    policy = Sound(2)
    policy.getReward(0, 1.5)
    assert (policy.state.arms["value"][0], policy.state.table[0, 0]) == (3, 1)


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (past_the_end, "an index is out of bounds, on axis 1"),
        (before_the_start, "an index is out of bounds, on axis 0"),
        (fraction_in_a_field, "the field value holds whole numbers"),
        (fraction_in_the_table, "the array holds whole numbers"),
        (misspelt, "there is no field 'vlaue'. The fields are pulls, rewards, index, value"),
        (allocating, "a kernel cannot make an array"),
        (by_zero, "it divides an integer by 0"),
        (negative_power, "an integer to a negative power would lose its fraction"),
        (column_past_the_end, "an index is out of bounds, on axis 1"),
        (undefined, ".*'rate'"),
    ],
)
def test_a_slip_is_named_with_its_line(kernel, cause):
    with pytest.raises(
        (IndexError, ValueError, ZeroDivisionError), match="^" + place_of(kernel) + cause
    ):
        updating_by(kernel)(2).getReward(0, 1.0)


def test_a_slip_in_a_helper_is_placed_there():
    @sn.kernel
    def update(s, arm, reward):
        misspelt(s, arm, reward)

    with pytest.raises(ValueError, match="^" + place_of(misspelt)):
        updating_by(update)(2).getReward(0, 1.0)


def test_a_helper_that_numba_compiles_is_checked_too():
    helper = numba.njit(past_the_end)

    @sn.kernel
    def update(s, arm, reward):
        helper(s, arm, reward)

    with pytest.raises(IndexError, match="^" + place_of(past_the_end)):
        updating_by(update)(2).getReward(0, 1.0)


class Undefined(sn.UCB1):
    @sn.kernel
    def arm_index(s, arm):
        return s.arms[arm].rewards / s.arms[arm].pulls if arm else 0.0


class Unfinished(Sound):
    @sn.kernel
    def choose(s, allowed):
        if s.head.t:
            return 0
        return None


class WithSelf(Sound):
    @sn.kernel
    def choose(self, s, allowed):
        return 0


@pytest.mark.parametrize(
    ("cls", "cause"),
    [(Undefined, "returns NaN"), (Unfinished, "without returning"), (WithSelf, "in place of self")],
)
def test_a_choice_that_means_nothing_is_refused(cls, cause):
    with pytest.raises((TypeError, ValueError), match=f"{cls.__name__}.*{cause}"):
        cls(2).choice()


def test_the_engine_and_check_policy_report_an_index():
    with pytest.warns(sn.PolicyFailedWarning, match=place_of(past_the_end)):
        assert np.isnan(simulated(updating_by(past_the_end)).final_regret).all()
    with pytest.raises(AssertionError, match=place_of(past_the_end)):
        sn.check_policy(updating_by(past_the_end))


def test_a_kernel_follows_its_modules_attributes_and_reloaded_helpers(monkeypatch):
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    source = "import smpy_nonstationary as sn\nARM = 0\n@sn.kernel\ndef shift():\n    return {}\n"
    Path("arm_settings.py").write_text(source.format("ARM"))
    settings = importlib.import_module("arm_settings")

    class Fixed(Sound):
        @sn.kernel
        def choose(s, allowed):
            return settings.ARM + settings.shift()

    assert Fixed(9).choice() == 0
    settings.ARM = 1
    assert Fixed(9).choice() == 2
    Path("arm_settings.py").write_text(source.format("ARM + 5"))
    importlib.reload(settings)
    assert Fixed(9).choice() == 5


def test_a_kernel_may_print(capsys):
    @sn.kernel
    def talkative(s, arm, reward):
        print("arm", arm, "gave", reward)  # noqa: T201

    updating_by(talkative)(2).getReward(1, 0.5)
    assert capsys.readouterr().out == "arm 1 gave 0.5\n"
    assert gc.isenabled()
