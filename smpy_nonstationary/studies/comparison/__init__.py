"""Ranks policies on a user's table. `compare` is the way in."""
