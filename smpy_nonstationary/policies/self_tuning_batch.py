"""SelfTuningUCB for rewards that come late: it counts the choices that are still unanswered."""

from .core.state import State
from .parts import self_tuning_rule as rule
from .parts.drift_filters import new_filters
from .self_tuning import SelfTuningUCB


class SelfTuningBatchUCB(SelfTuningUCB):
    """SelfTuningUCB for rewards that come late or in batches. It too has nothing to tune.

    It has the same filters, and is told neither the delay nor the size of a batch. For an arm that
    was last chosen d steps ago, the index is

        mean + φ² √(r² + 1.3² q d + (c d)²).

    The bonus r narrows with each unanswered choice, as if its reward had come, so that a batch is
    shared out. φ is the part of a batch that has been chosen, which keeps exploration for its end,
    where what it shows is freshest. c is the arm's own: it is lower for a far worse arm, and higher
    for one that has fallen and may recover. A reward that never comes starves no arm.

    Every call of `choice` counts as a decision. For named arms, and a state in JSON, see `Router`.

    References
    ----------
    This project's own design, with no proven regret bound. The manual's page on late rewards gives
    the full definition, and says where it loses.

    Examples
    --------
    >>> import numpy as np
    >>> policy, rng = SelfTuningBatchUCB(3, seed=0), np.random.default_rng(0)
    >>> for batch in range(20):
    ...     arms = [policy.choice() for _ in range(500)]
    ...     for arm in arms:
    ...         policy.getReward(arm, rng.random() < [0.4, 0.5, 0.6][arm])
    >>> arms.count(2) > 450
    True
    """

    short_name = "SelfTuningBatchUCB"

    def _label(self) -> str:
        return "SelfTuningBatchUCB"

    def new_state(self) -> State:
        """The state before the first step, with no scale and no estimate yet."""
        return self.allocate(rule.HEAD, rule.ARM, *new_filters(self.nbArms))

    note_choice = staticmethod(rule.note_choice)
    update = staticmethod(rule.update)  # type: ignore[assignment]
    arm_index = staticmethod(rule.arm_index)  # type: ignore[assignment]
