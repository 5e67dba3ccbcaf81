"""What the table camera sees."""
