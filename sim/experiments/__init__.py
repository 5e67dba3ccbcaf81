"""Seeded trials of simulated people, and the baselines to compare with."""
