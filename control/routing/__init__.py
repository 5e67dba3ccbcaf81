"""From a wish to a route round what is on the table, and on to the next short stretch."""
