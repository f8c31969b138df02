import collections
import copy
import json
import math
import pickle
from pathlib import Path

import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.live import stored

from .test_router import MEANS, play, trained


def edited(text, **changes):
    return json.dumps(json.loads(text) | changes)


def with_field(text, name, value):
    return edited(text, state=json.loads(text)["state"] | {name: value})


def through_a_database(text):
    """Its keys are sorted, and a whole float is written as an integer."""

    def number(digits):
        return int(float(digits)) if float(digits).is_integer() else float(digits)

    return json.dumps(json.loads(text, parse_float=number), sort_keys=True, indent=2)


COPIES = {
    "as it is": lambda router: sn.Router.from_json(router.to_json()),
    "database": lambda router: sn.Router.from_json(through_a_database(router.to_json())),
    "UTF-16": lambda router: sn.Router.from_json(router.to_json().encode("utf-16")),
    "byte order mark": lambda router: sn.Router.from_json(f"\ufeff{router.to_json()}\r\n"),
    "pickle": lambda router: pickle.loads(pickle.dumps(router)),
    "copy": copy.copy,
}


@pytest.mark.parametrize("how", COPIES)
@pytest.mark.parametrize("batches", [0, 20])
def test_a_restored_router_goes_on_identically(how, batches):
    router = sn.Router(MEANS, 0.03)
    play(router, batches)
    pending = [router.choose() for _ in range(30)]
    restored = COPIES[how](router)
    for one in (router, restored):
        one.observe(pending[0][0], 1)
        one.observe_counts("east", 40, 100)
    assert play(restored, seed=1) == play(router, seed=1)
    assert restored.to_json() == router.to_json()


def test_it_is_strict_json_that_any_reader_keeps_whole():
    def exact(digits):
        assert abs(int(digits)) < 2**53

    for router in (sn.Router(MEANS), trained()):
        json.loads(router.to_json().encode("ascii"), parse_constant=pytest.fail, parse_int=exact)


def test_a_seed_gives_each_worker_a_stream_of_its_own():
    router = trained(min_share=0.2)
    text, probabilities = router.to_json(), router.shares(1)
    firsts = collections.Counter(sn.Router.from_json(text, n).choose()[0] for n in range(300))
    for arm, p in probabilities.items():
        assert abs(firsts[arm] - 300 * p) < 4 * math.sqrt(300 * p * (1 - p))
    assert play(sn.Router.from_json(text, seed=5)) == play(sn.Router.from_json(text, seed=5))


def test_a_worker_that_reloads_with_one_seed_does_not_repeat_its_draws():
    central, firsts = trained(min_share=1 / 3), collections.Counter()
    for _ in range(300):
        arm, _ = sn.Router.from_json(central.to_json(), seed=7).choose()
        central.observe(arm, 1)
        firsts[arm] += 1
    assert max(abs(firsts[arm] - 100) for arm in MEANS) < 4 * math.sqrt(300 * 2 / 9)


@pytest.mark.parametrize("store", [str, through_a_database])
def test_a_file_of_format_1_opens_with_all_that_it_learned(store):
    text = Path(__file__).with_name("router_1.json").read_text()
    router, state = sn.Router.from_json(store(text)), json.loads(text)["state"]
    for copy_ in (router, sn.Router.from_json(router.to_json())):
        assert copy_.min_share == 0.02
        assert list(copy_.estimates().values()) == state["arms.level"]
        assert [row["trials"] for row in copy_.summary()] == state["arms.pulls"]
    assert json.loads(router.to_json())["version"] == 2
    assert [arm for arm, _ in play(router)].count("east") < 100


def test_the_fields_of_another_release_are_laid_on_by_name(monkeypatch):
    router = trained()
    fields = stored.named_fields(router._state)
    del fields["head.rng"]
    with monkeypatch.context() as patch:
        patch.setattr(stored, "named_fields", lambda _: fields | {"arms.old": fields["arms.pulls"]})
        text = router.to_json()
    assert sn.Router.from_json(text).estimates() == router.estimates()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "not a router's JSON, or it is cut short"),
        (lambda text: "[" * 100_000, "not a router's JSON"),
        (lambda text: pickle.dumps(text), "not a router's JSON"),
        (json.loads, "text must be what to_json returned"),
        (lambda text: "[]", "this JSON is not a router's"),
        (lambda text: edited(text, version=3), "stored in format 3, and this release reads"),
        (lambda text: edited(text, seed=1), "should not have, seed"),
        (lambda text: edited(text, arms=["a", "b"]), "not that of 2 arms"),
        (lambda text: edited(text, arms=["a", "b", "a"]), "'a' is there twice"),
        (lambda text: edited(text, arms="abc"), "must be a list of names"),
        (lambda text: edited(text, min_share=0.9), "min_share must be at most 1/3"),
        (lambda text: edited(text, owed=[3]), "a list of pairs"),
        (lambda text: edited(text, owed=[["a", -1]]), "must be an integer >= 1"),
        (lambda text: edited(text, state={}), "does not match its checksum"),
        (lambda text: with_field(text, "head.t", [-5]), "does not match its checksum"),
        (lambda text: with_field(text, "head.t", ["x"]), "head.t is not a list of numbers"),
        (lambda text: with_field(text, "head.noise", [math.nan]), "does not match its checksum"),
        (lambda text: text.replace("arms.pulls", "arms.pullz"), "does not match its checksum"),
        (lambda text: with_field(text, "tape", 1), "tape is not a list"),
    ],
)
def test_a_bad_file_is_refused(damage, message):
    with pytest.raises(ValueError, match=message):
        sn.Router.from_json(damage(trained().to_json()))
