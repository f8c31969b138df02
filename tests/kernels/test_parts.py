"""`sn.parts`, against SciPy."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import smpy_nonstationary as sn


class Drawing(sn.KernelIndexPolicy):
    a: float
    b: float

    def new_state(self):
        return self.allocate()

    @sn.kernel
    def arm_index(s, arm):
        return sn.parts.beta(s.head, s.head.a, s.head.b)


def draws(a, b):
    policy = Drawing(20_000, a, b, seed=0)
    policy.computeAllIndex()
    return policy.index


@pytest.mark.parametrize(("a", "b"), [(1, 1), (3, 40), (0.5, 0.5), (0.05, 2), (7, 0.3)])
def test_beta_has_its_law(a, b):
    assert stats.kstest(draws(a, b), stats.beta(a, b).cdf).pvalue > 0.001


def test_beta_does_not_underflow():
    assert abs(draws(1e-5, 3e-5).mean() - 0.25) < 4 * (0.25 * 0.75 / 20_000) ** 0.5


def naive_kl(p, q):
    return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)


@pytest.mark.parametrize("p", [0, 1e-9, 0.3, 1])
@pytest.mark.parametrize("q", [0, 0.3, 0.99, 1])
def test_bernoulli_kl(p, q):
    assert sn.parts.bernoulli_kl(p, q) == pytest.approx(naive_kl(p, q))


@pytest.mark.parametrize("mean", [0, 0.01, 0.5, 0.9])
@pytest.mark.parametrize("level", [1e-6, 0.05, 1])
def test_klucb_solves_its_equation(mean, level):
    root = optimize.brentq(lambda q: naive_kl(mean, q) - level, mean, 1 - 1e-15, xtol=1e-14)
    assert sn.parts.klucb(mean, level) == pytest.approx(root, abs=1e-9)


def test_arguments_outside_their_range_are_refused():
    with pytest.raises(ValueError, match="above 0"):
        draws(0, 1)
    for function in (sn.parts.bernoulli_kl, sn.parts.klucb):
        for arguments in ((1.5, 0.5), (0.5, -1.0), (np.nan, 0.5)):
            with pytest.raises(ValueError, match=r"within \[0, 1\]"):
                function(*arguments)
