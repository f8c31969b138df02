"""Slow, obvious transcriptions of the definitions. They share no code with the package."""
