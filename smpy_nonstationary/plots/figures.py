"""Whole figures for one run."""

import warnings

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results.results import Results, recorded
from ..utils.arguments import integer, refusal
from ..utils.arrays import Floats
from ..utils.text import plain
from .bands import Band, checked_band, described, draw_band, regret_band, wilson_band
from .palette import Colors, Palette
from .panels import (
    MOST_ARMS_DRAWN,
    against,
    draw_time_axis,
    environment_at,
    ranked_policies,
    start_at_zero,
)
from .style import canvas, figure_of
from .text import shortened, with_formulas


def plot_means(
    results: Results,
    environment: int = 0,
    *,
    ax: Axes | None = None,
    colors: Colors = None,
    legend: bool = True,
) -> Figure:
    """Plot the arms' means over time, or over their own pulls if they depend on past play.

    Only the first 20 arms are drawn. A random problem is refused, as each game has its own means.

    Parameters
    ----------
    results : Results
        What `simulate` returned.
    environment : int, default 0
        The environment's place in the configuration's list.
    ax : matplotlib.axes.Axes, optional
        Draw there, following your rcParams. By default there is a new figure, in our style.
    colors : list or dict, optional
        Colours in the order of the arms, or for some of them by name.
    legend : bool, default True
        Whether to add a legend.

    Returns
    -------
    matplotlib.figure.Figure
        That of `ax`, or else one outside pyplot, which Jupyter shows and whose `savefig` writes it.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 1000), sn.BernoulliNoise())
    >>> policies = [{"archtype": sn.DTS, "params": {}}]
    >>> results = sn.simulate(
    ...     {"horizon": 1000, "repetitions": 20, "environment": [env], "policies": policies}
    ... )
    >>> figure = sn.plot_means(results)
    >>> figure.axes[0].get_ylabel()
    'Mean reward'
    """
    problem = environment_at(results, environment)
    if np.isnan(problem.means).all():
        raise ValueError(
            f"environment {environment} has no one set of means to plot: they differ between "
            "repetitions, as in a random problem. Simulate one of its instances to plot that"
        )
    names = problem.arm_names[:MOST_ARMS_DRAWN]
    with canvas(ax, problem.name, legend) as axes:
        palette = Palette(axes, colors, names)
        for arm, name in enumerate(names):
            style = palette.curve(arm, len(results.times))
            axes.plot(results.times, problem.means[arm], label=shortened(name), **style)
        draw_time_axis(axes, problem)
        if problem.rested:
            alone = ", if it is played at every step" if problem.regret_against else ""
            axes.set_xlabel("Pulls of the arm" + alone)
        part = "" if len(names) == len(problem.means) else f", first {len(names)} arms"
        axes.set_ylabel("Mean reward" + part)
    return figure_of(axes)


def plot_regret(
    results: Results,
    environment: int = 0,
    *,
    ax: Axes | None = None,
    colors: Colors = None,
    band: Band = "std",
    legend: bool = True,
) -> Figure:
    """Plot each policy's mean regret over time.

    Change points are dotted lines, or ticks if there are over 25. A policy that failed is left out.

    Parameters
    ----------
    results : Results
        What `simulate` returned.
    environment : int, default 0
        The environment's place in the configuration's list.
    ax : matplotlib.axes.Axes, optional
        Draw there, following your rcParams. By default there is a new figure, in our style.
    colors : list or dict, optional
        Colours in the order of the policies, or for some of them by label. A colour that repeats
        gets another dash. By default they are Okabe and Ito's, or those of the cycle of `ax`.
    band : {"std", "ci", "quantiles"}, pair of float or None, default "std"
        One standard deviation of the games, the 95% interval of their mean, or two quantiles of the
        games: by default (0.1, 0.9). Quantiles need `"record": ["curves"]` in the configuration.
    legend : bool, default True
        Whether to add a legend. In a new figure it stands beside the axes. On `ax` it follows
        `rcParams["legend.loc"]`, and is set in smaller type if it is too wide.

    Returns
    -------
    matplotlib.figure.Figure
        That of `ax`, or else one outside pyplot, which Jupyter shows and whose `savefig` writes it.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 1000), sn.BernoulliNoise())
    >>> policies = [{"archtype": sn.DTS, "params": {}}]
    >>> results = sn.simulate(
    ...     {"horizon": 1000, "repetitions": 20, "environment": [env], "policies": policies}
    ... )
    >>> figure = sn.plot_regret(results)
    >>> figure.axes[0].get_ylabel()
    'Regret (mean ± s.d. of 20 runs)'
    """
    problem = environment_at(results, environment)
    kind, policies = checked_band(band), ranked_policies(results, environment)
    bands = {p: regret_band(results, environment, p, kind) for p in policies} if kind else {}
    with canvas(ax, problem.name, legend) as axes:
        palette = Palette(axes, colors, results.labels)
        for policy in policies:
            mean = results.mean_regret[environment, policy]
            style = palette.curve(policy, len(mean))
            axes.plot(results.times, mean, label=with_formulas(results.labels[policy]), **style)
            if bands:
                low, high = bands[policy]
                if results.final_regret[environment, policy].min() >= 0 and mean.min() >= 0:
                    low = np.maximum(low, 0)
                draw_band(axes, results.times, low, high, palette.color(policy), len(policies))
        draw_time_axis(axes, problem)
        runs = with_formulas(described(kind, results.repetitions))
        axes.set_ylabel(f"Regret{against(problem.regret_against)}({runs})")
        start_at_zero(axes)
    return figure_of(axes)


