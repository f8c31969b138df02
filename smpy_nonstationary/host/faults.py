"""The host's policies that must not serve as baselines."""

import functools
import hashlib
import warnings
from pathlib import Path

from .modules import host_module, is_the_hosts

#: The `source_digest` of PyPI's 0.9.7, in which the faults were seen.
PYPI_SOURCE = "7255ea823817"

_FORGETS_BADLY = (
    "for gamma < 1 its counts are integers that stick at 1, and an arm is not discounted while idle"
)
_SKIPS_AN_ARM = "its random exploration never picks the last arm"

#: The fault of each broken baseline of the host, and our replacement. A class inherits the entry of
#: its nearest ancestor here, and None means no fault. tests/host/test_faults.py demonstrates each.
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


@functools.cache
def source_digest() -> str:
    """Identifies the installed host, since its git master also has the version 0.9.7."""
    root = Path(host_module("Policies").__file__).parents[1]
    sources = sorted(path.read_bytes() for path in root.rglob("*.py"))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def _forgets_an_idle_arm(name: str) -> bool:
    """A sound discounted policy ranks a poor arm first once that has been idle for long."""
    policy = getattr(host_module("Policies"), name)(2, gamma=0.5)
    policy.startGame()
    for arm in [0] * 5 + [1] * 30:
        policy.getReward(arm, 0.9 * arm)
    return bool(policy.computeIndex(0) > policy.computeIndex(1))


def warn_if_faulty(policy: type) -> None:
    ancestors = [c.__name__ for c in policy.__mro__ if is_the_hosts(c)]
    listed = next((name for name in ancestors if name in FAULTS), "")
    if not (found := FAULTS.get(listed)):
        return
    fault, replacement = found
    if fault == _FORGETS_BADLY and _forgets_an_idle_arm(listed):
        return
    subject = f"SMPyBandits' {ancestors[0]}"
    if not is_the_hosts(policy):  # whose author may have mended it
        subject = f"{policy.__name__} derives from {subject}, which"
    message = f"{subject} is not a sound baseline in PyPI's release: {fault}."
    if source_digest() != PYPI_SOURCE:
        message += " Your SMPyBandits has another source, and may have mended that."
    if replacement:
        message += f" Use smpy_nonstationary.{replacement} instead."
    warnings.warn(message, FaultyPolicyWarning, stacklevel=2)
