"""The participant's screen: where things are, what is being looked at, and what the buttons do."""
