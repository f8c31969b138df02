"""What the plots of a run share."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..results.results import EnvironmentResults, Results
from ..utils.arguments import integer, refusal

MOST_ARMS_DRAWN = 20
_MOST_CHANGE_LINES = 25


def checked_place(name: str, value: int, count: int) -> int:
    place = integer(name, value, None)
    if not -count <= place < count:
        raise refusal(name, value, f"from 0 to {count - 1}")
    return place


def environment_at(results: Results, place: int) -> EnvironmentResults:
    return results.environments[checked_place("environment", place, len(results.environments))]


def ranked_policies(results: Results, environment: int) -> list[int]:
    """The policies that did not fail, from the highest regret to the lowest."""
    final = results.mean_regret[environment, :, -1]
    return [
        int(policy) for policy in np.argsort(-final, kind="stable") if not np.isnan(final[policy])
    ]


def against(*oracles: object) -> str:
    """What follows "regret" in a label, given each curve's `regret_against`."""
    greedy = [oracle == "greedy oracle" for oracle in oracles]
    if not any(greedy):
        return " "
    return " against the greedy oracle" + ("\n" if all(greedy) else " on stateful arms\n")


def draw_time_axis(axes: Axes, environment: EnvironmentResults) -> None:
    """Label the axis, and mark each change point by a dotted line, or a tick if there are many."""
    axes.margins(x=0)
    changes, note = environment.change_points, ""
    if changes:
        are_few = len(changes) <= _MOST_CHANGE_LINES
        note = f" ({'dotted' if are_few else 'ticks'}: changes)"
        marks = LineCollection(
            [[(step, 0), (step, 1 if are_few else 0.025)] for step in changes],
            transform=axes.get_xaxis_transform(),
            colors=axes.xaxis.label.get_color(),
            linestyles=":" if are_few else "-",
            linewidths=0.8,
            alpha=0.55,
            gid="change points",
        )
        axes.add_collection(marks, autolim=False)
    axes.set_xlabel("Step $t$" + note)


def start_at_zero(axes: Axes) -> None:
    """Start the y axis at 0. Unlike `set_ylim`, this leaves autoscaling on."""
    axes.update_datalim([(0, 0)], updatex=False)
    for line in axes.lines:
        line.sticky_edges.y.append(0)
    axes.autoscale_view(scalex=False)
