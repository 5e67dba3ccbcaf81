"""What the loop reads: gaze, the table and the arm. Each may have a thread, which hands over frozen values."""
