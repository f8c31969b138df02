"""Plumbing that every layer may use: argument checks, files, text, memory limits and types."""
