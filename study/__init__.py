"""User studies: protocols, the log, export, statistics and the report."""
