"""Free use: one person's visit after another, with or without an activity."""
