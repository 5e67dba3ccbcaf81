"""The log: its format, writing it, reading it, and taking someone out of it."""
