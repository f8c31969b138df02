"""A UCB policy that learns the noise level and the speed of change from its prediction errors."""

from typing import ClassVar

import numpy as np

from ..utils.arrays import Floats
from .core.indexed import KernelIndexPolicy
from .core.state import State, named_fields, renamed
from .parts import self_tuning_rule as rule
from .parts.drift_filters import means_in, new_filters


class SelfTuningUCB(KernelIndexPolicy):
    """UCB with nothing to tune: no horizon, variation budget, noise level, reward range or delay.

    Eight Kalman filters follow each arm, each assuming another speed of drift, and are weighted by
    how well they predict. An arm's index is its estimated mean plus a bonus. While the arm is idle
    the bonus grows at the learned speed, and draws it towards where the arms' means usually lie.
    It narrows with each choice that awaits its reward, so that a batch is shared out.

    Every call of `choice` counts as a decision. For named arms, and a state in JSON, see `Router`.

    References
    ----------
    This project's own design, with no proven regret bound. The manual's page on it gives the full
    definition, and says where it loses.

    Examples
    --------
    >>> policy = SelfTuningUCB(2, seed=0)
    >>> for step in range(2000):
    ...     arm = policy.choice()
    ...     policy.getReward(arm, [500.0, 300.0 if step < 1000 else 700.0][arm])
    >>> policy.estimated_means.round(), policy.choice()
    (array([500., 700.]), 1)
    """

    short_name = "SelfTuningUCB"
    tuned_by = ()
    tuning_grid: ClassVar[dict[str, tuple[float, ...]]] = {}

    def _label(self) -> str:
        return "SelfTuningUCB"

    @property
    def estimated_means(self) -> Floats:
        """Each arm's mean as of its latest pull, on the scale of `index`. NaN until it has one."""
        with self._lock:
            return means_in(self.state)

    def new_state(self) -> State:
        """The state before the first step, with no scale and no estimate yet."""
        return self.allocate(rule.HEAD, rule.ARM, *new_filters(self.nbArms))

    def _migrate(self, state: State, version: int) -> State:
        names = {"doubt": "variance", "squared_reach": "squared_bonus"}  # of format 0
        fields = named_fields(state._replace(arms=renamed(state.arms, **names)))
        # Before format 2, the policy counted each reward as a choice.
        fields.setdefault("head.choices", fields["head.t"])
        fields.setdefault("arms.chosen_at", fields["arms.seen_at"])
        means = fields["arms.rewards"] / np.maximum(fields["arms.pulls"], 1)
        fields.setdefault("arms.early_mean", np.nan_to_num(means))
        rule.fill(state := self.new_state(), fields)
        return state

    note_choice = staticmethod(rule.note_choice)
    update = staticmethod(rule.update)
    arm_index = staticmethod(rule.arm_index)
