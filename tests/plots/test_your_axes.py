"""Plots on a user's axes, with their colours and bands, and legends."""

import dataclasses
import functools
import pickle

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy import stats

import smpy_nonstationary as sn
from smpy_nonstationary.plots.heat_map import heat_map
from smpy_nonstationary.plots.text import verbatim, with_formulas
from smpy_nonstationary.results.sweeps import tabulate
from tests.plots.geometry import assert_legends_are_clear
from tests.results.made_up import made_up


def results_of(policies, scale=1):
    """The first policy has the highest regret, so it is drawn first."""
    means = scale * np.linspace(100, 30, policies)[:, None]
    final = np.random.default_rng(0).normal(means, 2, (1, policies, 12))
    return made_up(final, [f"SW-MOSS(τ={p})" for p in range(policies)], change_points=[20, 45])


FEW, MANY = results_of(3), results_of(20)
LONG = dataclasses.replace(FEW, labels=[f"{label} and more" * 4 for label in FEW.labels])
SWEEP = tabulate([{"T": 1}, {"T": 2}], [FEW, results_of(3, 2)])
TRIALS = SWEEP.assign(entry=[0, 1, 2] * 2, best=[True] * 3 + [False] * 3)
PLOTS = {
    plot.__name__: functools.partial(plot, data)
    for plot, data in [
        (sn.plot_regret, FEW),
        (sn.plot_means, FEW),
        (sn.plot_pulls, FEW),
        (sn.plot_histogram, FEW),
        (sn.plot_choices, FEW),
        (sn.plot_best_arm_frequency, FEW),
        (sn.plot_sweep, SWEEP),
        (sn.plot_tuning, TRIALS),
    ]
}
each_plot = pytest.mark.parametrize("plot", PLOTS.values(), ids=PLOTS)


def colours(axes):
    found = [line.get_color() for line in axes.lines] + [p.get_facecolor() for p in axes.patches]
    return set(map(to_hex, found)) - {"#000000"}


def band_at_the_end(axes):
    vertices = axes.collections[0].get_paths()[0].vertices
    return sorted(set(vertices[vertices[:, 0] == vertices[:, 0].max(), 1]))


@each_plot
def test_a_plot_follows_the_users_settings_and_changes_none(plot):
    cycle = ["#110000", "#002200", "#000033"]
    settings = {"font.size": 13, "lines.linewidth": 3, "font.family": "serif"}
    with matplotlib.rc_context(settings | {"axes.prop_cycle": matplotlib.cycler(color=cycle)}):
        before, figure = dict(matplotlib.rcParams), Figure((12, 5))
        axes, other = figure.subfigures(1, 1).subplots(1, 2)
        axes.set_title("Mine")
        assert plot(ax=axes) is figure
        assert dict(matplotlib.rcParams) == before
    assert colours(axes) == set(cycle)
    assert {line.get_linewidth() for line in axes.lines if line.get_color() in cycle} <= {3}
    assert (axes.xaxis.label.get_fontsize(), axes.xaxis.label.get_family()) == (13, ["serif"])
    assert (axes.get_title(), axes.get_title("left"), other.has_data()) == ("Mine", "", False)
    assert colours(pickle.loads(pickle.dumps(figure)).axes[0]) == set(cycle)


@each_plot
def test_colours_by_list_and_by_label(plot):
    chosen = ["#aa0000", "#00bb00", "#0000cc"]
    assert colours(plot(colors=chosen, ax=Figure().subplots()).axes[0]) == set(chosen)
    label = "b" if plot.func in (sn.plot_means, sn.plot_choices) else "SW-MOSS(τ=1)"
    axes = Figure().subplots()
    axes.set_prop_cycle(color=chosen)
    plot(colors={label: "#123456"}, ax=axes)
    assert colours(axes) == {chosen[0], "#123456", chosen[2]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colors": {"UCB": "red"}}, r"one of 'SW-MOSS\(τ=0\)'.*not 'UCB'"),
        ({"colors": ["reddish"]}, "a matplotlib colour"),
        ({"colors": "red"}, "a list of colours"),
        ({"band": "sd"}, '"std", "ci"'),
        ({"band": (0.9, 0.1)}, "rising quantiles"),
        ({"band": (5, 95)}, "rising quantiles"),
        ({"ax": Figure().subplots(1, 2)}, "one matplotlib Axes"),
        ({"environment": 1}, "from 0 to 0"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        sn.plot_regret(FEW, **options)


def test_the_bands():
    runs = FEW.final_regret[0, 0]
    expected = {
        "std": runs.mean() + runs.std(ddof=1) * np.array([-1, 1]),
        "ci": stats.t.interval(0.95, 11, runs.mean(), stats.sem(runs)),
        "quantiles": np.quantile(runs, [0.1, 0.9]),
        (0, 0.5): [runs.min(), np.median(runs)],
    }
    for band, ends in expected.items():
        axes = sn.plot_regret(FEW, band=band, ax=Figure().subplots()).axes[0]
        np.testing.assert_allclose(band_at_the_end(axes), ends)
    for band in ("std", "ci"):
        axes = sn.plot_sweep(SWEEP[SWEEP["T"] == 1], band=band, ax=Figure().subplots()).axes[0]
        np.testing.assert_allclose(band_at_the_end(axes), expected[band])
    assert not sn.plot_sweep(SWEEP, band=None).axes[0].collections
    with pytest.raises(ValueError, match=r'"record": \["curves"\]'):
        sn.plot_regret(dataclasses.replace(FEW, curves=None), band="quantiles")
    with pytest.raises(ValueError, match="no runs to take quantiles of"):
        sn.plot_sweep(SWEEP, band="quantiles")


def test_the_best_arm_frequency_its_interval_and_its_smoothing():
    shares = FEW.best_arm_frequency[0, -1]
    axes = sn.plot_best_arm_frequency(FEW, band="ci").axes[0]
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), shares)
    wilson = stats.binomtest(round(12 * shares[-1]), 12).proportion_ci(method="wilson")
    np.testing.assert_allclose(band_at_the_end(axes), wilson)
    smooth = sn.plot_best_arm_frequency(FEW, smooth=5).axes[0].lines[0].get_ydata()
    np.testing.assert_allclose(smooth, [shares[max(0, t - 2) : t + 3].mean() for t in range(60)])


