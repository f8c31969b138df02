"""What `compare` found, in words."""

from dataclasses import dataclass

import pandas as pd

from ...results.results import Results
from ...tables.options import counted, option, quoted
from ...utils.text import plain, show_number
from .candidates import FOR_LATE_REWARDS, Candidate, Kind
from .counts_problem import CountsProblem
from .evidence import account_of
from .feedback import InBatches, Lateness
from .formats import Section
from .problem import Problem
from .verdict import REPLAYS, Verdict

_FORGETS = {"forgets": "yes", "stationary": "no"}
#: The share of its lead over uniform play that a policy may lose in batches without remark.
_TOLERABLE_LOSS = 0.1


@dataclass(frozen=True, eq=False)
class Findings:
    """All that `compare` worked out."""

    results: Results
    problem: Problem
    candidates: list[Candidate]
    verdict: Verdict
    lateness: Lateness
    in_batches: InBatches

    def sections(self) -> list[Section]:
        ranking = [self.ranking().reset_index()]
        account = self.problem.account
        return [self.evidence(), account, ranking, self.how_measured(), self.conclusion()]

    def evidence(self) -> Section:
        if isinstance(self.problem, CountsProblem):
            return account_of(self.problem.estimate, self.problem.preference)
        return []

    def ranking(self) -> pd.DataFrame:
        table = self.results.summary()
        regret = table["mean_regret"]
        return (
            table.assign(
                policy=table["policy"].map(plain),
                forgets=[_FORGETS.get(candidate.kind, "") for candidate in self.candidates],
                gain_over_fixed=regret[self.place_of("best_fixed")] - regret,
            )
            .sort_values("rank", kind="stable")
            .set_index("rank")
            .loc[:, ["policy", "forgets", "mean_regret", "ci_low", "ci_high", "gain_over_fixed"]]
        )

    def place_of(self, kind: Kind) -> int:
        return [candidate.kind for candidate in self.candidates].index(kind)

    def _name(self, policy: int) -> str:
        return plain(self.results.labels[policy])

    def _regret(self, policy: int) -> float:
        return float(self.results.final_regret[0, policy].mean())

    def how_measured(self) -> list[str]:
        problem, results = self.problem, self.results
        size = f"{counted(results.horizon, 'step')}, {counted(results.repetitions, 'repetition')}"
        text = f"Regret is in the data's units, summed over the game ({size}, seed {results.seed})."
        if problem.noise is None:
            text += (
                " It is measured against the best value of each row, noise included, which no "
                "policy can reach: read the differences, not the level. Every repetition replays "
                "the same rows, so ci_low and ci_high cover only a policy's own random choices."
            )
        else:
            text += " It is measured against the best mean at each step, with 95% intervals."
        best = quoted(problem.data.names[problem.preference[0]])
        fixed = f"gain_over_fixed is what a policy collects beyond always playing {best}"
        fixed += ", the best fixed arm in hindsight"
        if problem.available is not None and not problem.available[problem.preference[0]].all():
            fixed += ", or the next best while that does not exist"
        return [text, f"{fixed}."]

    def _on_forgetting(self) -> str:
        verdict = self.verdict
        gain, still = verdict.gain, verdict.gain_without_drift
        estimate = self.problem.estimate if isinstance(self.problem, CountsProblem) else None
        lead = (
            f"The best policy that forgets, {self._name(verdict.best_forgetting)}, collects "
            f"{show_number(abs(gain.value))} {'more' if gain.value >= 0 else 'less'} than the best "
            f"that does not, {self._name(verdict.best_stationary)}"
        )
        if gain.low != gain.low:
            return f"One repetition gives no verdict on forgetting. {lead}."
        luck = (
            "the error of the estimate"
            if estimate
            else f"the luck of {REPLAYS} shuffles of the rows"
        )
        luck = "" if still is None else f", with {luck}"
        lead += f" (95% interval of the gain: {show_number(gain.low)} to {show_number(gain.high)}"
        lead += f"{luck})."
        if verdict.pays:
            return f"Forgetting pays on this data. {lead}"
        if estimate and not estimate.has_changes:
            if estimate.are_thin.all() or estimate.means.shape[1] == 1:
                return f"There is too little data to tell whether forgetting pays. {lead}"
            if any(arm.swings for arm in estimate.arms):
                return f"Forgetting gains nothing on the estimate, which has no drift. {lead}"
        if gain.high <= 0:
            return f"Forgetting gains nothing on this data. {lead}"
        if self.problem.seems_stationary:
            cause = " Such a lead comes from luck, or from how it explores." * (gain.value > 0)
            return f"Forgetting gains nothing on this data, which shows no drift. {lead}{cause}"
        text = f"Forgetting gains nothing on this data that can be told from luck. {lead}"
        if verdict.leads:
            text = f"Forgetting is ahead on this data, but that may be luck. {lead}"
        if gain.low > 0 and still is not None:
            where = "constant means" if estimate else "shuffled rows"
            text += f" It also gains {show_number(still)} on {where}, which have no drift."
        if still is None:
            text += f" More {option('repetitions')} would narrow the interval."
        return text

    def conclusion(self) -> list[str]:
        winner, problem = self.verdict.winner, self.problem
        candidate, regret = self.candidates[winner], self._regret(winner)
        lead = self._regret(self.place_of("best_fixed")) - regret
        advice = (
            f"Recommended: {self._name(winner)}, which collected {show_number(abs(lead))} "
            f"{'more' if lead >= 0 else 'less'} than the best fixed arm."
        )
        if regret >= self._regret(self.place_of("uniform")):
            advice += " It did no better than uniform play, so these data give it little support."
        elif lead < 0:
            advice += " If you could have known that arm in advance, playing it was better."
        arguments = ", ".join(filter(None, [str(len(problem.rewards)), candidate.call]))
        call = f"sn.{candidate.archtype.__name__}({arguments})"
        if problem.lower_is_better:
            is_coin = bool(problem.noise and problem.noise.is_coin)
            call += f", given {'1 ' * is_coin}minus each value"
        tuning = "It was tuned and picked on these very data, so expect less on new data."
        cautions = [f"Caution: {caution}" for caution in problem.cautions]
        verdicts = self._on_best_arm(), self._on_forgetting()
        return [*verdicts, f"{advice} {tuning}", call, self._on_feedback(), *cautions]

    def _on_best_arm(self) -> str:
        best = self.problem.preference[0]
        name = quoted(self.problem.data.names[best])
        if isinstance(self.problem, CountsProblem) and self.problem.estimate.are_thin[best]:
            return f"The arm that looks best is {name}, but it has too little data to tell."
        return f"The best arm over all the data is {name}."

    def _on_feedback(self) -> str:
        if self.lateness:
            text = f"This advice is for rewards that come {self.lateness}."
            if self.lateness.feedback(self.problem) is None:
                text += " That is less than a step of the shortened game, so they came at once."
            return text
        text = "This advice assumes that each reward is known before the next choice."
        ways = f"If yours come late, give {option('batch')} or {option('delay')}."
        if not self.in_batches.batches:
            return f"{text} {ways}"
        own, uniform = self._regret(self.verdict.winner), self._regret(self.place_of("uniform"))
        tried = list(zip(self.in_batches.batches, self.in_batches.regrets, strict=True))
        rises = " and ".join(f"{show_number(regret)} {late}" for late, (regret, _) in tried)
        text += (
            f" The recommended policy's regret of {show_number(own)} becomes {rises}; that of "
            f"uniform play is {show_number(uniform)}."
        )
        late, (regret, way_out) = tried[-1]
        if uniform > own and (loss := (regret - own) / (uniform - own)) > _TOLERABLE_LOSS:
            text += f" So {late} it loses {'all' if loss >= 1 else f'{loss:.0%}'} of its lead."
            if way_out < regret:
                name = FOR_LATE_REWARDS.archtype.__name__
                text += f" {name}, made for late rewards, has {show_number(way_out)} there."
        return f"{text} {ways}"