def plot_histogram(
    results: Results, environment: int = 0, *, ax: Axes | None = None, colors: Colors = None
) -> Figure:
    """Plot the distribution of final regret over the repetitions.

    Each policy that did not fail has a row, on common bins, with a tick at its mean.

    Parameters
    ----------
    results : Results
        What `simulate` returned.
    environment : int, default 0
        The environment's place in the configuration's list.
    ax : matplotlib.axes.Axes, optional
        Draw there, following your rcParams. By default there is a new figure, in our style.
    colors : list or dict, optional
        Colours in the order of the policies, or for some of them by label.

    Returns
    -------
    matplotlib.figure.Figure
        That of `ax`, or else one outside pyplot, which Jupyter shows and whose `savefig` writes it.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 1000), sn.BernoulliNoise())
    >>> policies = [{"archtype": sn.DTS, "params": {}}]
    >>> results = sn.simulate(
    ...     {"horizon": 1000, "repetitions": 20, "environment": [env], "policies": policies}
    ... )
    >>> figure = sn.plot_histogram(results)
    >>> figure.axes[0].get_xlabel()
    'Final regret of each of 20 runs (tick: mean)'
    """
    problem, rows = environment_at(results, environment), len(results.labels)
    policies = ranked_policies(results, environment)[::-1]
    regrets = results.final_regret[environment, policies]
    size = 4.5 + 0.07 * max(len(plain(label)) for label in results.labels), max(3.8, 0.26 * rows)
    with canvas(ax, problem.name, size=size) as axes:
        palette, ink = Palette(axes, colors, results.labels), axes.xaxis.label.get_color()
        margin = 1e-6 * np.abs(regrets).max(initial=1.0)
        for row, (policy, values) in enumerate(zip(policies, regrets, strict=True)):
            span = regrets.min() - margin, regrets.max() + margin
            counts, edges = np.histogram(values, 80, span)
            # A lone game in the tail is the point of this figure, so it must stay visible.
            heights = np.where(counts > 0, np.maximum(0.85 * counts / counts.max(), 0.04), 0.0)
            axes.stairs(row + heights, edges, baseline=row, fill=True, color=palette.color(policy))
            axes.plot([values.mean()] * 2, [row - 0.1, row], "-", marker="", color=ink, lw=1)
        names = [with_formulas(results.labels[policy]) for policy in policies]
        axes.set_yticks(range(len(policies)), names, va="bottom")
        runs = f"of each of {results.repetitions:,} runs (tick: mean)"
        axes.set_xlabel(f"Final regret{against(problem.regret_against)}{runs}")
    return figure_of(axes)


def plot_pulls(
    results: Results,
    environment: int = 0,
    *,
    ax: Axes | None = None,
    colors: Colors = None,
    legend: bool = True,
) -> Figure:
    """Plot how often each policy pulls each arm, on average over the repetitions.

    Where the means depend on past play, as for rotting, rising and stateful arms, the bars are the
    pulls above or below the oracle's. Only the 20 arms with the longest bars are drawn.

    Parameters
    ----------
    results : Results
        What `simulate` returned.
    environment : int, default 0
        The environment's place in the configuration's list.
    ax : matplotlib.axes.Axes, optional
        Draw there, following your rcParams. By default there is a new figure, in our style.
    colors : list or dict, optional
        Colours in the order of the policies, or for some of them by label.
    legend : bool, default True
        Whether to add a legend.

    Returns
    -------
    matplotlib.figure.Figure
        That of `ax`, or else one outside pyplot, which Jupyter shows and whose `savefig` writes it.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RottingMAB([lambda n: 0.99**n, lambda n: 0.5], sn.BernoulliNoise())
    >>> policies = [{"archtype": sn.DTS, "params": {}}]
    >>> results = sn.simulate(
    ...     {"horizon": 1000, "repetitions": 20, "environment": [env], "policies": policies}
    ... )
    >>> figure = sn.plot_pulls(results)
    >>> figure.axes[0].get_xlabel()
    "Arm (the oracle's pulls)"
    """
    problem = environment_at(results, environment)
    policies, oracle = ranked_policies(results, environment)[::-1], problem.oracle_pulls
    heights = problem.pulls if oracle is None else problem.pulls - oracle
    arms = np.sort(np.argsort(-np.abs(heights[policies]).sum(axis=0))[:MOST_ARMS_DRAWN])
    size = min(max(6.0, 0.11 * len(results.labels) * len(arms)), 14.0), 3.8
    with canvas(ax, problem.name, legend, size) as axes:
        palette, width = Palette(axes, colors, results.labels), 0.8 / max(len(policies), 1)
        for place, policy in enumerate(policies):
            positions = np.arange(len(arms)) - 0.4 + (place + 0.5) * width
            label = with_formulas(results.labels[policy])
            axes.bar(positions, heights[policy, arms], width, label=label, **palette.bar(policy))
        names = [shortened(problem.arm_names[arm], 24) for arm in arms]
        if oracle is None:
            part = f" (the {len(arms)} most pulled)" if len(arms) < len(problem.arm_names) else ""
            axes.set(xlabel="Arm" + part, ylabel=f"Pulls ({described(None, results.repetitions)})")
        else:
            names = [f"{name}\n({oracle[arm]:,.0f})" for name, arm in zip(names, arms, strict=True)]
            axes.axhline(0, color=axes.xaxis.label.get_color(), lw=0.8)
            axes.set_xlabel(f"Arm (the {problem.regret_against or 'oracle'}'s pulls)")
            axes.set_ylabel("Mean pulls above or below the oracle's")
        axes.set_xticks(range(len(arms)), names)
        if len(arms) * max(len(name.split("\n")[0]) for name in names) > 40:
            for tick in axes.get_xticklabels():
                tick.set(rotation=45, ha="right", rotation_mode="anchor", fontsize="small")
        axes.grid(axis="x", visible=False)
    return figure_of(axes)


