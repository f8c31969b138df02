"""Whole figures for one run."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results.labels import place_of
from ..results.results import Results
from ..utils.arguments import integer, refusal
from ..utils.text import plain
from .bands import Band
from .choices import draw_choices
from .palette import Colors
from .panels import (
    MOST_ARMS_DRAWN,
    draw_best_arm_frequency,
    draw_histogram,
    draw_means,
    draw_pulls,
    draw_regret,
)
from .style import canvas, figure_of


def _place(name: str, value: int, count: int) -> int:
    place = integer(name, value, None)
    if not -count <= place < count:
        raise refusal(name, value, f"from 0 to {count - 1}")
    return place


def _environment(results: Results, environment: int) -> tuple[int, str]:
    """Its place, checked, and its name."""
    place = _place("environment", environment, len(results.environments))
    return place, results.environments[place].name


def plot_means(
    results: Results,
    environment: int = 0,
    *,
    ax: Axes | None = None,
    colors: Colors = None,
    legend: bool = True,
) -> Figure:
    """Plot the arms' means over time, or over their own pulls for rotting arms.

    Only the first 20 arms are drawn. A random problem is refused, as each repetition has its own.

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
        Whether to add a legend. It covers no curve.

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
    environment, title = _environment(results, environment)
    with canvas(ax, title, legend) as axes:
        draw_means(axes, results, environment, colors)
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

    Change points are marked. A policy that failed is left out.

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
    band : {"std", "ci", "quantiles"}, pair of float or None, default "std"
        One standard deviation of the runs, the 95% interval of their mean, or two quantiles of
        the runs: by default (0.1, 0.9). Quantiles need `"record": ["curves"]` in the configuration.
    legend : bool, default True
        Whether to add a legend. It covers no curve.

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
    environment, title = _environment(results, environment)
    with canvas(ax, title, legend) as axes:
        draw_regret(axes, results, environment, colors, band)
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
    environment, title = _environment(results, environment)
    rows = len(results.labels)
    with canvas(ax, title, size=(6.0 if rows <= 8 else 8.0, max(3.8, 0.26 * rows))) as axes:
        draw_histogram(axes, results, environment, colors)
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

    For rotting arms, the bars are the pulls above or below the oracle's. Of many arms, the 20 with
    the longest bars are drawn.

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
        Whether to add a legend. It covers no curve.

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
    environment, title = _environment(results, environment)
    bars = len(results.labels) * min(
        len(results.environments[environment].arm_names), MOST_ARMS_DRAWN
    )
    with canvas(ax, title, legend, size=(min(max(6.0, 0.11 * bars), 14.0), 3.8)) as axes:
        draw_pulls(axes, results, environment, colors)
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
    """Plot the share of the repetitions in which each policy plays a best arm, over time.

    Change points are marked. A policy that failed is left out.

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
        With "ci", Wilson's 95% interval for the share at each step.
    smooth : int, default 1
        Average each line, and the ends of its band, over this many of the recorded steps.
    legend : bool, default True
        Whether to add a legend. It covers no curve.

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
    environment, title = _environment(results, environment)
    with canvas(ax, title, legend) as axes:
        draw_best_arm_frequency(axes, results, environment, colors, band, smooth)
    return figure_of(axes)


def plot_choices(
    results: Results,
    environment: int = 0,
    policy: int | str = 0,
    repetition: int | None = None,
    *,
    ax: Axes | None = None,
    colors: Colors = None,
) -> Figure:
    """Plot which arm a policy played when. It needs `"record": ["choices"]` in the configuration.

    Each arm has a row, filled to its share of the plays, and underlined while its mean is the
    highest. Steps are pooled into at most 500 bins. Of many arms, the 20 most played are drawn.

    Parameters
    ----------
    results : Results
        What `simulate` returned.
    environment : int, default 0
        The environment's place in the configuration's list.
    policy : int or str, default 0
        The policy's place in the list, or its label.
    repetition : int, optional
        Show this one game, counted from 0. By default the shares are over all the repetitions.
    ax : matplotlib.axes.Axes, optional
        Draw there, following your rcParams. By default there is a new figure, in our style.
    colors : list or dict, optional
        Colours in the order of the arms, or for some of them by name.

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
    ...     "record": ["choices"],
    ... }
    >>> figure = sn.plot_choices(sn.simulate(configuration), repetition=3)
    >>> figure.axes[0].get_xlabel()
    'Step $t$ (dotted: changes)'
    """
    environment, name = _environment(results, environment)
    if isinstance(policy, str):
        policy = place_of(policy, results.labels, "policy")
    policy = _place("policy", policy, len(results.labels))
    rows = min(len(results.environments[environment].arm_names), MOST_ARMS_DRAWN)
    title = f"{plain(results.labels[policy])} on {name}"
    with canvas(ax, title, size=(6.0, max(3.4, 0.3 * rows))) as axes:
        draw_choices(axes, results, environment, policy, repetition, colors)
    return figure_of(axes)
