"""What the policies for rotting arms share: the noise's scale, the label, and the blocks."""

from dataclasses import KW_ONLY

from ..core.base import KernelPolicy
from ..core.parameters import parameter
from ..core.state import State
from .pull_history import widened
from .window_grid import with_grid_for


class RottingPolicy(KernelPolicy):
    """A policy for rested rotting arms. Each subclass declares its own `alpha`."""

    tuned_by = ()
    for_rested_arms = True

    _: KW_ONLY
    subgaussian: float = parameter(1.0, at_least=0)

    def _label(self) -> str:
        ours, settings = self._our_class(), [f"α={self.alpha:g}"]
        if "delta0" in ours._parameters and self.delta0 != self.nbArms:
            settings.append(f"δ₀={self.delta0:.3g}")
        if self.subgaussian != 1:
            settings.append(f"σ={self.subgaussian:.3g}")
        if "grid" in ours._parameters and self.grid is not None:
            settings.append(f"m={self.grid:g}")
        return f"{ours.short_name}({', '.join(settings)})"


class EfficientPolicy(RottingPolicy):
    """A policy that keeps the sums of a few blocks of each arm's pulls, and not every reward."""

    memory_order = "K log t"

    _: KW_ONLY
    grid: float | None = parameter(None, above=1, at_most=1000)

    def grown(self, state: State, capacity: int) -> State:
        """`state` with the blocks for `capacity` rewards."""
        if self.grid is None:
            return widened(state, capacity.bit_length())
        return with_grid_for(state, self.grid, capacity)
