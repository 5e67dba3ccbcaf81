"""Simulated people: their traits, their eyes and what they decide to look at."""
