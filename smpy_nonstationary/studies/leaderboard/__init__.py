"""Ranks policies on a standard suite of problems. `leaderboard` is the way in."""
