from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.cli.main import main
from smpy_nonstationary.results.statistics import log_ratio
from smpy_nonstationary.studies.leaderboard import entries
from smpy_nonstationary.studies.leaderboard.entries import entries_for, restless_policies
from smpy_nonstationary.studies.leaderboard.problems import chosen_problems, under_feedback
from smpy_nonstationary.studies.leaderboard.standings import geometric_mean
from smpy_nonstationary.studies.leaderboard.suite import SUITE
from smpy_nonstationary.studies.workspace import Workspace
from tests.environments.test_random import jumps
from tests.helpers import assert_is_a_picture, entry, sinusoid
from tests.policies.test_generic import POLICIES

from SMPyBandits.Arms import Bernoulli
from SMPyBandits.Policies import BasePolicy

RESTLESS_POLICIES = restless_policies()
SOME = ["Brownian", "heavy tails", "short horizon", "stationary, apart"]


def quick(policies=(), problems=SOME, **more):
    return sn.leaderboard(policies, problems=problems, quick=True, n_jobs=1, **more)


@pytest.fixture(scope="module")
def board():
    return quick()


class Fragile(BasePolicy):
    """Fails on a negative reward."""

    def choice(self):
        return self.t % self.nbArms

    def getReward(self, arm, reward):
        assert reward >= 0
        super().getReward(arm, reward)


def test_every_exported_policy_for_restless_arms_takes_part():
    rested = {sn.FEWA, sn.EfficientFEWA, sn.RAWUCB, sn.EfficientRAWUCB, sn.WSWA, sn.RisingUCB}
    variants = {sn.SelfTuningBatchUCB, sn.Restarting}
    assert set(RESTLESS_POLICIES.values()) == set(POLICIES) - rested - variants


def test_of_the_whole_suite_only_the_families_are_ranked():
    ranked = [problem.name for problem in chosen_problems(None, quick=True) if problem.is_ranked]
    assert ranked == [problem.name for problem in SUITE if problem.is_family]
    assert len(ranked) == 8
    assert chosen_problems(["sinusoid"], quick=True)[0].is_ranked


def test_each_policy_is_told_the_facts_that_it_takes():
    own = entry(sn.TunedExp3S, horizon="horizon", breakpoints="breakpoints", alpha=0.1)
    told = {
        one.label: one.params for one in entries_for([own, entry(sn.DTS), sn.SlidingWindowKLUCB])
    }
    drift, jumps = (
        {fact: sn.from_environment(fact) for fact in ("horizon", change)}
        for change in ("variation_budget", "breakpoints")
    )
    assert told["SW-MOSS"] == told["Exp3.S"] == drift
    assert told["SW-klUCB"] == told["SlidingWindowKLUCB"] == jumps
    assert told["TunedExp3S(alpha=0.1)"] == jumps | {"alpha": 0.1}
    assert told["SelfTuningUCB"] == told["DTS #2"] == {}


def test_a_tuned_board_measures_all_against_the_rival_that_won_the_trials():
    mine = entry(sn.DTS, gamma=sn.Grid(0.5, 0.99)) | {"label": "mine"}
    board = quick([mine], ["short horizon", "heavy tails"], tuned=True, repetitions=12)
    table = board.table.query("status == 'played'").set_index(["problem", "policy"])
    plain = quick(problems=["short horizon", "heavy tails"], repetitions=12).table
    for problem, rows in table.groupby("problem"):
        (reference,), regrets = set(rows["reference"]), rows["mean_regret"][problem]
        assert reference not in ("mine", "SelfTuningUCB", "Oracle-klUCB")
        np.testing.assert_allclose(rows["ratio"], regrets / regrets[reference])
        assert (
            regrets["D-UCB"]
            < plain.query("policy == 'D-UCB' and problem == @problem")["mean_regret"].item()
        )
    assert table["settings"]["short horizon", "mine"] == "gamma=0.99*"
    regrets = table["mean_regret"].unstack(0)
    against = np.exp(np.log(regrets / regrets.loc["SW-MOSS"]).mean(axis=1))
    np.testing.assert_allclose(
        board.ranking.set_index("policy")["against_sw_moss"][against.index], against
    )
    assert "best tuned rival" in board.title


