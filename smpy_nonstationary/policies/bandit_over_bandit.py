"""Sliding-window UCB whose window is chosen by Exp3."""

import math
from typing import ClassVar

from ..kernels.compiler import kernel
from ..kernels.generator import uniform
from .core.indexed import KernelIndexPolicy
from .core.parameters import parameter
from .core.state import State, records
from .parts.indexes import ucb_index
from .parts.memories import WINDOW_FIELDS, lap_fields, slide, window_sum, window_tape


@kernel
def _draw_window(s: State) -> None:
    """Let Exp3 draw one of the candidate lengths, and start an empty window of that length."""
    head, candidates, total = s.head, s.table[0], 0.0
    for candidate in candidates:
        total += math.exp(candidate.log_weight)
    left = uniform(head)
    for j, candidate in enumerate(candidates):
        if left >= 0.0:
            share = math.exp(candidate.log_weight) / total
            head.drawn, head.span, head.position = j, candidate.window, 0
            head.probability = (1.0 - head.rate) * share + head.rate / len(candidates)
            left -= head.probability
    for slot in s.tape[: head.span]:
        slot.arm = -1


@kernel
def _end_block(s: State) -> None:
    """Give Exp3 the block's reward, scale its largest weight to 1, and forget the arms."""
    head, candidates, largest = s.head, s.table[0], -math.inf
    payment = 0.5 + head.earned / head.scale
    candidates[head.drawn].log_weight += head.rate * payment / (len(candidates) * head.probability)
    for candidate in candidates:
        largest = max(largest, candidate.log_weight)
    for candidate in candidates:
        candidate.log_weight -= largest
    head.earned, head.steps = 0.0, 0
    for record in s.arms:
        record.count, record.older, record.newer = 0, 0.0, 0.0


def _whole_root(power: int, degree: int) -> int:
    """⌊power^(1/degree)⌋, exactly: in floats, 1000^(1/3) is below 10."""
    nearest = round(math.exp(math.log(power) / degree))
    return nearest - (nearest**degree > power)


class BanditOverBandit(KernelIndexPolicy):
    """BOB: sliding-window UCB that needs no variation budget, as Exp3 learns its window.

    Blocks last H = ⌊K√T⌋ steps, and J = ⌈ln H⌉. Before each block, Exp3 draws j from 0, …, J. A
    fresh policy plays the block with a window of ⌊H^(j/J)⌋ steps, in which an arm with n samples
    has the index

        mean + σ √(2 ln(2KT²) / n).

    Exp3 has the rate min(1, √((J + 1) ln(J + 1) / ((e − 1) ⌈T/H⌉))), and its reward for a block is

        ½ + (the block's total reward) / (2H + 4σ √(H ln(T/√H))).

    Its memory is O(H).

    Parameters
    ----------
    horizon : int
        T, the number of steps to tune for.
    sigma : float, default 0.5
        σ, the sub-Gaussian scale of the noise.

    References
    ----------
    Cheung, Simchi-Levi & Zhu's method. This definition is second-hand: it was not read from their
    paper, and no published value confirms it.

    Examples
    --------
    >>> policy = BanditOverBandit(2, horizon=100, seed=0)
    >>> policy.getReward(0, 1.0)
    >>> round(policy.computeIndex(0), 4)
    3.3018
    """

    short_name = "BOB"
    tuned_by = ("horizon",)
    tuning_grid: ClassVar = {"sigma": (0.01, 0.03, 0.06, 0.12, 0.25, 0.5)}
    memory_order = "K + τ"

    horizon: int = parameter(at_least=1)
    sigma: float = parameter(0.5, at_least=0)

    def _label(self) -> str:
        return f"BOB(σ={self.sigma:g})"

    def new_state(self) -> State:
        """The state before the first step, with the candidate windows in its table."""
        K, T, H = self.nbArms, self.horizon, math.isqrt(self.nbArms**2 * self.horizon)
        J, blocks = math.ceil(math.log(H)), math.ceil(T / H)
        candidates = records((1, J + 1), window=0, log_weight=0.0)
        candidates["window"] = [_whole_root(H**j, max(J, 1)) for j in range(J + 1)]
        head = {
            "block": H,
            "level": 2 * self.sigma**2 * math.log(2 * K * T**2),
            "rate": min(1.0, math.sqrt((J + 1) * math.log(J + 1) / ((math.e - 1) * blocks))),
            "scale": 2 * H + 4 * self.sigma * math.sqrt(H * max(math.log(T / math.sqrt(H)), 0)),
            "steps": 0,
            "earned": 0.0,
            "drawn": 0,
            "probability": 0.0,
            **lap_fields(1),
        }
        return self.allocate(head, WINDOW_FIELDS, candidates, window_tape(H))

    @kernel
    def update(s: State, arm: int, reward: float) -> None:
        """Slide the window. Its length is drawn at the block's first reward."""
        if s.head.steps == 0:
            _draw_window(s)
        slide(s, arm, reward)
        s.head.steps += 1
        s.head.earned += reward
        if s.head.steps == s.head.block:
            _end_block(s)

    @kernel
    def arm_index(s: State, arm: int) -> float:
        """The arm's mean in the window plus its bonus."""
        return ucb_index(window_sum(s.arms[arm]), s.arms[arm].count, s.head.level)
