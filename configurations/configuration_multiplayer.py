"""Two players share five drifting channels, and get nothing when they collide."""

from os import getenv

import smpy_nonstationary as sn

from SMPyBandits.Environment.CollisionModels import onlyUniqUserGetsReward
from SMPyBandits.PoliciesMultiPlayers import MCTopM, Selfish, rhoRand

HORIZON = int(getenv("T", 5000))
REPETITIONS = int(getenv("N", 20))
N_JOBS = int(getenv("N_JOBS", -1))
NB_PLAYERS = int(getenv("M", 2))
NB_ARMS = int(getenv("K", 5))

means = sn.sinusoidal_means(NB_ARMS, HORIZON, cycles=1)
environment = sn.RestlessMAB(means, sn.BernoulliNoise(), name="Drifting channels")
tuned = {"horizon": HORIZON, "variation_budget": environment.variation}
teams = [
    team(NB_PLAYERS, NB_ARMS, sn.SlidingWindowMOSS, **tuned).children
    for team in (Selfish, rhoRand, MCTopM)
]

configuration = {
    "horizon": HORIZON,
    "repetitions": REPETITIONS,
    "n_jobs": N_JOBS,
    "verbosity": 0,
    "seed": 0,
    "collisionModel": onlyUniqUserGetsReward,
    "environment": [environment],
    "successive_players": teams,  # `run` compares all the teams
    "players": teams[0],  # EvaluatorMultiPlayers takes one at a time
}
