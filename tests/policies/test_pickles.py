"""The stored format of a policy. tests/released/ holds the pickles of each release."""

import copy
import pickle
import pickletools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.policies.core.stateful import FORMAT_VERSION
from tests.policies.test_generic import each_policy, make, play

RELEASED = sorted(Path(__file__).parents[1].glob("released/*/pickles/*.pickle"))


class Stored:
    """Pickles as a policy of that class with those attributes."""

    def __init__(self, cls, attributes):
        self.cls, self.attributes = cls, attributes

    def __reduce__(self):
        return self.cls.__new__, (self.cls,), self.attributes


def loaded(cls, attributes):
    return pickle.loads(pickle.dumps(Stored(cls, attributes)))


def without_version(policy):
    attributes = policy.__getstate__()
    del attributes["format_version"]
    return attributes


@each_policy
def test_a_pickle_has_a_version_and_names_only_the_policys_class(cls):
    policy = make(cls)
    play(policy, 10)
    assert policy.__getstate__()["format_version"] == FORMAT_VERSION
    operations = pickletools.genops(pickle.dumps(policy, protocol=3))
    named = {name for operation, name, _ in operations if operation.name == "GLOBAL"}
    classes = [cls, sn.KLUCB, sn.GLRDetector] if cls is sn.Restarting else [cls]
    expected = {f"{each.__module__} {each.__name__}" for each in classes}
    assert {name for name in named if "numpy" not in name} == expected


def test_a_newer_format_is_refused_as_it_loads():
    newer = sn.UCB1(2).__getstate__() | {"format_version": FORMAT_VERSION + 1}
    with pytest.raises(ValueError, match=f"UCB1 was pickled in format {FORMAT_VERSION + 1}.*Upgr"):
        loaded(sn.UCB1, newer)


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_released_pickle_gets_todays_layout_and_can_be_stored_again(path):
    policy = pickle.loads(path.read_bytes())
    assert [part.dtype for part in policy.state] == [part.dtype for part in policy.new_state()]
    twin = pickle.loads(pickle.dumps(policy))
    assert play(twin) == play(policy)


@each_policy
def test_an_unversioned_policy_that_has_no_state_yet_loads(cls):
    assert play(loaded(cls, without_version(make(cls, seed=1)))) == play(make(cls, seed=1))


class Doubtful(sn.KernelPolicy):
    def new_state(self):
        return self.allocate({"curiosity": 1.0, "boldness": 2.0}, {"doubt": 3.0})


def test_a_users_fields_keep_names_that_we_have_changed_in_ours():
    policy = Doubtful(2)
    before = policy.state
    after = loaded(Doubtful, without_version(policy)).state
    assert [part.dtype for part in after] == [part.dtype for part in before]
    assert all(map(np.array_equal, before, after))


class WithItsOwnPickling(sn.UCB1):
    def __setstate__(self, attributes):
        self.__dict__.update(attributes)


class CopyingItsDict(sn.UCB1):
    def __getstate__(self):
        return self.__dict__.copy()


@pytest.mark.parametrize("cls", [WithItsOwnPickling, CopyingItsDict])
def test_a_subclass_may_pickle_itself_in_the_usual_ways(cls):
    policy = cls(3, seed=0)
    assert policy.state.arms.shape == (3,)
    twin = pickle.loads(pickle.dumps(policy))
    assert play(twin) == play(policy)
    with ThreadPoolExecutor(1) as other:
        assert other.submit(play, copy.deepcopy(policy)).result() == play(policy)


class Migrating(sn.UCB1):
    def _migrate(self, state, version):
        self.migrated_from = version
        return state


def test_only_an_older_format_is_migrated():
    policy = Migrating(2)
    policy.choice()
    assert loaded(Migrating, without_version(policy)).migrated_from == 0
    assert not hasattr(loaded(Migrating, policy.__getstate__()), "migrated_from")
