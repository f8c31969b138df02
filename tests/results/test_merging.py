import dataclasses

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.utils.package import NAME, VERSION
from tests.engine.test_simulate import Brittle
from tests.helpers import configuration, entry, sinusoid
from tests.released.observations import problems
from tests.results.made_up import FORMAT_1, made_up

from SMPyBandits.Environment import CollisionModels
from SMPyBandits.PoliciesMultiPlayers import Selfish

pytestmark = pytest.mark.filterwarnings("ignore::smpy_nonstationary.PolicyFailedWarning")
BROKEN = entry(Brittle, outcome="raise")


def draw(rng):
    return sn.RestlessMAB(sn.piecewise_means(rng.random((2, 3)), [0, 20], 40), sn.BernoulliNoise())


def run(policies, **more):
    problems = [sinusoid(60), sn.RandomMAB(draw)]
    settings = {"environment": problems, "record": ["curves", "choices", "rewards"], "horizon": 40}
    return sn.simulate(configuration(policies) | settings | more)


def assert_same(one, other):
    fields = [dataclasses.asdict(r) | {"seconds": 0, "fingerprint": 0} for r in (one, other)]
    np.testing.assert_equal(*fields)


@pytest.mark.filterwarnings("error:merge")
def test_a_merge_equals_one_run_of_all_the_policies():
    first, second = [entry(sn.DTS), BROKEN], [entry(sn.UCB1), entry(sn.DTS, gamma=0.8)]
    run(first).save("first.h5")
    merged = sn.Results.load("first.h5").merge(run(second))
    assert_same(merged, run(first + second))
    assert merged.seconds.shape == (2, 4)


def test_labels_that_collide_are_told_apart_as_in_one_run():
    first = [entry(sn.UCB1), BROKEN, entry(sn.DTS)]
    second = [BROKEN, entry(sn.UCB1), entry(sn.UCB1), entry(sn.DTS, amplitude=2)]
    with pytest.warns(UserWarning, match="'UCB1 #2' is now 'UCB1 #3'"):
        merged = run(first).merge(run(second))
    assert_same(merged, run(first + second))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed: 0 and 1"),
        ({"horizon": 30}, "horizon: 40 and 30"),
        ({"repetitions": 5}, "repetitions: 4 and 5"),
        ({"environment": [sinusoid(60)]}, "number of environments: 2 and 1"),
        ({"environment": [sinusoid(60, sn.NoNoise()), sn.RandomMAB(draw)]}, "noise.*environment 0"),
        (
            {"environment": [sinusoid(60), sn.RandomMAB(lambda rng: draw(rng.spawn(1)[0]))]},
            "means.*environment 1",
        ),
    ],
)
def test_other_problems_are_refused(change, named):
    with pytest.raises(ValueError, match=named):
        run([entry(sn.DTS)]).merge(run([entry(sn.UCB1)], **change))


def test_another_collision_model_is_refused():
    def teams(model):
        players = Selfish(2, 3, sn.UCB1).children
        game = {"players": players, "collisionModel": model, "environment": [sinusoid(20)]}
        return sn.simulate({"horizon": 20, **game})

    with pytest.raises(ValueError, match="environment 0"):
        teams(CollisionModels.noCollision).merge(teams(CollisionModels.onlyUniqUserGetsReward))


def test_other_times_and_other_things_are_refused():
    results = made_up(np.ones((1, 1, 2)))
    with pytest.raises(ValueError, match="recorded times"):
        results.merge(dataclasses.replace(results, times=results.times[1:]))
    with pytest.raises(ValueError, match=r"Results\.load"):
        results.merge("results.h5")


def test_what_only_one_run_has_is_kept_with_a_warning():
    full = made_up(np.ones((1, 2, 3)))
    bare = made_up(np.ones((1, 1, 3)), ["new"])
    bare = dataclasses.replace(bare, curves=None, choices=None, versions={"numpy": "2.1"})
    with pytest.warns(UserWarning, match="merge") as caught:
        merged = bare.merge(full)
    assert ["numpy 2.1, 2.0" in str(w.message) for w in caught] == [True, False]
    assert "only one run has curves, choices" in str(caught[1].message)
    assert merged.versions == {"numpy": "2.1, 2.0"}
    np.testing.assert_array_equal(merged.curves[:, 1:], full.curves)
    assert np.isnan(merged.curves[:, 0]).all()
    assert (merged.choices[:, 0] == -1).all()
    with pytest.raises(ValueError, match="curves of 'new' were not recorded"):
        sn.plot_regret(merged, band="quantiles")
    with pytest.raises(ValueError, match="run without that record"):
        sn.plot_choices(merged)


def test_a_file_of_format_1_is_compared_by_what_it_holds():
    old, settings = sn.Results.load(FORMAT_1), {"repetitions": 3, "seed": 5, "record": []}
    new = run([entry(sn.UCB1)], environment=problems()[1:3], **settings)
    with pytest.warns(UserWarning, match="merge") as caught:
        merged = old.merge(new)
    assert any("noise could not be checked" in str(warning.message) for warning in caught)
    np.testing.assert_array_equal(merged.final_regret[:, :3], old.final_regret)
    assert merged.environments[0].digest is None
    with pytest.raises(ValueError, match="environment 0"):
        old.merge(run([entry(sn.UCB1)], environment=[sinusoid(), problems()[2]], **settings))


def test_a_best_arm_frequency_of_release_0_2_is_told_from_todays():
    old = dataclasses.replace(made_up(np.ones((1, 1, 3)), ["a"]), versions={NAME: "0.1.0"})
    new = dataclasses.replace(made_up(np.ones((1, 1, 3)), ["b"]), versions={NAME: VERSION})
    with pytest.warns(UserWarning, match="merge") as caught:
        new.merge(old)
    assert any("covers only its recorded steps" in str(one.message) for one in caught)
