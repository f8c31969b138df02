"""Nonstationary, heavy-tailed and rotting bandits for SMPyBandits, with a compiled engine."""

__version__ = "0.1.0"
