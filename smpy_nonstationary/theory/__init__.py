"""Variation, tuning formulas, and bounds on regret and on deviations, as pure functions.

K is the number of arms, T the horizon and V the variation budget. Logarithms are natural.
"""

from .concentration import sliding_window_moss_tail_bound, sliding_window_robust_moss_tail_bound
from .drift import (
    discounted_ucb_bound,
    minimax_rate,
    resetting_moss_bound,
    sliding_window_moss_bound,
)
from .means import greedy_oracle, variation
from .rotting import (
    efficient_fewa_bound,
    efficient_fewa_problem_bound,
    fewa_bound,
    fewa_delta0,
    fewa_high_probability_bound,
    fewa_high_probability_problem_bound,
    fewa_problem_bound,
)
from .stationary import moss_bound, stationary_lower_bound, ucb1_bound, ucb1_problem_bound
from .tuning import (
    breakpoint_discount,
    breakpoint_exp3s_rate,
    breakpoint_window,
    discount_factor,
    exp3s_rate,
    memory_length,
    rexp3_batch,
    rexp3_rate,
)
from .tuning import ceiling as ceiling  # for the policies; it is not public

__all__ = [
    "breakpoint_discount",
    "breakpoint_exp3s_rate",
    "breakpoint_window",
    "discount_factor",
    "discounted_ucb_bound",
    "efficient_fewa_bound",
    "efficient_fewa_problem_bound",
    "exp3s_rate",
    "fewa_bound",
    "fewa_delta0",
    "fewa_high_probability_bound",
    "fewa_high_probability_problem_bound",
    "fewa_problem_bound",
    "greedy_oracle",
    "memory_length",
    "minimax_rate",
    "moss_bound",
    "resetting_moss_bound",
    "rexp3_batch",
    "rexp3_rate",
    "sliding_window_moss_bound",
    "sliding_window_moss_tail_bound",
    "sliding_window_robust_moss_tail_bound",
    "stationary_lower_bound",
    "ucb1_bound",
    "ucb1_problem_bound",
    "variation",
]