def test_a_batch_or_a_delay_is_each_problems_feedback(monkeypatch):
    few = {name: RESTLESS_POLICIES[name] for name in ("SW-MOSS", "SelfTuningUCB")}
    monkeypatch.setattr(entries, "restless_policies", lambda: few)  # the rest are slow to compile

    def late_jumps(rng):
        instance = jumps(rng)
        instance.feedback = sn.Batched(40)
        return instance

    own, late = sinusoid(), sinusoid()
    own.name, late.name, late.feedback = "mine", "mine", sn.Batched(40)
    problems = [own, sn.RandomMAB(jumps)]
    board = quick(problems=problems, batch=40)
    by_hand = quick(problems=[late, sn.RandomMAB(late_jumps)])
    pd.testing.assert_frame_equal(board.table.drop(columns="feedback"), by_hand.table)
    assert board.title.endswith("when rewards come in batches of 40")
    assert own.feedback is None
    with pytest.raises(ValueError, match="'mine' already come in batches of 40"):
        quick(problems=[late], delay=5)
    with pytest.raises(ValueError, match="not both"):
        quick(batch=2, delay=5)


def test_a_game_that_ends_before_its_first_reward_is_left_out_or_refused(capsys):
    with pytest.warns(UserWarning, match="none would come in time on 'short horizon', so"):
        kept = under_feedback(chosen_problems(None, True), sn.Batched(500), were_chosen=False)
    assert len(kept) == len(SUITE) - 1
    assert main(["leaderboard", "--problems", "short horizon", "--delay", "499"]) == 2
    assert "delayed by 499 steps, none would come in time" in capsys.readouterr().err


def test_a_users_own_problems_join_the_suites():
    still = {"horizon": 200, "environment": [[Bernoulli(0.3), Bernoulli(0.6)]]}
    own = [sn.RandomMAB(jumps, "a/b"), sinusoid(noise=sn.GaussianNoise(1)), still, "short horizon"]
    table = quick(problems=own, out="out").table.query("policy == 'DTS'")
    assert table[["problem", "stationary", "status"]].to_numpy().tolist() == [
        ["short horizon", False, "played"],
        ["a/b", False, "played"],
        ["Restless arms, GaussianNoise(sigma=1)", False, "not applicable"],
        ["Stationary Bernoulli arms", True, "played"],
    ]


def test_a_problem_on_another_scale_is_not_ranked_in_silence():
    wide = sn.RestlessMAB(
        sn.piecewise_means([(20, 80), (80, 20)], [0, 50], 100), sn.GaussianNoise(9)
    )
    with pytest.warns(UserWarning, match=r"problems\[0\]: its means span 60,"):
        chosen_problems([wide], quick=True)


def test_ratios_are_relative_to_sw_moss(board):
    regrets = board.table.pivot(index="policy", columns="problem", values="mean_regret")
    ratios = board.ratios()
    pd.testing.assert_frame_equal(ratios, (regrets / regrets.loc["SW-MOSS"]).reindex_like(ratios))
    assert list(ratios.columns) == SOME


def test_the_ranking_covers_the_changing_problems_that_apply(board):
    changing = board.ratios().drop(columns="stationary, apart")
    ranking = board.ranking.set_index("policy")
    np.testing.assert_allclose(ranking["geometric_mean"], np.exp(np.log(changing).mean(axis=1)))
    np.testing.assert_allclose(ranking["worst"], changing.max(axis=1))
    assert ranking["geometric_mean"].is_monotonic_increasing
    assert ranking["problems"][["SW-MOSS", "DTS"]].tolist() == [3, 2]


def test_bounded_policies_do_not_apply_to_unbounded_rewards(board):
    skipped = board.table[board.table["status"] == "not applicable"]
    bounded = {name for name, cls in RESTLESS_POLICIES.items() if cls.bounded_rewards}
    assert set(skipped["problem"]) == {"heavy tails"}
    assert set(skipped["policy"]) == bounded


def test_a_result_depends_on_the_seed_and_not_on_the_company(board):
    twin = sn.leaderboard([sn.SlidingWindowMOSS], problems=["Brownian"], quick=True, n_jobs=2)
    ratios = twin.ratios()["Brownian"]
    assert ratios.pop("SlidingWindowMOSS") == 1
    assert ratios.to_dict() == board.ratios()["Brownian"].to_dict()
    assert quick(problems=["Brownian"], seed=1).ratios()["Brownian"].to_dict() != ratios.to_dict()


def test_the_paired_intervals_cover_the_true_ratio():
    rng, trials = np.random.default_rng(0), 1000

    def estimate():
        shared = rng.gamma(4, size=100)
        return log_ratio(0.7 * shared * rng.gamma(50, 1 / 50, 100), shared)

    for draw in (estimate, lambda: geometric_mean([estimate() for _ in range(3)])):
        intervals = pd.DataFrame([draw().columns() for _ in range(trials)])
        covered = ((intervals["ci_low"] < 0.7) & (intervals["ci_high"] > 0.7)).mean()
        assert abs(covered - 0.95) < 4 * np.sqrt(0.95 * 0.05 / trials)


