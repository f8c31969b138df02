"""What the router costs, in time and in regret."""

import numpy as np

import smpy_nonstationary as sn

from SMPyBandits.Policies import MOSSH

from .held_out import PROBLEMS, regrets
from .timing import against, duration, seconds_per_step

_STEPS, _BATCH, _GAMES = 5000, 100, 20


def router_step() -> list[dict[str, str]]:
    """One choice and its reward, from Python, with four arms"""
    names, coins = list("abcd"), (np.random.default_rng(0).random(_STEPS) < 0.5).tolist()

    def host() -> int:
        policy = MOSSH(4, _STEPS)
        policy.startGame()
        for coin in coins:
            policy.getReward(policy.choice(), coin)
        return _STEPS

    def routed(available: list[str] | None) -> int:
        router = sn.Router(names)
        for coin in coins:
            router.observe(router.choose(available)[0], coin)
        return _STEPS

    works = {"all the arms": lambda: routed(None), "three of them": lambda: routed(names[:3])}
    times = seconds_per_step({"host": host, **works})
    return [
        {
            "available": name,
            "Router": duration(times[name]),
            "MOSSH": duration(times["host"]),
            "ratio": against(times[name] / times["host"], 1, at_most=True),
        }
        for name in works
    ]


def _regret(means: np.ndarray, min_share: float, game: int) -> float:
    router, rng = sn.Router(range(len(means)), min_share, game), np.random.default_rng(game)
    collected = 0.0
    for start in range(0, means.shape[1], _BATCH):
        arms = [router.choose()[0] for _ in range(_BATCH)]
        played = means[arms, np.arange(start, start + _BATCH)]
        collected += played.sum()
        for arm, coin in zip(arms, (rng.random(_BATCH) < played).tolist(), strict=True):
            router.observe(arm, coin)
    return means.max(axis=0).sum() - collected


def router_regret() -> list[dict[str, str]]:
    """The router's regret in batches of 100, relative to that of its policy"""
    rows, policy = [], [{"archtype": sn.SelfTuningBatchUCB, "params": {}}]
    for name in ("payment routes", "ramps", "square wave", "seasons", "one small swap"):
        draw = PROBLEMS[name]
        own = regrets(draw, sn.Batched(_BATCH), policy, _GAMES)[0]
        problem = sn.RandomMAB(lambda rng, draw=draw: sn.RestlessMAB(draw(rng), sn.NoNoise()))
        tables = [np.asarray(problem.instance(game).path) for game in range(_GAMES)]
        gaps = np.mean([(means.max(axis=0) - means).sum() for means in tables])
        row = {
            "problem": name,
            "policy": f"{own:.0f}",
            "floor 0.02 alone": f"{gaps / 50 / own:.2f}",
        }
        for share in (0.005, 0.02):
            routed = np.mean([_regret(means, share, game) for game, means in enumerate(tables)])
            row[f"floor {share}"] = against(routed / own, 1.25, at_most=True)
        rows.append(row)
    return rows
