"""Drive a Dobot Magician with your eyes and a plain webcam."""
