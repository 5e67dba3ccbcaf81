"""The live session: one loop that owns all of its state, with requests in and a snapshot out."""
