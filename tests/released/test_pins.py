"""Programs written against a release still work, and what they stored still opens."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.released import observations
from tests.released.observations import STEPS_BEFORE_PICKLING, class_of, play

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.json"))
#: No manual showed these.
REMOVED = {
    *(f"{name}.stretch" for name in ("RestlessMAB", "RottingMAB")),
    *(f"SlidingWindow{name}.new_state" for name in ("KLUCB", "Thompson", "UCB1")),  # its keywords
    # Each was None, in a policy that had no such parameter.
    *(f"{name}.variation_budget" for name in ("CUSUMUCB", "GLRKLUCB", "MUCB", "RobustMOSS")),
    *(f"{name}.breakpoints" for name in ("GLRKLUCB", "RobustMOSS")),
}
#: The changelog gives the reason for each.
NEW_DEFAULTS = {"Router": ["min_share defaults to None"]}
#: Their rule was corrected in 0.3.0, so their earlier choices and regrets do not hold.
CORRECTED = ("SelfTuningUCB", "SelfTuningBatchUCB")


def stored(release, name):
    return json.loads((release / f"{name}.json").read_text())


def each_row_of(name, only=lambda key: True):
    rows = [
        pytest.param(release, key, row, id=f"{release.name}-{key}")
        for release in RELEASES
        for key, row in stored(release, name).items()
        if only(key)
    ]
    return pytest.mark.parametrize(("release", "name", "pinned"), rows)


each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def assert_has(now, pinned):
    """A later release may add keys."""
    np.testing.assert_equal({key: now[key] for key in pinned}, pinned)


def breaks(before, now):
    """Why a call that suited the parameters `before` may fail or differ with those of `now`."""
    if before is None:
        return []
    places = {name: place for place, (name, _, _) in enumerate(now or [])}
    found = []
    for place, (name, kind, default) in enumerate(before):
        if name not in places:
            found.append(f"{name} is gone")
            continue
        _, new_kind, new_default = now[places[name]]
        if new_kind != kind and (kind, new_kind) != ("KEYWORD_ONLY", "POSITIONAL_OR_KEYWORD"):
            found.append(f"{name} is now {new_kind}")
        if kind.startswith("POSITIONAL") and places[name] != place:
            found.append(f"{name} has moved")
        if default is not None and new_default != default:
            found.append(f"{name} defaults to {new_default}")
    known = {name for name, _, _ in before}
    for name, kind, default in now or []:
        if name not in known and default is None and not kind.startswith("VAR"):
            found.append(f"{name} is new and required")
    return found


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        (lambda a, b=1, c=2: 0, []),
        (lambda a: 0, ["b is gone"]),
        (lambda a, b=2: 0, ["b defaults to 2"]),
        (lambda a, *, b=1: 0, ["b is now KEYWORD_ONLY"]),
        (lambda a, c, b=1: 0, ["b has moved", "c is new and required"]),
    ],
)
def test_a_break_is_recognised(now, expected):
    before = observations._parameters(lambda a, b=1: 0)
    assert breaks(before, observations._parameters(now)) == expected


@each_release
def test_every_public_name_takes_what_it_took(release):
    pinned, now = stored(release, "interface"), observations.interface()
    pinned = {name: pinned[name] for name in pinned.keys() - REMOVED}
    assert set(pinned) - set(now) == set()
    broken = {name: why for name in pinned if (why := breaks(pinned[name], now[name]))}
    assert broken == {name: why for name, why in NEW_DEFAULTS.items() if name in pinned}


@each_release
def test_every_flag_takes_what_it_took(release):
    pinned, now = stored(release, "flags"), observations.flags()
    commands = {flag.split()[0] for flag in pinned}
    for facts in (*pinned.values(), *now.values()):
        facts[-1] &= facts[0] != "*"  # it may be left out, though Python 3.11 calls it required
    assert {flag: now.get(flag) for flag in pinned} == pinned
    required = {flag for flag in now if now[flag][-1] and flag.split()[0] in commands}
    assert required <= set(pinned)


@each_row_of("policies", only=lambda name: name not in CORRECTED)
def test_a_policy_keeps_its_seeded_results(release, name, pinned):
    results = observations.seeded_results(name, pinned["params"])
    np.testing.assert_allclose(results.final_regret[:, 0], pinned["regrets"], rtol=1e-11)
    policy = class_of(name)(3, **pinned["params"], seed=3)
    assert_has(observations.attributes(policy), pinned.get("attributes", {}))
    assert "".join(map(str, play(policy, 0, len(pinned["choices"])))) == pinned["choices"]


@each_row_of("policies", only=lambda name: name not in CORRECTED)
def test_a_stored_pickle_goes_on_identically(release, name, pinned):
    policy = pickle.loads((release / "pickles" / f"{name}.pickle").read_bytes())
    assert (type(policy), str(policy)) == (class_of(name), pinned["label"])
    assert policy.t == STEPS_BEFORE_PICKLING
    assert_has(observations.attributes(policy), pinned.get("attributes", {}))
    choices = play(policy, STEPS_BEFORE_PICKLING, len(pinned["choices"]))
    assert "".join(map(str, choices)) == pinned["choices"][STEPS_BEFORE_PICKLING:]
    policy.startGame()
    assert "".join(map(str, play(policy, 0, 100))) == pinned["choices"][:100]


class AsStored:
    """Takes a pickled policy's attributes, with no migration."""


