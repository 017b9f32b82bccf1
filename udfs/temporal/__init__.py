"""Frequencies, durations and points in time."""
