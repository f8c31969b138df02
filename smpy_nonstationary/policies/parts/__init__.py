"""The memories and indexes that policies share, each written once."""
