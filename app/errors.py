"""The errors that a user can act on. The command line prints each as one line, with no traceback."""


class GazearmError(Exception):
    """Something went wrong that the user can put right. The message names the cause and the cure."""


class InputError(GazearmError, ValueError):
    """A file, option or argument is not usable as given."""
