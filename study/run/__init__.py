"""Running a study, live or rehearsed, and replaying it."""
