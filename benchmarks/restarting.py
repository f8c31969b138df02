"""The kl-UCB policies and those that restart."""

from typing import Any

import smpy_nonstationary as sn

from SMPyBandits import Policies as host

from .peers import Rows, stock
from .timing import HORIZON, against, duration, engine, seconds_per_step, sinusoid

_KL = {"index": "klucb"}


def _label(policy: Any, options: dict[str, Any]) -> str:
    return " ".join([policy.__name__, *(f"{name}={value}" for name, value in options.items())])


def _tuned(policy: Any, horizon: int) -> dict[str, Any]:
    facts = {"horizon": horizon, "breakpoints": 7, "change_points": range(0, horizon, horizon // 8)}
    return {fact: facts[fact] for fact in policy.tuned_by}


def restarting() -> Rows:
    """kl-UCB and restarts on the Bernoulli sinusoid, against the stock Evaluator"""
    env = sinusoid()
    rivals = {"klUCB": stock(host.klUCB, {}, env), "SWUCB": stock(host.SWUCB, {"tau": 203}, env)}
    rows = []
    cases: list[tuple[Any, dict[str, Any], str, int]] = [
        (sn.KLUCB, {}, "klUCB", 450),
        (sn.SlidingWindowKLUCB, {}, "klUCB", 450),
        (sn.DiscountedKLUCB, {}, "klUCB", 450),
        (sn.OracleRestartKLUCB, {}, "klUCB", 450),
        (sn.GLRKLUCB, {}, "klUCB", 450),
        (sn.GLRKLUCB, {"restart": "local"}, "klUCB", 450),
        (sn.GLRKLUCB, {"exact": True}, "klUCB", 100),
        (sn.MUCB, _KL, "klUCB", 450),
        (sn.CUSUMUCB, _KL, "klUCB", 450),
        (sn.ADRBandit, _KL, "klUCB", 450),
        (sn.BetaThompson, {}, "SWUCB", 200),
        (sn.MUCB, {}, "SWUCB", 200),
        (sn.CUSUMUCB, {}, "SWUCB", 200),
        (sn.ADRBandit, {}, "SWUCB", 200),
    ]
    works = {
        _label(policy, options): engine(policy, _tuned(policy, HORIZON) | options, env, 200)
        for policy, options, _, _ in cases
    }
    times = seconds_per_step(works | rivals, rounds=3)
    for label, (_, _, rival, target) in zip(works, cases, strict=True):
        rows.append(
            {
                "policy": label,
                "simulate": duration(times[label]),
                "stock Evaluator": f"{duration(times[rival])} ({rival})",
                "times the host": against(times[rival] / times[label], target),
            }
        )
    return rows


def any_detector() -> Rows:
    """A step of Restarting with kl-UCB, against one of GLRKLUCB"""
    rows, told = [], {"horizon": HORIZON}
    cases: dict[str, dict[str, Any]] = {
        "GLR": {},
        "GLR, local": {"restart": "local"},
        "Gaussian GLR": {"detector": sn.GLRDetector(sigma=0.5)},
        "CUSUM": {"detector": sn.CUSUMDetector()},
        "window": {"detector": sn.WindowDetector()},
    }
    for nbArms in (3, 20):
        env = sinusoid(nbArms)
        works = {name: engine(sn.Restarting, told | case, env, 200) for name, case in cases.items()}
        times = seconds_per_step(works | {"GLRKLUCB": engine(sn.GLRKLUCB, told, env, 200)})
        for name in cases:
            ratio = against(times[name] / times["GLRKLUCB"], 1.5, at_most=True)
            rows.append(
                {"arms": nbArms, "detector": name, "a step": duration(times[name]), "ratio": ratio}
            )
    return rows


def long_detection() -> Rows:
    """A step of a stationary game, in which the tests have ever more splits to look at"""
    rows = []
    cases: list[tuple[Any, dict[str, Any]]] = [
        (sn.GLRKLUCB, {}),
        (sn.GLRKLUCB, {"exact": True}),
        (sn.ADRBandit, {}),
        (sn.ADRBandit, _KL),
    ]
    for policy, options in cases:
        works = {}
        for horizon, repetitions in (10**4, 200), (10**6, 2):
            means = sn.piecewise_means([[0.2, 0.5, 0.8]], [0], horizon)
            env = sn.RestlessMAB(means, sn.BernoulliNoise())
            works[horizon] = engine(policy, _tuned(policy, horizon) | options, env, repetitions)
        short, long = seconds_per_step(works, rounds=3).values()
        rows.append(
            {
                "policy": _label(policy, options),
                "T = 10⁴": duration(short),
                "T = 10⁶": duration(long),
                "ratio": against(long / short, 2, at_most=True),
            }
        )
    return rows
