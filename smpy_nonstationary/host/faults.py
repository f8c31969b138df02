"""The host's policies that must not serve as baselines."""

import warnings

from .modules import is_the_hosts

_FORGETS_BADLY = "its counts are integers that stick at 1, and idle arms are never discounted"
_FALSE_ALARMS = "it takes a tuple for a truth value, so it restarts when nothing has changed"
_NO_BETTER = "in our trials it never detected a change, never forgot, or did as uniform play does"

#: The fault of each broken baseline of the host, its subclasses included, and our replacement.
FAULTS: dict[str, tuple[str, str | None]] = {
    "DiscountedklUCB": (_FORGETS_BADLY, "DiscountedKLUCB"),
    "DiscountedUCB": (_FORGETS_BADLY, "DUCB"),
    "DiscountedThompson": ("it discounts the played arm K times and the others never", "DTS"),
    "Exp3S": ("its weights overflow, and it then plays uniformly", "TunedExp3S"),
    "Exp3R": (_NO_BETTER, "Rexp3"),
    "SWHash_IndexPolicy": (_NO_BETTER, "SlidingWindowUCB1"),
    "LM_DSEE": (_NO_BETTER, None),
    "AdSwitch": (_NO_BETTER, None),
    "Monitored_IndexPolicy": (_FALSE_ALARMS, "GLRKLUCB"),
    "OracleSequentiallyRestartPolicy": (_FALSE_ALARMS, None),
    "CD_IndexPolicy": ("its family's random exploration never picks the last arm", "GLRKLUCB"),
}


class FaultyPolicyWarning(UserWarning):
    """A policy of the host does not do what its name says."""


def warn_if_faulty(policy: type) -> None:
    ancestors = (c.__name__ for c in policy.__mro__ if is_the_hosts(c))
    if found := next((FAULTS[name] for name in ancestors if name in FAULTS), None):
        fault, replacement = found
        advice = f" Use smpy_nonstationary.{replacement} instead." if replacement else ""
        message = f"SMPyBandits' {policy.__name__} is not a sound baseline: {fault}.{advice}"
        warnings.warn(message, FaultyPolicyWarning, stacklevel=2)
