"""The public names. Everything else in the package may change between releases."""

from . import theory
from .engine.evaluator import FastEvaluator
from .engine.simulation import PolicyFailedWarning, simulate
from .environments.noise import BernoulliNoise, GaussianNoise, NoNoise
from .environments.paths import brownian_means, piecewise_means, sinusoidal_means
from .environments.restless import RestlessArm, RestlessMAB
from .host.entries import FaultyPolicyWarning
from .plots.figures import plot_histogram, plot_means, plot_regret
from .policies.base import ClippedRewardWarning
from .policies.discounted_ucb import DUCB
from .policies.exp3 import Rexp3, TunedExp3S
from .policies.moss import ResettingMOSS, SlidingWindowMOSS
from .policies.thompson import DTS
from .policies.tuning import GuaranteeWarning
from .results.results import Results

__all__ = [
    "DTS",
    "DUCB",
    "BernoulliNoise",
    "ClippedRewardWarning",
    "FastEvaluator",
    "FaultyPolicyWarning",
    "GaussianNoise",
    "GuaranteeWarning",
    "NoNoise",
    "PolicyFailedWarning",
    "ResettingMOSS",
    "RestlessArm",
    "RestlessMAB",
    "Results",
    "Rexp3",
    "SlidingWindowMOSS",
    "TunedExp3S",
    "brownian_means",
    "piecewise_means",
    "plot_histogram",
    "plot_means",
    "plot_regret",
    "simulate",
    "sinusoidal_means",
    "theory",
]
