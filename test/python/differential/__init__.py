"""Differential testing on random programs. docs/contributing.md says how to run it."""
