"""What a release promises, observed through its public names alone.

`python -m tests.released.observations FOLDER` stores the observations of the installed package.
Do that once for each release, and never rewrite a folder: `test_pins.py` holds every later
release to all of them.
"""

import argparse
import inspect
import json
import pickle
import runpy
import sys
import warnings
from pathlib import Path
from unittest import mock

import numpy as np

import smpy_nonstationary as sn
from smpy_nonstationary.cli.parser import make_parser

HORIZON = 1500
STEPS_BEFORE_PICKLING = 333
SHIPPED = Path(__file__).parents[2] / "configurations"


def _is_ours(value):
    return getattr(value, "__module__", "").startswith("smpy_nonstationary")


def _parameters(function):
    """[name, kind, default] for each. A required parameter's default is None, and None's "None"."""
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # a warning's class
        return []
    return [[p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in found]


def interface():
    """The parameters of each public name and of its members. None if it cannot be called."""
    table = sn.Table(np.random.default_rng(0).random((2, 200)), ["a", "b"])
    comparison = sn.compare(table, repetitions=2, n_jobs=1)
    names = {name: getattr(sn, name) for name in sn.__all__}
    names |= {f"theory.{name}": getattr(sn.theory, name) for name in sn.theory.__all__}
    returned = {
        "piecewise_means()": sn.piecewise_means([[0.5]], [0], 9),
        "compare()": comparison,
        "compare().gain": comparison.gain,
        "leaderboard()": sn.leaderboard(problems=["short horizon"], quick=True, n_jobs=1),
        "Results.environments[0]": comparison.results.environments[0],
    }
    found = {name: _parameters(value) if callable(value) else None for name, value in names.items()}
    classes = {name: value for name, value in names.items() if isinstance(value, type)}
    for name, cls in (classes | {name: type(value) for name, value in returned.items()}).items():
        for owner in filter(_is_ours, cls.__mro__):
            for member in {*vars(owner), *getattr(owner, "__dataclass_fields__", ())}:
                value = getattr(cls, member, None)
                if not member.startswith("_"):
                    is_function = inspect.isfunction(value)
                    found[f"{name}.{member}"] = _parameters(value) if is_function else None
    return found


def flags():
    """For each command's flags and positional arguments: [nargs, choices, default, required]."""
    actions = make_parser()._actions
    (commands,) = (action for action in actions if isinstance(action, argparse._SubParsersAction))
    return {
        f"{command} {name}": [a.nargs, a.choices and list(a.choices), a.default, a.required]
        for command, parser in commands.choices.items()
        for a in parser._actions
        for name in a.option_strings or [a.metavar]
    }


def policies():
    """The parameters with which each policy is observed."""
    usual = {"horizon": HORIZON, "variation_budget": 3.0, "breakpoints": 3, "change_points": [500]}
    found = {}
    for name in sn.__all__:
        cls = getattr(sn, name)
        if isinstance(cls, type) and issubclass(cls, sn.KernelPolicy) and cls.update:
            named = [fact for fact in usual if fact in inspect.signature(cls).parameters]
            found[name] = {fact: usual[fact] for fact in getattr(cls, "tuned_by", named[:2])}
    return found


def problems():
    levels = [[0.9, 0.5, 0.3], [0.1, 0.2, 0.3], [0.1, 0.7, 0.5]]
    decays = [lambda n: 0.5, lambda n: 0.9 if n < 300 else 0.1, lambda n: 0.8 / (1 + n / 200)]
    return [
        sn.RestlessMAB(sn.piecewise_means(levels, [0, 500, 1000], HORIZON), sn.BernoulliNoise()),
        sn.RestlessMAB(sn.sinusoidal_means(3, HORIZON), sn.ParetoNoise(0.4, 0.23)),
        sn.RottingMAB(decays, sn.GaussianNoise(0.5)),
        sn.RestlessMAB(sn.brownian_means(4, HORIZON, seed=1), sn.StudentNoise(3, 0.3)),
    ]


def seeded_results(name, params):
    """A policy on a Bernoulli, a heavy-tailed, a rotting and a Brownian problem."""
    entry = {"archtype": getattr(sn, name), "params": params}
    size = {"horizon": HORIZON, "repetitions": 3, "seed": 7}
    with warnings.catch_warnings(action="ignore", category=sn.ClippedRewardWarning):
        return sn.simulate({**size, "environment": problems(), "policies": [entry]})


def shipped_regrets(name):
    with mock.patch.dict("os.environ", T="400", N="2", N_JOBS="1"):
        configuration = runpy.run_path(str(SHIPPED / name))["configuration"]
    return sn.simulate(configuration).final_regret.tolist()


def play(policy, start, stop):
    """The policy's choices at those steps of a fixed game, whose best arm changes twice."""
    shocks, choices = np.random.RandomState(0).random_sample(stop), []
    for step in range(start, stop):
        choices.append(arm := policy.choice())
        policy.getReward(arm, float(shocks[step] ** (0.2 if arm == step // 250 % 3 else 4.0)))
    return choices


def stored_results():
    """Restless and rotting arms, Greek and TeX labels, and a policy that fails."""

    class Broken(sn.UCB1):
        def choice(self):
            return 7 if self.t == 5 else super().choice()

    entries = [{"archtype": cls, "params": {}} for cls in (sn.DTS, sn.FEWA, Broken)]
    configuration = {"horizon": 40, "repetitions": 3, "seed": 5, "change_labels": {1: r"$\tau$"}}
    with warnings.catch_warnings(action="ignore"):
        return sn.simulate({**configuration, "environment": problems()[1:3], "policies": entries})


def contents(results):
    """All that format 1 of the results file holds, as JSON."""
    arrays = ("times", "mean_regret", "std_regret", "final_regret")
    facts = ("labels", "seed", "parameters", "versions", "fingerprint")
    described = ("name", "arm_names", "rested", "means", "pulls", "oracle_pulls")
    return {
        **{name: getattr(results, name).tolist() for name in arrays},
        **{name: getattr(results, name) for name in facts},
        "errors": [str(error) for error in results.errors],
        "environments": [
            {name: np.asarray(getattr(environment, name)).tolist() for name in described}
            for environment in results.environments
        ],
    }


def record(folder):
    def write(name, rows):
        lines = (f" {json.dumps(key)}: {json.dumps(rows[key])}" for key in sorted(rows))
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

    (folder / "pickles").mkdir(parents=True)
    observed = {}
    for name, params in policies().items():
        results, policy = seeded_results(name, params), getattr(sn, name)(3, **params, seed=3)
        before = play(policy, 0, STEPS_BEFORE_PICKLING)
        (folder / "pickles" / f"{name}.pickle").write_bytes(pickle.dumps(policy))
        after = play(policy, STEPS_BEFORE_PICKLING, 800)
        observed[name] = {
            "params": params,
            "label": str(policy),
            "regrets": results.final_regret[:, 0].tolist(),
            "choices": "".join(map(str, before + after)),
        }
    write("policies", observed)
    write("interface", interface())
    write("flags", flags())
    write("shipped", {path.name: shipped_regrets(path.name) for path in SHIPPED.glob("conf*.py")})
    stored_results().save(folder / "results.h5")
    write("results", contents(sn.Results.load(folder / "results.h5")))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
