"""Figures drawn from `Results`."""
