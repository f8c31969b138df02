"""Which arm was played when."""

import itertools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results.labels import place_of
from ..results.results import Results, recorded
from ..utils.arguments import integer, refusal
from ..utils.arrays import Floats, Integers
from ..utils.text import plain
from .palette import Colors, Palette
from .panels import MOST_ARMS_DRAWN, checked_place, draw_time_axis, environment_at
from .style import canvas, figure_of
from .text import shortened

_ROW_HEIGHT = 0.78


def has_choices(results: Results, environment: int, policy: int) -> bool:
    return results.choices is not None and bool(results.choices[environment, policy, 0, 0] >= 0)


def _shares(games: Integers, arms: int, edges: Integers) -> Floats:
    """(arms, bins): each arm's share of the games' steps between two edges."""
    spans = itertools.pairwise(edges)
    counts = np.array([np.bincount(games[:, a:b].ravel(), minlength=arms) for a, b in spans]).T
    return counts / counts.sum(axis=0)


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
    highest. Steps are pooled into at most 500 bins. Only the 20 most played arms are drawn.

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
    problem = environment_at(results, environment)
    if isinstance(policy, str):
        policy = place_of(policy, results.labels, "policy")
    policy = checked_place("policy", policy, len(results.labels))
    games = recorded(results, "choices")[environment, policy]
    if not has_choices(results, environment, policy):
        reason = (
            "failed" if np.isnan(problem.pulls[policy]).all() else "was run without that record"
        )
        raise ValueError(f"{results.labels[policy]!r} has no choices: it {reason}")
    if repetition is not None:
        if integer("repetition", repetition, 0) >= len(games):
            raise refusal("repetition", repetition, f"below {len(games)}")
        games = games[int(repetition)][None]
    bins = min(results.horizon, 250 if repetition is None else 500)
    edges = np.arange(bins + 1) * results.horizon // bins
    shares = _shares(games, len(problem.arm_names), edges)
    arms = np.sort(np.argsort(-shares.sum(axis=1), kind="stable")[:MOST_ARMS_DRAWN])
    names = [problem.arm_names[arm] for arm in arms]
    title = f"{plain(results.labels[policy])} on {problem.name}"
    with canvas(ax, title, size=(6.0, max(3.4, 0.3 * len(arms)))) as axes:
        palette, floors = Palette(axes, colors, names), np.arange(len(arms))[::-1]
        for place, (floor, own) in enumerate(zip(floors, shares[arms], strict=True)):
            if repetition is not None:  # a lone pull must stay visible
                own = np.where(own > 0, np.maximum(own, 0.1), 0.0)
            top = floor + _ROW_HEIGHT * own
            axes.stairs(top, edges, baseline=floor, fill=True, color=palette.color(place), lw=0)
        notes = [f"share of {len(games):,} runs" if repetition is None else f"run {repetition}"]
        if _underline_best_arms(axes, results, environment, arms):
            notes.append("underlined: best")
        draw_time_axis(axes, problem)
        axes.set_yticks(floors + _ROW_HEIGHT / 2, [shortened(name, 24) for name in names])
        axes.set_ylim(-0.2, len(arms) - 0.1)
        axes.tick_params(axis="y", length=0)
        axes.grid(False)
        which = "Arm played" if len(arms) == len(shares) else f"The {len(arms)} arms most played"
        axes.set_ylabel(f"{which}\n({'; '.join(notes)})")
    return figure_of(axes)


def _underline_best_arms(axes: Axes, results: Results, environment: int, arms: Integers) -> bool:
    """Returns whether the best arms are known. For rested arms, they differ between games."""
    problem = results.environments[environment]
    if problem.rested or np.isnan(problem.means).all():
        return False
    is_best = problem.means[arms] == np.nanmax(problem.means, axis=0)
    # The means of a recorded step stand for the steps since the one before.
    edges = np.concatenate([[0], results.times])
    for floor, own in enumerate(is_best[::-1]):
        ends = edges[np.flatnonzero(np.diff(own, prepend=False, append=False))]
        ink = axes.xaxis.label.get_color()
        axes.hlines([floor - 0.07] * (len(ends) // 2), ends[::2], ends[1::2], colors=ink, lw=1.5)
    return True