def test_a_policy_that_fails_is_marked_and_left_unranked():
    with pytest.warns(sn.PolicyFailedWarning, match="Fragile"):
        board = quick([Fragile], ["heavy tails", "short horizon"])
    assert board.table.query("policy == 'Fragile'")["status"].tolist() == ["failed", "played"]
    assert board.ranking.iloc[-1]["policy"] == "Fragile"
    assert np.isnan(board.ranking.iloc[-1]["geometric_mean"])
    assert "failed" in [text.get_text() for axes in board.plot().axes for text in axes.texts]


def test_stationary_problems_alone_give_ratios_and_no_ranking():
    board = quick(problems=["stationary, close"])
    assert board.ratios().notna().all(axis=None)
    assert board.ranking["geometric_mean"].isna().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"problems": ["calm"]}, "each of problems must be one of 'reverting'"),
        ({"problems": "abrupt"}, "problems must be a list"),
        ({"problems": [sn.RottingMAB([[1, 0]], sn.NoNoise())]}, r"problems\[0\] must be a name"),
        ({"problems": [sn.RestlessMAB(np.ones((2, 9)), sn.NoNoise())]}, "arms never differ"),
        ({"policies": [entry(sn.DTS, gamma=sn.Grid(0.5, 0.9))]}, "needs tuned=True"),
        ({"repetitions": 1}, "repetitions must be an integer >= 2"),
        ({"seed": -1}, "seed must be"),
        ({"resume": True}, "out must be"),
        ({"policies": sn.DTS}, "policies must be a list"),
        ({"policies": [sn.DTS(3)]}, r"policies\[0\] must be a policy's class"),
        ({"policies": [entry(sn.DTS, gama=0.9)]}, r"policies\[0\].*Did you mean gamma"),
        ({"policies": [entry(sn.DTS, gamma=7)]}, r"policies\[0\].*gamma must be"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        quick(**arguments)


@pytest.mark.usefixtures("unrendered")
def test_an_interrupted_run_resumes_to_the_same_numbers(board, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "write_table", interrupt)
        with pytest.raises(KeyboardInterrupt):
            quick(out="out")
    with pytest.raises(ValueError, match="cannot resume"):
        quick(out="out", resume=True, seed=1)
    pd.testing.assert_frame_equal(quick(out="out", resume=True).table, board.table)


def test_the_command_adds_a_configurations_policies_and_writes_its_files(capsys):
    Path("mine.py").write_text(
        "import smpy_nonstationary as sn\n"
        'configuration = {"policies": [{"archtype": sn.DTS, "params": {"gamma": 0.99}}]}\n'
    )
    assert main(["leaderboard", "mine.py", "--quick", "--jobs", "1", "--out", "out"]) == 0
    printed = capsys.readouterr().out
    for words in ("DTS(gamma=0.99)", "geometric mean", "not applicable", "1.00 [1.00, 1.00]"):
        assert words in printed
    assert len(pd.read_csv("out/leaderboard.csv")) == len(SUITE) * (len(RESTLESS_POLICIES) + 1)
    names = {"leaderboard.csv", "ranking.csv", "leaderboard.png", "leaderboard.pdf"}
    assert {path.name for path in Path("out").glob("[!.]*")} == names
    assert_is_a_picture("out/leaderboard.png")


def test_the_command_refuses_a_configuration_without_policies(capsys):
    Path("empty.py").write_text("configuration = {}\n")
    assert main(["leaderboard", "empty.py"]) == 2
    assert '"policies" of empty.py must be a list' in capsys.readouterr().err


@pytest.mark.usefixtures("unrendered")
def test_the_command_tunes_on_a_configurations_problems(capsys, monkeypatch):
    monkeypatch.setenv("T", "200")
    command = ["leaderboard", "--tuned", "--quick", "--jobs", "1", "--problems"]
    assert main([*command, "heavy_tailed", "--out", "out"]) == 0
    assert "The best rivals" in capsys.readouterr().out
    assert set(pd.read_csv("out/leaderboard.csv")["problem"]) == {"Sinusoidal arms, Pareto noise"}
    assert main([*command, "calm"]) == 2
    assert "The suite's problems are 'reverting'" in capsys.readouterr().err
