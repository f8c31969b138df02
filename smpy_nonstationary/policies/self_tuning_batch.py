"""SelfTuningUCB under its second name. Pickles name this module."""

from .self_tuning import SelfTuningUCB


class SelfTuningBatchUCB(SelfTuningUCB):
    """Another name for `SelfTuningUCB`, which handles batches of rewards by itself.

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

    def _label(self) -> str:
        return "SelfTuningBatchUCB"
