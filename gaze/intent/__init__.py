"""From points on the screen to what the person means to look at."""
