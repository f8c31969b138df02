"""How well the policies' restarts match the change points."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..utils.arrays import Floats


def tabulate(counts: Floats, labels: Sequence[str], environments: Sequence[int]) -> pd.DataFrame:
    rows = []
    for environment in environments:
        for label, own in zip(labels, counts[environment], strict=True):
            detected, missed, false_alarms, delays = own
            mean_delay = delays / detected if detected > 0 else np.nan
            rows.append((environment, label, detected, missed, false_alarms, mean_delay))
    columns = ["environment", "policy", "detected", "missed", "false_alarms", "mean_delay"]
    return pd.DataFrame(rows, columns=columns)
