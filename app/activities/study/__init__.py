"""A study with a person in the seat."""
