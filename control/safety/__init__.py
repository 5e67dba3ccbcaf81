"""Whether the arm may move, where, and how fast."""
