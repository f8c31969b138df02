"""Each of the generic checks can fail, and says so in its own words."""

import numpy as np
import pytest

import smpy_nonstationary as sn

from SMPyBandits.Policies import UCB, BasePolicy


class Greedy(BasePolicy):
    def choice(self):
        return int(np.argmax((self.rewards + 1) / (self.pulls + 1)))


class BadLabel(Greedy):
    def __str__(self):
        return r"$\nonsense$"


class OutOfRange(Greedy):
    def choice(self):
        return self.nbArms


class NeedsStart(Greedy):
    def startGame(self):
        super().startGame()
        self.first = 0

    def choice(self):
        return super().choice() + self.first


class NeedsTwoArms(Greedy):
    def choice(self):
        return int(np.argsort(self.rewards)[-2])


class NeverResets(Greedy):
    calls = 0

    def choice(self):
        self.calls += 1
        return self.calls % self.nbArms


class LosesStateInCopies(Greedy):
    def __getstate__(self):
        return vars(self) | {"rewards": -self.rewards}


class ExpectsItsOwnArm(Greedy):
    def choice(self):
        self.last = super().choice()
        return self.last

    def getReward(self, arm, reward):
        assert arm == self.last
        super().getReward(arm, reward)


class CountsInChoice(Greedy):
    def choice(self):
        self.t += 1
        return super().choice()


class IgnoresSubsets(Greedy):
    def choiceFromSubSet(self, availableArms="all"):
        return self.choice()


class Hoards(Greedy):
    memory_order = "K"
    seen = ()

    def getReward(self, arm, reward):
        super().getReward(arm, reward)
        self.seen = (*self.seen, reward)


class Grows(sn.UCB1):
    """It declares no `memory_order`, and its parent's is not its own."""

    def grown(self, state, capacity):
        return state._replace(table=np.zeros((self.nbArms, capacity)))


@pytest.mark.parametrize("cls", [Greedy, UCB, Grows])
def test_sound_policies_pass(cls):
    assert sn.check_policy(cls) is None


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        (BadLabel, "not valid mathtext"),
        (OutOfRange, "gave 4, not an integer from 0 to 3"),
        (NeedsStart, "works before startGame"),
        (NeedsTwoArms, "works with one arm"),
        (NeverResets, "a second game differs"),
        (LosesStateInCopies, "the copy by deepcopy chose differently"),
        (ExpectsItsOwnArm, "arms that it did not choose"),
        (CountsInChoice, r"choice\(\) changed t"),
        (IgnoresSubsets, "it chose arm . from"),
        (Hoards, r"16 times the steps .* not O\(K\)"),
    ],
)
def test_a_fault_is_named(cls, message):
    with pytest.raises(AssertionError, match=message):
        sn.check_policy(cls)
