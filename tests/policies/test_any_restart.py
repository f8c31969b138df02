"""`Restarting`: any policy under any detector."""

import itertools
import math
import pickle

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.host.reach import digest_of
from smpy_nonstationary.kernels.compiler import as_of_now, entry_point, is_ours
from smpy_nonstationary.policies.core import stepping
from smpy_nonstationary.utils.sending import packed
from tests.helpers import configuration, entry, final_regrets, indexes_of, python
from tests.naive import any_restart
from tests.naive import detectors as naive
from tests.policies.test_declared import Forgetful
from tests.policies.test_generic import POLICIES, parameters_of, play

from SMPyBandits.Policies import UCB

pytestmark = pytest.mark.filterwarnings("ignore::smpy_nonstationary.ClippedRewardWarning")
slow = pytest.mark.slow
T = 600
MEANS = sn.piecewise_means([[1, 0.1, 0.9], [0, 0.9, 0.1], [0.9, 0, 1]], [0, 200, 400], T)
RESTARTABLE = [cls for cls in POLICIES if cls is not sn.OracleRestartKLUCB]
NOISY = sn.RestlessMAB(MEANS, sn.GaussianNoise(0.2))


class PageHinkley(sn.Detector):
    threshold: float = sn.parameter(4.0, above=0)

    def new_state(self, nbArms, horizon):
        return self.allocate(nbArms, arms={"fall": 0.0})

    @sn.kernel
    def detects(s, arm, reward):
        record = s.arms[arm]
        record.fall = max(0.0, record.fall + record.total / record.count - reward)
        return record.fall > s.head.threshold


def page_hinkley(x):
    falls = [sum(x[:n]) / n - x[n - 1] for n in range(len(x), 0, -1)]
    return max(itertools.accumulate(falls)) > 4


def clipped(x):
    return np.clip(x, 0, 1).tolist()


DETECTORS = {
    "GLR": (sn.GLRDetector(), lambda x, t: t % 10 == 1 and naive.glr(clipped(x), T**-0.5, 5)),
    "Gaussian": (
        sn.GLRDetector(0.01, sigma=0.2),
        lambda x, t: t % 10 == 1 and naive.gaussian_glr(x, 0.01, 5, 0.2),
    ),
    "CUSUM": (sn.CUSUMDetector(9), lambda x, t: naive.cusum(clipped(x), 9, 0.05, math.log(T))),
    "window": (sn.WindowDetector(20, 4.5), lambda x, t: naive.halves(clipped(x), 20, 4.5)),
    "own": (PageHinkley(), lambda x, t: page_hinkley(x)),
}


def assert_follows_its_twin(cls, name, env=NOISY, alpha0=0.5, restart="global"):
    (detector, finds), params = DETECTORS[name], parameters_of(cls)
    shared = {"horizon": T, "alpha0": alpha0, "restart": restart}
    policies = [
        entry(sn.Restarting, policy=cls, params=params, detector=detector, **shared),
        entry(any_restart.Restarting, make=lambda: cls(3, **params), finds=finds, **shared),
    ]
    results = sn.simulate(configuration(policies, env, T, 2, record=["choices"]))
    assert not results.errors
    np.testing.assert_array_equal(*results.choices[0])
    ours, twin = results.detections().drop(columns="policy").to_dict("records")
    assert ours == pytest.approx(twin, nan_ok=True)
    assert ours["detected"] > 0


def slow_except(cases, *quick):
    return [pytest.param(case, marks=[] if case in quick else [slow]) for case in cases]


# The default run has one pair here, and each of our detectors in the next test.
@pytest.mark.parametrize("cls", slow_except([*RESTARTABLE, Forgetful], sn.KLUCB))
@pytest.mark.parametrize("name", slow_except(DETECTORS, "GLR"))
def test_every_pair_makes_the_choices_of_the_naive_twin(cls, name):
    assert_follows_its_twin(cls, name)


@pytest.mark.parametrize("name", slow_except(DETECTORS, "GLR", "Gaussian", "CUSUM", "window"))
@pytest.mark.parametrize("restart", ["global", "local"])
def test_each_detector_restarts_when_its_definition_does(name, restart):
    (detector, finds), rng = DETECTORS[name], np.random.default_rng(0)
    policy = sn.Restarting(3, T, detector=detector, restart=restart, lower=-1, amplitude=2)
    twin = any_restart.Restarting(3, T, lambda: sn.KLUCB(3), finds, 0, restart)
    twin.seed_next_game(0)
    twin.startGame()
    for means in np.transpose(MEANS):
        arm = rng.integers(3)
        reward = rng.normal(means[arm], 0.2)
        policy.getReward(arm, 2 * reward - 1)
        twin.getReward(arm, reward)
        assert policy.restarts == twin.restarts
    assert policy.restarts > 0
    assert policy.t == policy.pulls.sum() == T


