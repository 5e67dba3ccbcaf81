"""The Dobot Magician: codec, link, kinematics and driver."""
