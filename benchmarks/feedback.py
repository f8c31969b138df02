"""What late rewards cost in a simulation."""

import smpy_nonstationary as sn

from SMPyBandits.Policies import UCB

from .timing import HORIZON, TUNED, against, duration, engine, seconds_per_step

FEEDBACKS = {
    "batch 100": sn.Batched(100),
    "delay 100": sn.Delayed(100),
    "delay 1000": sn.Delayed(1000),
    "geometric 100": sn.Delayed(100, geometric=True),
}


class _InPython(sn.SlidingWindowMOSS):
    def choice(self) -> int:
        return super().choice()


def late_rewards() -> list[dict[str, str]]:
    """A step with late rewards, relative to one with instant feedback"""
    cases = {
        "R-MOSS": (sn.ResettingMOSS, TUNED, 500),
        "SW-MOSS": (sn.SlidingWindowMOSS, TUNED, 500),
        "Exp3.S": (sn.TunedExp3S, TUNED, 500),
        "DTS": (sn.DTS, TUNED, 200),
        "SW-MOSS, stepped in Python": (_InPython, TUNED, 10),
        "the host's UCB": (UCB, {}, 1),
    }
    means, rows = sn.sinusoidal_means(3, HORIZON), []
    for name, (policy, params, games) in cases.items():
        environments = {
            kind: sn.RestlessMAB(means, sn.BernoulliNoise(), feedback=feedback)
            for kind, feedback in {"instant": None, **FEEDBACKS}.items()
        }
        times = seconds_per_step(
            {kind: engine(policy, params, env, games) for kind, env in environments.items()}
        )
        ratios = {k: against(times[k] / times["instant"], 1.5, at_most=True) for k in FEEDBACKS}
        rows.append({"policy": name, "instant": duration(times["instant"]), **ratios})
    return rows
