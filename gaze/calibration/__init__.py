"""Fitting one person's eyes to the screen, and judging the fit."""