def plot_best_arm_frequency(
    results: Results,
    environment: int = 0,
    *,
    ax: Axes | None = None,
    colors: Colors = None,
    band: Band = None,
    smooth: int = 1,
    legend: bool = True,
) -> Figure:
    """Plot how often each policy plays a best arm, over time.

    A point covers all the choices since the previous recorded step. Change points are marked. A
    policy that failed is left out.

    Parameters
    ----------
    results : Results
        What `simulate` returned.
    environment : int, default 0
        The environment's place in the configuration's list.
    ax : matplotlib.axes.Axes, optional
        Draw there, following your rcParams. By default there is a new figure, in our style.
    colors : list or dict, optional
        Colours in the order of the policies, or for some of them by label.
    band : "ci" or None, default None
        With "ci", Wilson's 95% interval. It counts a game as one observation, so it is too wide
        when a point averages many steps.
    smooth : int, default 1
        Average each line, and the ends of its band, over this many of the recorded steps.
    legend : bool, default True
        Whether to add a legend.

    Returns
    -------
    matplotlib.figure.Figure
        That of `ax`, or else one outside pyplot, which Jupyter shows and whose `savefig` writes it.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> means = sn.piecewise_means([[0.8, 0.2], [0.2, 0.8]], [0, 500], 1000)
    >>> configuration = {
    ...     "horizon": 1000,
    ...     "repetitions": 20,
    ...     "environment": [sn.RestlessMAB(means, sn.BernoulliNoise())],
    ...     "policies": [{"archtype": sn.DTS, "params": {}}],
    ... }
    >>> figure = sn.plot_best_arm_frequency(sn.simulate(configuration), smooth=5)
    >>> figure.axes[0].get_ylabel()
    'Best-arm frequency (20 runs, smoothed)'
    """
    problem = environment_at(results, environment)
    shares = recorded(results, "best_arm_frequency")[environment]
    if checked_band(band) not in (None, "ci"):
        raise refusal("band", band, '"ci" or None, as a run either plays a best arm or does not')
    width = integer("smooth", smooth)

    def smoothed(values: Floats) -> Floats:
        centred = slice((width - 1) // 2, (width - 1) // 2 + len(values))
        sums, counts = (np.convolve(x, np.ones(width)) for x in (values, np.ones(len(values))))
        return sums[centred] / counts[centred]

    ranked = ranked_policies(results, environment)[::-1]
    if lacking := [results.labels[p] for p in ranked if np.isnan(shares[p]).all()]:
        warnings.warn(f"no best-arm frequency was recorded for {lacking}", stacklevel=2)
    policies = [policy for policy in ranked if results.labels[policy] not in lacking]
    with canvas(ax, problem.name, legend) as axes:
        palette = Palette(axes, colors, results.labels)
        for policy in policies:
            label = with_formulas(results.labels[policy])
            style = palette.curve(policy, len(results.times))
            axes.plot(results.times, smoothed(shares[policy]), label=label, **style)
            if band:
                low, high = map(smoothed, wilson_band(shares[policy], results.repetitions))
                draw_band(axes, results.times, low, high, palette.color(policy), len(policies))
        draw_time_axis(axes, problem)
        notes = [f"{results.repetitions:,} runs" if results.repetitions > 1 else "one run"]
        if width > 1:
            notes.append("smoothed")
        if band:
            notes.append("95% band")
        axes.set_ylabel(with_formulas(f"Best-arm frequency ({', '.join(notes)})"))
        axes.set_yticks(np.linspace(0, 1, 6))
        axes.update_datalim([(0, 1)], updatex=False)
        start_at_zero(axes)
    return figure_of(axes)