@pytest.mark.parametrize("options", [{"restart": "local"}, {"alpha0": 0}, {"alpha0": 99}])
def test_the_options_follow_the_naive_twin(options):
    assert_follows_its_twin(sn.KLUCB, "GLR", **options)


@slow
@pytest.mark.parametrize("cls", [sn.SelfTuningUCB, sn.SlidingWindowLBSDA, sn.GLRKLUCB])
def test_late_rewards_and_absent_arms_reach_the_policy(cls):
    available = np.arange(T) // 30 % 4 != np.arange(3)[:, None]
    env = sn.RestlessMAB(MEANS, sn.GaussianNoise(0.2), feedback=sn.Delayed(7), available=available)
    assert_follows_its_twin(cls, "GLR", env)


def test_a_policy_that_weighs_late_rewards_by_their_probability_is_refused():
    env = sn.RestlessMAB(MEANS, sn.BernoulliNoise(), feedback=sn.Delayed(7))
    policy = entry(sn.Restarting, horizon=T, policy=sn.Rexp3, params={"period": 50})
    with pytest.raises(ValueError, match="with late rewards, Rexp3"):
        sn.simulate(configuration([policy], env, T))


SEPARATE = [cls for cls in POLICIES if vars(cls).get("separate_arms")]


@pytest.mark.parametrize("cls", slow_except(SEPARATE, sn.KLUCB))
def test_a_class_with_separate_arms_keeps_nothing_of_an_arm_but_its_record(cls):
    indexes = []
    for early in (0.0, 1.0):
        policy, fresh = (cls(2, **parameters_of(cls), seed=0) for _ in range(2))
        for step in range(40):
            if step == 21:
                policy.state.arms[0] = fresh.state.arms[0]
            policy.getReward(step % 2, early if step < 21 and step % 2 == 0 else step % 3 == 0)
        indexes.append(indexes_of(policy))
    np.testing.assert_array_equal(*indexes)


def test_its_parameters_may_be_grids_in_every_evaluator():
    detectors, horizon = (sn.GLRDetector(), sn.GLRDetector(0.5)), sn.from_environment("horizon")
    grids = {"detector": sn.Grid(*detectors), "alpha0": sn.Grid(0, 1)}
    config = configuration([entry(sn.Restarting, horizon=horizon, **grids)], NOISY, T, 2)
    each = [sn.Restarting(3, T, detector=d, alpha0=a) for d in detectors for a in (0, 1)]
    expected = sn.simulate(config | {"policies": each}).final_regret
    np.testing.assert_array_equal(final_regrets(config), expected)
    assert sn.simulate(config).labels[1] == "Restarting(klUCB, detector=GLRDetector(), α₀=1)"


@slow
def test_a_grid_may_stand_among_the_policys_parameters():
    policy = entry(sn.Restarting, horizon=T, policy=sn.DTS, params={"gamma": sn.Grid(0.5, 0.99)})
    results = sn.simulate(configuration([policy], NOISY, T))
    assert [label.split(",")[0] for label in results.labels] == [
        "Restarting(DTS(γ=0.5)",
        "Restarting(DTS(γ=0.99)",
    ]
    assert np.diff(results.final_regret[0].mean(axis=1)) < 0


def test_a_detectors_parameters_may_be_grids_and_facts():
    changes = sn.from_environment("breakpoints")
    detector = sn.GLRDetector(sn.Grid(0.5, changes / 8), sigma=sn.Grid(1, 2))
    policy = pickle.loads(pickle.dumps(entry(sn.Restarting, horizon=T, detector=detector)))
    results = sn.simulate(configuration([policy], NOISY, T))
    detectors = [sn.GLRDetector(delta, sigma) for delta in (0.5, 0.25) for sigma in (1, 2)]
    each = [sn.Restarting(3, T, detector=detector) for detector in detectors]
    expected = sn.simulate(configuration(each, NOISY, T))
    np.testing.assert_array_equal(results.final_regret, expected.final_regret)
    for label, detector in zip(results.labels, detectors, strict=True):
        assert str(detector) in label


@slow
@pytest.mark.filterwarnings("ignore::smpy_nonstationary.GridEdgeWarning")
def test_a_detectors_parameter_is_tuned_like_any_other():
    policy = entry(sn.Restarting, horizon=T, detector=sn.GLRDetector(sigma=sn.Grid(0.2, 50)))
    tuning = sn.tune(configuration([policy], NOISY, T, 2))
    assert tuning.best[0][0]["detector"].sigma == 0.2


