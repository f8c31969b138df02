"""The host's policies that must not serve as baselines."""

import warnings

from .modules import is_the_hosts

_FORGETS_BADLY = (
    "for gamma < 1 its counts are integers that stick at 1, and an arm is not discounted while idle"
)
_SKIPS_AN_ARM = "its random exploration never picks the last arm"

#: The fault of each broken baseline of the host, and our replacement. A class has the entry of its
#: nearest ancestor here, and None clears it. tests/host/test_faults.py shows each by running it.
FAULTS: dict[str, tuple[str, str | None] | None] = {
    "DiscountedklUCB": (_FORGETS_BADLY, "DiscountedKLUCB"),
    "DiscountedUCB": (_FORGETS_BADLY, "DUCB"),
    "DiscountedThompson": ("it discounts the played arm K times and the others never", "DTS"),
    "Exp3S": ("in a long game its weights overflow, and it then plays uniformly", "TunedExp3S"),
    "SWHash_IndexPolicy": (
        "for lmbda >= 1 its window is the whole game, so it never forgets",
        "SlidingWindowUCB1",
    ),
    "LM_DSEE": ("it exploits the winner of its first exploration for the whole game", None),
    "AdSwitch": ("it never exploits the best arm that it found, but plays the arms in turn", None),
    "Monitored_IndexPolicy": (
        "it restarts whenever an arm's window is full, even if nothing has changed",
        "MUCB",
    ),
    "OracleSequentiallyRestartPolicy": (
        "it restarts at every step, whatever change points it is given",
        "OracleRestartKLUCB",
    ),
    "CD_IndexPolicy": (_SKIPS_AN_ARM, "GLRKLUCB"),
    "CUSUM_IndexPolicy": (_SKIPS_AN_ARM, "CUSUMUCB"),
    "GLR_IndexPolicy_WithDeterministicExploration": None,
    "GLR_IndexPolicy_WithTracking": None,
    "DriftDetection_IndexPolicy": (
        f"by default a detected change does not reset its weights, and {_SKIPS_AN_ARM}",
        "Rexp3",
    ),
    "UCBLCB_IndexPolicy": ("it looks for a change in only one of the arms", "GLRKLUCB"),
    "SlidingWindowRestart_IndexPolicy": (
        "it reads attributes that it never sets, and so stops with an error",
        "SlidingWindowUCB1",
    ),
}


class FaultyPolicyWarning(UserWarning):
    """A policy of the host does not do what its name says."""


def warn_if_faulty(policy: type) -> None:
    ancestors = [c.__name__ for c in policy.__mro__ if is_the_hosts(c)]
    if found := next((FAULTS[name] for name in ancestors if name in FAULTS), None):
        fault, replacement = found
        subject = f"SMPyBandits' {ancestors[0]}"
        if not is_the_hosts(policy):  # whose author may have mended it
            subject = f"{policy.__name__} derives from {subject}, which"
        advice = f" Use smpy_nonstationary.{replacement} instead." if replacement else ""
        message = f"{subject} is not a sound baseline: {fault}.{advice}"
        warnings.warn(message, FaultyPolicyWarning, stacklevel=2)
