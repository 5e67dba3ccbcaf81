"""From a log to tables, statistics and a report."""
