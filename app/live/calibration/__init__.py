"""Calibrating, validating and re-centring during a session."""
