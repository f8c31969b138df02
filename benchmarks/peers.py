"""The engine against SMPyBandits' Evaluator, pymab's Rust back end and a bare loop."""

import time
from typing import Any

import numpy as np
import pymab
from pymab import policies as rust

import smpy_nonstationary as sn
from smpy_nonstationary.host.repetition import quiet
from smpy_nonstationary.studies.configuration_files import load

from SMPyBandits import Policies as host
from SMPyBandits.Environment import Evaluator

from . import bare
from .timing import (
    HORIZON,
    TUNED,
    Work,
    against,
    configuration,
    duration,
    engine,
    seconds_per_step,
    sinusoid,
)

Rows = list[dict[str, str]]


def stock(policy: Any, params: dict[str, Any], env: Any) -> Work:
    def work() -> int:
        with quiet():
            Evaluator(configuration(policy, params, env, 2)).startAllEnv()
        return 2 * env.horizon

    return work


def in_pymab(policy: Any) -> Work:
    """Its arms are stationary, which can only favour it."""
    arms = pymab.BanditEnvironment(np.array([0.2, 0.5, 0.8]), pymab.distributions.BernoulliReward())
    size = pymab.ExperimentConfig(horizon=HORIZON, n_replicates=10, seed=0, backend="rust")

    def work() -> int:
        pymab.Experiment(environment=arms, policies={"policy": policy}, config=size).run()
        return 10 * HORIZON

    return work


def in_a_bare_loop(loop: Any) -> Work:
    rng = np.random.default_rng(0)
    rewards = 1.0 * (rng.random((200, HORIZON, 1)) < sinusoid().get_allMeans().T)
    rewards = np.ascontiguousarray(rewards.reshape(-1, 3))

    def work() -> int:
        loop(rewards, rng)
        return len(rewards)

    return work


class Idle(sn.KernelPolicy):
    """Always arm 0: what the engine costs around any policy."""

    def new_state(self) -> Any:
        return self.allocate({}, {})

    @sn.kernel
    def update(s: Any, arm: int, reward: float) -> None:
        pass

    @sn.kernel
    def choose(s: Any, allowed: Any) -> int:
        return 0


def peers() -> Rows:
    """A step on the Bernoulli sinusoid (3 arms, T = 5000, one core), and how many times faster"""
    env, rows = sinusoid(), []
    exp3s = {"horizon": HORIZON, "max_nb_random_events": 7}
    for ours, params, nearest, theirs, peer, loop, targets in [
        (
            sn.ResettingMOSS,
            TUNED,
            host.MOSSH,
            {"horizon": HORIZON},
            rust.MOSSPolicy(n_arms=3, horizon=HORIZON),
            bare.resetting_moss,
            (2000, 150),
        ),
        (
            sn.SlidingWindowMOSS,
            TUNED,
            host.SWUCB,
            {"tau": 203},
            rust.SlidingWindowUCBPolicy(n_arms=3, window_size=203),
            bare.sliding_window_moss,
            (2000, 150),
        ),
        (
            sn.DUCB,
            TUNED,
            host.DiscountedUCB,
            {"gamma": 0.9951},
            rust.DiscountedUCBPolicy(n_arms=3, discount_factor=0.9951),
            bare.discounted_ucb,
            (2000, 150),
        ),
        (
            sn.TunedExp3S,
            TUNED,
            host.Exp3S,
            exp3s,
            rust.EXP3Policy(n_arms=3),
            bare.exp3s,
            (2000, 100),
        ),
        (
            sn.DTS,
            {},
            host.DiscountedThompson,
            {},
            rust.DiscountedBernoulliThompsonSamplingPolicy(n_arms=3),
            bare.dts,
            (200, 25),
        ),
    ]:
        works = (
            engine(ours, params, env, 2000),
            stock(nearest, theirs, env),
            in_pymab(peer),
            in_a_bare_loop(loop),
        )
        fast, slow, native, limit = seconds_per_step(dict(enumerate(works))).values()
        rows.append(
            {
                "policy": ours.__name__,
                "simulate": duration(fast),
                "bare loop": duration(limit),
                "stock Evaluator": f"{duration(slow)} ({nearest.__name__})",
                "times the host": against(slow / fast, targets[0]),
                "pymab": duration(native),
                "times pymab": against(native / fast, targets[1]),
            }
        )
    idle = seconds_per_step({"idle": engine(Idle, {}, env, 2000)})["idle"]
    return [*rows, {"policy": "one that does nothing", "simulate": duration(idle)}]


def others() -> Rows:
    """The other policies on one core, against the stock Evaluator on the same problem"""
    heavy, rotting = (
        load(name).configuration["environment"][0] for name in ("heavy_tailed", "rotting_two_arms")
    )
    rotting.prepare(10_000)
    env, rows = sinusoid(), []
    window = host.SWUCB, {"tau": 203}
    for ours, params, problem, repetitions, (nearest, theirs), target in [
        (sn.SlidingWindowRobustMOSS, TUNED, heavy, 1000, window, 700),
        (sn.EfficientFEWA, {}, rotting, 400, window, 700),
        (sn.FEWA, {}, rotting, 100, window, 40),
        (sn.SelfTuningUCB, {}, env, 200, window, 100),
    ]:
        works = engine(ours, params, problem, repetitions), stock(nearest, theirs, problem)
        fast, slow = seconds_per_step(dict(enumerate(works)), rounds=3).values()
        rows.append(
            {
                "policy": ours.__name__,
                "simulate": duration(fast),
                "stock Evaluator": f"{duration(slow)} ({nearest.__name__})",
                "times the host": against(slow / fast, target),
            }
        )
    return rows


def stepping() -> Rows:
    """One `choice` and one `getReward` from Python"""
    draws = np.random.default_rng(0).random(HORIZON).tolist()

    def stepped(policy: Any) -> Work:
        def work() -> int:
            policy.startGame()
            for draw in draws:
                arm = policy.choice()
                policy.getReward(arm, 1.0 if draw < 0.2 + 0.3 * arm else 0.0)
            return len(draws)

        return work

    classes = sn.ResettingMOSS, sn.SlidingWindowMOSS, sn.DUCB, sn.TunedExp3S, sn.DTS
    works = {cls.__name__: stepped(cls(3, **TUNED)) for cls in classes}
    times = seconds_per_step(works | {"MOSSH": stepped(host.MOSSH(3, horizon=HORIZON))})
    slow = times.pop("MOSSH")
    return [
        {
            "policy": name,
            "a step": duration(fast),
            "MOSSH": duration(slow),
            "times faster": against(slow / fast, 8),
        }
        for name, fast in times.items()
    ]


def cores() -> Rows:
    """Two cores against one, by the wall clock"""
    rows = []
    for policy in (sn.SlidingWindowMOSS, sn.DTS):
        works = {jobs: engine(policy, TUNED, sinusoid(), 6000, n_jobs=jobs) for jobs in (1, 2)}
        one, two = seconds_per_step(works, clock=time.perf_counter).values()
        rows.append(
            {
                "policy": policy.__name__,
                "one": duration(one),
                "two": duration(two),
                "times faster": against(one / two, 1.7),
            }
        )
    return rows
