"""What is on the simulated table, and how it looks from above."""
