"""The public names. Everything else in the package may change between releases.

The package reads these imports as a list, and runs each only when its name is first used.
"""

# mypy: implicit-reexport
# ruff: noqa: F401

from . import parts, theory
from .engine.evaluator import FastEvaluator
from .engine.simulation import PolicyFailedWarning, simulate
from .environments.feedback import Batched, Delayed
from .environments.linear import LinearMAB
from .environments.mean_path import MeanPath
from .environments.noise import (
    BernoulliNoise,
    GaussianNoise,
    KernelNoise,
    Noise,
    NoNoise,
    ParetoNoise,
    StudentNoise,
)
from .environments.paths import (
    brownian_means,
    lower_bound_means,
    piecewise_means,
    random_piecewise_means,
    sinusoidal_means,
)
from .environments.random import RandomMAB
from .environments.restless import RestlessArm, RestlessMAB
from .environments.rising import RisingMAB
from .environments.rotting import RottingArm, RottingMAB
from .environments.stateful import StatefulMAB
from .host.faults import FaultyPolicyWarning
from .host.mismatch import RewardMismatchWarning
from .host.parameters import Grid, from_environment
from .kernels.compiler import kernel
from .kernels.generator import normal, uniform
from .live.router import Router
from .plots.choices import plot_choices
from .plots.figures import (
    plot_best_arm_frequency,
    plot_histogram,
    plot_means,
    plot_pulls,
    plot_regret,
)
from .plots.sweeps import plot_sweep
from .plots.tuning import plot_tuning
from .policies.adr_bandit import ADRBandit
from .policies.bandit_over_bandit import BanditOverBandit
from .policies.core.base import ClippedRewardWarning, KernelPolicy
from .policies.core.indexed import KernelIndexPolicy
from .policies.core.linear import KernelLinearPolicy
from .policies.core.parameters import parameter
from .policies.core.stepping import is_allowed
from .policies.core.tuning import GuaranteeWarning
from .policies.cusum_ucb import CUSUMUCB
from .policies.detectors import CUSUMDetector, Detector, GLRDetector, WindowDetector
from .policies.discounted_klucb import DiscountedKLUCB
from .policies.discounted_ucb import DUCB
from .policies.exp3 import Rexp3, TunedExp3S
from .policies.fewa import FEWA, EfficientFEWA
from .policies.gaussian_thompson import DiscountedGaussianThompson, SlidingWindowGaussianThompson
from .policies.glr_klucb import GLRKLUCB
from .policies.klucb import KLUCB, OracleRestartKLUCB
from .policies.lb_sda import SlidingWindowLBSDA
from .policies.linear import DiscountedLinUCB, LinearThompson, LinUCB, SlidingWindowLinUCB
from .policies.monitored_ucb import MUCB
from .policies.moss import ResettingMOSS, SlidingWindowMOSS
from .policies.raw_ucb import RAWUCB, EfficientRAWUCB
from .policies.restarting import Restarting
from .policies.rising_ucb import RisingUCB
from .policies.robust_moss import ResettingRobustMOSS, RobustMOSS, SlidingWindowRobustMOSS
from .policies.self_tuning import SelfTuningUCB
from .policies.self_tuning_batch import SelfTuningBatchUCB
from .policies.thompson import DTS, BetaThompson
from .policies.ucb1 import UCB1
from .policies.uniform_play import UniformPlay
from .policies.windowed import SlidingWindowKLUCB, SlidingWindowThompson, SlidingWindowUCB1
from .policies.wswa import WSWA
from .results.results import Results
from .studies.check_policy import check_policy
from .studies.comparison.compare import compare
from .studies.leaderboard.leaderboard import leaderboard
from .studies.sweep import sweep
from .studies.tune import GridEdgeWarning, tune
from .studies.worst_case.worst_case import worst_case
from .tables.reader import read_table
from .tables.table import Table