def test_the_fingerprint_follows_a_users_kernel_inside_an_instance(monkeypatch):
    policy = sn.Restarting(3, T, detector=PageHinkley())
    before = digest_of([policy])
    monkeypatch.setattr(PageHinkley, "detects", Misspelt.detects)
    assert digest_of([policy]) != before


def test_the_policy_is_told_the_horizon_unless_it_has_its_own():
    def label(**params):
        return str(sn.Restarting(3, 5000, sn.SlidingWindowMOSS, {"variation_budget": 3, **params}))

    assert str(sn.SlidingWindowMOSS(3, 5000, 3)) in label()
    assert str(sn.SlidingWindowMOSS(3, 50, 3)) in label(horizon=50)


def step_of(policy):
    return entry_point(stepping.step_observe, *policy.state, **policy._kernels())


def test_equal_pairs_share_their_code_and_different_pairs_share_no_name():
    detectors = [sn.GLRDetector, sn.CUSUMDetector, sn.WindowDetector]
    pairs = list(itertools.product(RESTARTABLE, detectors))
    names = {}
    for cls, detector in pairs:
        first, second = (
            step_of(sn.Restarting(nbArms, T, cls, parameters_of(cls), detector()))
            for nbArms in (2, 5)
        )
        assert first is second
        assert names.setdefault(first.__qualname__, first) is first
    # A few policies have the same kernels and fields as another.
    assert len(names) > 0.8 * len(pairs)


@pytest.mark.parametrize("part", [{"policy": Forgetful}, {"detector": PageHinkley()}])
def test_code_with_a_users_kernel_is_compiled_once_and_never_stored(part):
    first, second = (sn.Restarting(3, T, **part) for _ in range(2))
    assert step_of(first) is step_of(second)
    assert not is_ours(as_of_now(first._kernels()["update"]))
    assert step_of(first).stats.cache_path is None
    assert step_of(sn.Restarting(3, T)).stats.cache_path


@slow
def test_pairs_with_one_layout_load_their_own_code_from_disk(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    code = """
        import smpy_nonstationary as sn
        class Blind(sn.GLRDetector):
            @sn.kernel
            def detects(s, arm, reward):
                return False
        class Same(sn.GLRDetector): pass
        for detector in [Blind(), Same(), sn.GLRDetector()][::{}]:
            policy = sn.Restarting(1, 1000, detector=detector)
            for step in range(100):
                policy.getReward(0, step < 50)
            assert policy.restarts == (not isinstance(detector, Blind))
    """
    for order in (1, -1):
        python(code.format(order))


def named_alike(favourite):
    class Mine(sn.UCB1):
        @sn.kernel
        def arm_index(s, arm):
            return 1.0 * (arm == favourite)

    class Alarm(sn.Detector):
        @sn.kernel
        def detects(s, arm, reward):
            return favourite == 2

    return sn.Restarting(3, T, Mine, detector=Alarm(), alpha0=0)


@slow
def test_users_classes_of_one_name_each_keep_their_own_code():
    policies = [named_alike(1), named_alike(2)]
    assert [set(play(policy, 5)) for policy in policies] == [{1}, {2}]
    assert [policy.restarts for policy in policies] == [0, 5]


LIMIT = 0.5


@slow
def test_a_detector_sees_a_global_as_it_is_at_the_start_of_each_game(monkeypatch):
    class Above(sn.Detector):
        @sn.kernel
        def detects(s, arm, reward):
            return reward > LIMIT

    policy = sn.Restarting(1, 10, detector=Above())
    for limit, restarts in [(0.5, 1), (0.9, 0)]:
        monkeypatch.setitem(globals(), "LIMIT", limit)
        policy.startGame()
        policy.getReward(0, 0.7)
        assert policy.restarts == restarts


@slow
def test_a_users_pair_passes_the_checks_and_is_sent_to_workers():
    parts = {"horizon": T, "policy": Forgetful, "detector": PageHinkley(2)}
    sn.check_policy(sn.Restarting, **parts)
    policy = sn.Restarting(3, **parts, seed=0)
    play(policy)
    assert play(pickle.loads(pickle.dumps(policy))) == packed(lambda: play(policy))()
    config = configuration([entry(sn.Restarting, **parts)], NOISY, T)
    in_processes = sn.simulate(config | {"n_jobs": 2}, engine="stock")
    np.testing.assert_array_equal(in_processes.final_regret, sn.simulate(config).final_regret)


def test_only_a_part_that_needs_bounded_rewards_clips_them():
    with pytest.warns(sn.ClippedRewardWarning):
        sn.Restarting(1, T).getReward(0, 7.0)
    with pytest.warns(sn.ClippedRewardWarning):  # the policy alone
        sn.Restarting(1, T, detector=sn.GLRDetector(sigma=1)).getReward(0, 7.0)


class InPython(sn.UCB1):
    def choice(self):
        return 0


class Unmarked(sn.Detector):
    def detects(self, arm, reward):
        return False


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"policy": UCB}, "policy must be the class of a policy written as kernels"),
        ({"policy": sn.UCB1(3)}, "policy must be the class"),
        ({"policy": InPython}, "InPython steps in Python"),
        ({"policy": sn.KernelPolicy}, "KernelPolicy needs the kernels"),
        ({"policy": type("Linear", (sn.UCB1,), {"set_features": None})}, "takes no features"),
        ({"policy": sn.DTS, "params": {"gamma": 2}}, "gamma must be"),
        ({"params": {"amplitude": 2}}, "Give lower, amplitude and seed to Restarting"),
        ({"policy": type("Dollars", (sn.UCB1,), {"amplitude": 8})}, "Dollars must have lower=0"),
        ({"policy": sn.OracleRestartKLUCB}, "takes no change_points"),
        ({"detector": sn.GLRDetector(sn.Grid(0.1, 0.2))}, "works only in an entry's"),
        ({"params": 3}, "params must be a dict"),
        ({"detector": sn.GLRDetector}, r"an instance of a Detector, such as GLRDetector\(\)"),
        ({"detector": Unmarked()}, "Unmarked needs the function detects"),
        ({"policy": sn.SelfTuningUCB, "restart": "local"}, "arms may share their memory"),
        ({"policy": type("Mine", (sn.UCB1,), {}), "restart": "local"}, "separate_arms = True"),
    ],
)
def test_bad_parts_are_refused_by_the_constructor(params, message):
    with pytest.raises(ValueError, match=message):
        sn.Restarting(3, T, **params)


