"""`Restarting` as a plain class: it makes a new policy at a restart, and keeps every sample."""

import math


class Restarting:
    """`make()` gives a policy, and `finds(x, t)` tests an arm's samples after t rewards in all."""

    def __init__(self, nbArms, horizon, make, finds, alpha0, restart):
        self.nbArms, self.T, self.alpha0 = nbArms, horizon, alpha0
        self.make, self.finds, self.restart = make, finds, restart

    def seed_next_game(self, key):
        self.key = key

    def startGame(self):
        self.t, self.restarts, self.unanswered = 0, 0, [0] * self.nbArms
        self.begin(self.key)

    def begin(self, key):
        self.inner, self.x = self.make(), [[] for _ in range(self.nbArms)]
        self.inner.state.head["rng"] = key

    def _count_unanswered(self, arm, change):
        self.unanswered[arm] += change

    def informed(self):
        self.inner.state.head["unanswered"] = sum(self.unanswered)
        self.inner.state.arms["unanswered"] = self.unanswered
        return self.inner

    def choice(self):
        return self.choiceFromSubSet(range(self.nbArms))

    def choiceFromSubSet(self, arms):
        K, T, policy = self.nbArms, self.T, self.informed()
        rate = self.alpha0 * math.sqrt((self.restarts + 1) * K * math.log(T) / T)
        forced = (self.t + sum(self.unanswered)) % max(math.floor(K / rate), K) if rate else None
        if forced not in arms:
            return policy.choice() if len(arms) == K else policy.choiceFromSubSet(arms)
        if policy.note_choice:
            policy.note_choice(policy.state._replace(head=policy.state.head[0]), forced)
        return forced

    def getReward(self, arm, reward):
        self.informed().getReward(arm, reward)
        self.t += 1
        self.x[arm].append(reward)
        if self.finds(self.x[arm], self.t):
            self.restarts += 1
            if self.restart == "global":
                self.begin(self.inner.state.head["rng"][0])
            else:
                self.x[arm], self.inner.state.arms[arm] = [], self.make().state.arms[arm]
