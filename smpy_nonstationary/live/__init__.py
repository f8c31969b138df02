"""Policies for live traffic."""
