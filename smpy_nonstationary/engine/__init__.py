"""Runs a configuration: checks it, cuts it into chunks, plays them and adds them up."""
