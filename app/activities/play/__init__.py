"""Activities in a live session: teaching routines, playing them, and keeping drawings."""
