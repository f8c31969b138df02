"""Imports and repairs SMPyBandits, "the host". No other package imports or patches it."""
