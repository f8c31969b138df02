"""This package's name, version and folder."""

from pathlib import Path

NAME = __name__.partition(".")[0]
VERSION = "0.3.0"
FOLDER = Path(__file__).resolve().parents[1]
