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
from docs.site.public_api import RETURNED
from smpy_nonstationary.cli.parser import make_parser

HORIZON = 1500
STEPS_BEFORE_PICKLING = 333
SHIPPED = Path(__file__).parents[2] / "configurations"
#: Policies that are observed a second time, with their memory given directly or tuned another way.
OTHER_TUNINGS = {
    "DUCB-gamma": {"gamma": 0.97, "xi": 0.7},
    "DiscountedKLUCB-breakpoints": {"horizon": HORIZON, "breakpoints": 3},
    "EfficientRAWUCB-grid": {"grid": 1.5},
    "ResettingMOSS-period": {"period": 120, "lower": -1.0, "amplitude": 3.0},
    "SlidingWindowMOSS-window": {"window": 150, "eta": 0.8},
    "SlidingWindowUCB1-breakpoints": {"horizon": HORIZON, "breakpoints": 3},
}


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
    classes |= {cls.__name__: cls for cls in RETURNED}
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
    return found | OTHER_TUNINGS


def class_of(name):
    return getattr(sn, name.partition("-")[0])


def attributes(policy):
    """What each of the constructor's parameters reads as, be it given or derived."""
    names = [name for name in inspect.signature(type(policy)).parameters if hasattr(policy, name)]
    # The parameter `index` names a rule, while the attribute is the host's array of indexes.
    return {name: np.asarray(getattr(policy, name)).tolist() for name in names if name != "index"}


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
    entry = {"archtype": class_of(name), "params": params}
    size = {"horizon": HORIZON, "repetitions": 3, "seed": 7}
    with warnings.catch_warnings(action="ignore", category=sn.ClippedRewardWarning):
        return sn.simulate({**size, "environment": problems(), "policies": [entry]})


def shipped_results(name):
    with mock.patch.dict("os.environ", T="400", N="2", N_JOBS="1"):
        configuration = runpy.run_path(str(SHIPPED / name))["configuration"]
    return sn.simulate(configuration)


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
    jumping = sn.RestlessMAB(sn.piecewise_means([[1, 0], [0, 1]], [0, 20], 40), sn.NoNoise())
    configuration |= {"environment": [*problems()[1:3], jumping], "policies": entries}
    with warnings.catch_warnings(action="ignore"):
        return sn.simulate({**configuration, "record": ["curves", "choices", "rewards"]})


def contents(results):
    """All that a results file holds, as JSON."""

    def plain(record):
        return {name: np.asarray(value).tolist() for name, value in vars(record).items()}

    return plain(results) | {
        "errors": [str(error) for error in results.errors],
        "environments": [plain(environment) for environment in results.environments],
    }


def stored_router():
    """With counts, an added arm, and unanswered choices, some of them of a retired arm."""
    router = sn.Router(["north", "south", 7], min_share=0.05, seed=4)
    for step in range(600):
        arm, _ = router.choose()
        if step % 10:
            router.observe(arm, float(step % 7 < {"north": 5, "south": 3, 7: 2}[arm]))
    router.observe_counts("south", 430, 1000)
    router.remove_arm(7)
    router.add_arm("east")
    router.observe(router.choose()[0], 1.0)
    return router


def what_it_knows(router):
    return {"arms": list(router.arms), "min_share": router.min_share, "means": router.estimates()}


def record(folder):
    def write(name, rows):
        lines = (f" {json.dumps(key)}: {json.dumps(rows[key])}" for key in sorted(rows))
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

    (folder / "pickles").mkdir(parents=True)
    observed = {}
    for name, params in policies().items():
        results, policy = seeded_results(name, params), class_of(name)(3, **params, seed=3)
        before = play(policy, 0, STEPS_BEFORE_PICKLING)
        (folder / "pickles" / f"{name}.pickle").write_bytes(pickle.dumps(policy))
        after = play(policy, STEPS_BEFORE_PICKLING, 800)
        observed[name] = {
            "params": params,
            "label": str(policy),
            "attributes": attributes(policy),
            "regrets": results.final_regret[:, 0].tolist(),
            "choices": "".join(map(str, before + after)),
        }
    write("policies", observed)
    write("interface", interface())
    write("flags", flags())
    shipped = [path.name for path in SHIPPED.glob("conf*.py")]
    write("shipped", {name: shipped_results(name).final_regret.tolist() for name in shipped})
    stored_results().save(folder / "results.h5")
    write("results", contents(sn.Results.load(folder / "results.h5")))
    router = stored_router()
    (folder / "stored_router.json").write_text(router.to_json())
    (folder / "stored_router.pickle").write_bytes(pickle.dumps(router))
    write("router", what_it_knows(router))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