class Unmigrated(pickle.Unpickler):
    def find_class(self, module, name):
        return AsStored if name in CORRECTED else super().find_class(module, name)


@each_row_of("policies", only=CORRECTED.__contains__)
def test_a_stored_self_tuning_policy_keeps_all_that_it_learned(release, name, pinned):
    content = (release / "pickles" / f"{name}.pickle").read_bytes()
    policy, (head, arms, *_) = pickle.loads(content), Unmigrated(io.BytesIO(content)).load().state
    assert (type(policy), policy.t) == (class_of(name), STEPS_BEFORE_PICKLING)
    for stored_part, part in zip((head, arms), policy.state, strict=False):
        for field in {*stored_part.dtype.names} & {*part.dtype.names}:
            np.testing.assert_array_equal(part[field], stored_part[field])
    filters = policy.state.table
    means = head["unit"] * (filters["weight"] * filters["level"]).sum(axis=1)
    np.testing.assert_allclose(means, policy.estimated_means)
    assert np.bincount(play(policy, STEPS_BEFORE_PICKLING, 500)).argmax() == 1


@each_row_of("shipped")
def test_a_shipped_configuration_keeps_its_numbers(release, name, pinned):
    results = observations.shipped_results(name)
    kept = [label not in CORRECTED for label in results.labels]
    np.testing.assert_allclose(results.final_regret[:, kept], np.array(pinned)[:, kept], rtol=1e-11)


@each_release
def test_a_stored_results_file_opens_whole_and_can_be_saved_again(release):
    results = sn.Results.load(release / "results.h5")
    results.save("again.h5")
    for loaded in (results, sn.Results.load("again.h5")):
        now, pinned = observations.contents(loaded), stored(release, "results")
        for environments in zip(now["environments"], pinned.pop("environments"), strict=True):
            assert_has(*environments)
        assert_has(now, pinned)
    assert "Broken" in repr(results)
    assert sn.plot_regret(results, 1).axes[0].lines


ROUTERS = sorted(Path(__file__).parent.glob("*/stored_router.*"))


@pytest.mark.parametrize("path", ROUTERS, ids=lambda path: f"{path.parent.name}{path.suffix}")
def test_a_stored_router_opens_with_all_that_it_learned(path):
    load = sn.Router.from_json if path.suffix == ".json" else pickle.loads
    router = load(path.read_bytes())
    assert observations.what_it_knows(router) == stored(path.parent, "router")
    router.observe(7, 1.0)  # a retired arm, which still owes rewards
    assert router.choose()[0] in router.arms
