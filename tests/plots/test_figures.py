import dataclasses
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.plots.saving import save_figures
from tests.helpers import assert_is_a_picture, configuration, entry, sinusoid
from tests.results.made_up import made_up

from SMPyBandits.Arms import Bernoulli

POLICIES = [entry(sn.UCB1), entry(sn.FEWA), entry(sn.DTS)]


def rotting_results(**more):
    names = [r"$5 \frac", "_under$core$"]
    means = [lambda n: 0.5, lambda n: 1.0 * (n < 50)]
    env = sn.RottingMAB(means, sn.BernoulliNoise(), name=r"$\bad$ name", arm_names=names)
    return sn.simulate(configuration(POLICIES, env, **more))


def test_the_figures_show_the_results():
    results = rotting_results()
    lines = sn.plot_regret(results).axes[0].lines
    order = np.argsort(-results.mean_regret[0, :, -1])
    np.testing.assert_array_equal(
        [line.get_ydata() for line in lines], results.mean_regret[0, order]
    )
    bars = sn.plot_pulls(results).axes[0].containers[0]
    excess = results.environments[0].pulls[order[-1]] - [250, 50]
    assert [bar.get_height() for bar in bars] == excess.tolist()
    assert len(sn.plot_means(results).axes[0].get_legend().get_texts()) == 2


def test_any_text_can_be_drawn_and_the_users_rcparams_do_not_matter():
    results = rotting_results(change_labels={0: r"$\nonsense{$", 1: r"$\alpha$ ok", 2: "_hidden"})
    assert len(sn.plot_regret(results).axes[0].get_legend().get_texts()) == 3
    first = {path: path.read_bytes() for path in save_figures(results, Path())}
    assert len(first) == 10
    assert_is_a_picture("pulls.png")
    with matplotlib.rc_context({"font.size": 30, "axes.facecolor": "red", "savefig.dpi": 10}):
        assert {path: path.read_bytes() for path in save_figures(results, Path())} == first


def test_pulls_of_restless_random_and_host_problems():
    random = sn.RandomMAB(lambda rng: sn.RestlessMAB(rng.random((2, 300)), sn.BernoulliNoise()))
    problems = [sinusoid(), random, {"arm_type": Bernoulli, "params": [0.2, 0.8]}]
    results = sn.simulate(configuration([entry(sn.DTS)], environment=problems))
    for number, problem in enumerate(results.environments):
        (bars,) = sn.plot_pulls(results, number).axes[0].containers
        assert bars.datavalues.tolist() == problem.pulls[0].tolist()
        assert bars.datavalues.sum() == pytest.approx(300)
    with pytest.raises(ValueError, match="differ between repetitions"):
        sn.plot_means(results, 1)


def test_the_choices_of_all_games_and_of_one():
    results = made_up(np.ones((1, 2, 5)))
    for repetition, games in ((None, results.choices[0, 1]), (3, results.choices[0, 1, 3:4])):
        rows = sn.plot_choices(results, 0, "p1", repetition).axes[0].patches
        heights = np.array([row.get_data().values - row.get_data().baseline for row in rows])
        shares = [(games == arm).mean(axis=0) for arm in range(3)]
        np.testing.assert_allclose(heights / heights.sum(axis=0), shares, atol=1e-12)
    for options, message in [({"repetition": 5}, "below 5"), ({"policy": 2}, "from 0 to 1")]:
        with pytest.raises(ValueError, match=message):
            sn.plot_choices(results, **options)
    with pytest.raises(ValueError, match=r'"record": \["choices"\]'):
        sn.plot_choices(dataclasses.replace(results, choices=None))


@pytest.mark.parametrize(
    "plot", [sn.plot_regret, sn.plot_means, sn.plot_best_arm_frequency, sn.plot_choices]
)
def test_change_points_are_marked(plot):
    axes = plot(made_up(np.ones((1, 2, 5)), change_points=[20, 45])).axes[0]
    (marks,) = [one for one in axes.collections if one.get_gid() == "change points"]
    assert [segment[0, 0] for segment in marks.get_segments()] == [20, 45]


@pytest.mark.filterwarnings("error")
def test_the_figures_that_apply_are_saved_even_for_one_run_and_a_failed_policy():
    results = made_up([[[1], [np.nan], [2]]])
    results.choices[0, 1] = -1
    names = {path.stem for path in save_figures(results, Path())}
    assert names == {"means", "regret", "pulls", "best_arm", "choices"}
    assert_is_a_picture("choices.png")
