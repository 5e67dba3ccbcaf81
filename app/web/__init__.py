"""The live session, and the pages that show it."""
