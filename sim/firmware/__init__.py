"""A simulated Dobot Magician that speaks the real bytes."""