def test_panels_that_share_a_scale_both_fit_it():
    left, right = Figure((9, 3)).subplots(1, 2, sharey=True)
    sn.plot_regret(FEW, ax=left)
    sn.plot_regret(results_of(3, 10), ax=right, legend=False)
    assert left.get_ylim()[0] == 0
    assert left.get_ylim()[1] > 1000
    assert right.get_legend() is None


def test_the_users_own_line_joins_the_legend():
    axes = Figure().subplots()
    axes.plot([1, 60], [0, 50], label="bound")
    sn.plot_regret(FEW, ax=axes)
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["bound", *FEW.labels]


def test_twenty_policies_all_look_different():
    for axes in (None, Figure().subplots()):
        lines = sn.plot_regret(MANY, ax=axes).axes[0].lines
        assert len({(line.get_color(), line.get_linestyle()) for line in lines}) == 20
    bars = [group[0] for group in sn.plot_pulls(MANY).axes[0].containers]
    assert len({(bar.get_facecolor(), bar.get_hatch()) for bar in bars}) == 20


@pytest.mark.parametrize("results", [FEW, LONG, MANY], ids=["3", "long labels", "20"])
@pytest.mark.parametrize("plot", [sn.plot_regret, sn.plot_pulls, sn.plot_means])
def test_our_figures_legends_are_clear(plot, results):
    assert_legends_are_clear(plot(results))


@pytest.mark.parametrize("layout", [None, "tight", "constrained"])
def test_a_tall_legend_goes_beside_a_users_axes(layout):
    figure = Figure((9, 4), layout=layout)
    left, right = figure.subplots(1, 2)
    sn.plot_regret(MANY, ax=left)
    sn.plot_pulls(MANY, ax=right)
    assert_legends_are_clear(figure)


def test_matplotlib_places_a_small_legend_as_the_user_has_set_it():
    with matplotlib.rc_context({"legend.loc": "lower right"}):
        axes = sn.plot_regret(FEW, ax=Figure().subplots()).axes[0]
    box = axes.get_legend().get_window_extent().transformed(axes.transAxes.inverted())
    assert 0.5 < box.x0 < box.x1 < 1
    assert 0 < box.y0 < box.y1 < 0.5


def test_long_labels_stay_within_a_users_axes():
    axes = sn.plot_regret(LONG, ax=Figure().subplots()).axes[0]
    assert all(axes.bbox.contains(*at) for at in axes.get_legend().get_window_extent().corners())


def test_a_plot_with_nothing_to_list_leaves_the_users_legend():
    axes = Figure().subplots()
    axes.axvline(50, label="bound")
    legend = axes.legend(loc="center")
    sn.plot_histogram(FEW, ax=axes)
    assert axes.get_legend() is legend


def test_a_legend_on_the_curves_is_noticed():
    figure = sn.plot_regret(FEW)
    figure.axes[0].legend(loc="center")
    with pytest.raises(AssertionError):
        assert_legends_are_clear(figure)


def test_the_heat_map_on_the_users_axes():
    ratios, axes = pd.DataFrame([[1, 2, 0.5]], ["a"], list("xyz")), Figure().subplots()
    assert heat_map({"A": ratios[["x"]], "B": ratios[["y", "z"]]}, "", {}, axes) is axes.figure
    assert axes.images[0].get_array().tolist() == [[1, 2, 0.5]]


def test_text_is_escaped_for_tex_if_the_user_sets_it_with_tex():
    with matplotlib.rc_context({"text.usetex": True}):
        assert with_formulas(r"τ & $\eta$ 5%") == r"$\tau$ \& $\eta$ 5\%"
        assert verbatim("a_b #2") == r"a\_b \#2"