@pytest.mark.parametrize(
    ("cls", "params"),
    [
        (sn.GLRDetector, {"sigma": 0}),
        (sn.GLRDetector, {"delta": 1}),
        (sn.CUSUMDetector, {"warmup": 0}),
        (sn.WindowDetector, {"window": 7}),
        (PageHinkley, {"threshold": -1}),
    ],
)
def test_a_detectors_bad_parameter_is_named_and_none_can_be_assigned(cls, params):
    [(name, value)] = params.items()
    with pytest.raises(ValueError, match=f"{name} must be"):
        cls(**params)
    with pytest.raises(AttributeError, match=f"{name} cannot be assigned"):
        setattr(cls(), name, value)


class Misspelt(sn.Detector):
    @sn.kernel
    def detects(s, arm, reward):
        return s.arms[arm].cuont > 3


def test_a_detector_that_cannot_be_compiled_is_refused_before_anything_runs():
    policies = [entry(sn.Restarting, horizon=T, detector=Misspelt())]
    message = r"policies\[0\], Restarting: the kernel Misspelt.detects \(.*line \d+\).*cuont"
    with pytest.raises(ValueError, match=message):
        sn.simulate(configuration(policies, NOISY, T))


class Cubic(sn.UCB1):
    def new_state(self):
        return self.allocate({"level": 0.0}, table=np.zeros((2, 2, 2)))


class Erratic(sn.UCB1):
    def grown(self, state, capacity):
        return state._replace(tape=np.zeros(capacity + state.head["t"][0]))


@slow
def test_a_memory_that_a_restart_could_not_copy_is_refused():
    with pytest.raises(ValueError, match="a table of two dimensions"):
        sn.Restarting(3, T, Cubic).reserve(1)
    with pytest.raises(ValueError, match="grown must size its memory by capacity alone"):
        play(sn.Restarting(1, T, Erratic, detector=sn.CUSUMDetector(threshold=999)))


def with_counts(self, state, capacity):
    """The empty table of a new state holds floats, and this one holds integers."""
    if capacity <= state.table.shape[1]:
        return state
    table = np.zeros((len(state.arms), capacity), np.int32)
    table[: len(state.table), : state.table.shape[1]] = state.table
    return state._replace(table=table)


class Counting(sn.UCB1):
    grown = with_counts

    @sn.kernel
    def update(s, arm, reward):
        s.table[arm, s.head.t - 1] = s.head.t

    @sn.kernel
    def arm_index(s, arm):
        return -1.0 * s.table[arm, (s.head.t - 1) // 2] if s.head.t else 0.0


class Forgetting(sn.Detector):
    """Finds a change if its table has lost the first entry."""

    grown = with_counts

    @sn.kernel
    def detects(s, arm, reward):
        s.table[0, s.head.t - 1] = 7
        return s.table[0, 0] != 7


@slow
def test_a_memory_may_change_its_type_as_it_grows():
    policy = sn.Restarting(3, T, Counting, detector=Forgetting(), alpha0=0, seed=0)
    assert play(policy, 300) == play(Counting(3, seed=0), 300)
    assert policy.restarts == 0
