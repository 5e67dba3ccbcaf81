"""Biswas and Robinson's model of a person learning an interface."""
