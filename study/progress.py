"""How long jobs say how far they have got."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # what is being done, how many are done, and out of how many


def no_progress(label: str, done: int, total: int) -> None: ...
