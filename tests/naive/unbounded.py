"""Gaussian Thompson sampling and SW-LB-SDA. `history` is the list of (arm, reward) so far."""

import math
from fractions import Fraction


def posteriors(history, K, weight_at_age, sigma, prior_mean):
    """Each arm's (mean, standard deviation). The latest sample has the age 0."""
    found = []
    for arm in range(K):
        aged = enumerate(reversed(history))
        samples = [(weight_at_age(age), x) for age, (played, x) in aged if played == arm]
        n, S = math.fsum(w for w, _ in samples), math.fsum(w * x for w, x in samples)
        found.append(((prior_mean + S) / (1 + n), sigma / math.sqrt(1 + n)))
    return found


class LBSDA:
    """In exact arithmetic. Where the leader is drawn at random, it is told the draw."""

    def __init__(self, K, tau):
        self.K, self.tau, self.history = K, tau, []
        self.round, self.leader, self.leads_since = 0, None, None
        self.selected, self.due, self.steps_left = set(), set(range(K)), K
        self.played_in = dict.fromkeys(range(K), 0)
        self.rules_used = set()

    def samples(self, arm):
        return [x for played, x in self.history[-self.tau :] if played == arm]

    def rank(self, arm):
        return len(self.samples(arm)), sum(self.samples(arm))

    def choices(self, available):
        if self.due & available:
            return self.due & available
        if self.leader in available:
            return {self.leader}
        return {max(sorted(available), key=self.rank)}

    def learn(self, arm, reward, drawn_leader):
        self.history.append((arm, Fraction(reward)))
        self.played_in[arm] = self.round or 1
        self.due.discard(arm)
        self.steps_left -= 1
        if self.steps_left == 0:
            self.round += 1
            assert drawn_leader in self.possible_leaders()
            if drawn_leader != self.leader:
                self.leader, self.leads_since = drawn_leader, self.round
            self.selected = {arm for arm in range(self.K) if self.is_selected(arm)}
            self.due = set(self.selected or [self.leader])
            self.steps_left = len(self.due)

    def possible_leaders(self):
        m, K = min(self.round, self.tau), self.K
        if self.round == 1 or len(self.samples(self.leader)) < m / (2 * K):
            candidates = set(range(K))
            self.rules_used.add("open" if self.round > 1 else "first")
        else:
            candidates = {self.leader} | {k for k in self.selected if len(self.samples(k)) >= m / K}
        top = max(map(self.rank, candidates))
        best = {arm for arm in candidates if self.rank(arm) == top}
        return {self.leader} if self.leader in best else best

    def is_selected(self, arm):
        own, leaders, log = self.samples(arm), self.samples(self.leader), math.log(self.tau)
        if len(own) < log**0.333:
            self.rules_used.add("forced")
            return True
        if arm == self.leader:
            return False
        if not own:  # only with a window of 1
            return True
        block = leaders[-len(own) :]
        if sum(own) / len(own) >= sum(block) / len(block):
            self.rules_used.add("duel" if len(own) <= len(leaders) else "duel with more samples")
            return True
        waits = self.leads_since, self.played_in[self.leader], self.played_in[arm]
        D = math.floor((self.K - 1) * log**2)
        if all(self.round - since >= D for since in waits) and len(own) <= log**2:
            self.rules_used.add("diversity")
            return True
        return False
