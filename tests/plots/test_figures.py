from pathlib import Path

import matplotlib
import numpy as np

import smpy_nonstationary as sn
from smpy_nonstationary.plots.saving import save_figures
from tests.helpers import assert_is_a_picture, configuration, entry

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
    assert len(first) == 8
    assert_is_a_picture("pulls.png")
    with matplotlib.rc_context({"font.size": 30, "axes.facecolor": "red", "savefig.dpi": 10}):
        assert {path: path.read_bytes() for path in save_figures(results, Path())} == first
