"""Silencing native libraries."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_REDIRECTING = threading.RLock()  # two threads at once would restore each other's null device


@contextmanager
def quiet_stderr() -> Iterator[None]:
    """MediaPipe's C++ writes start-up notes straight to descriptor 2 and has no switch for them."""
    with _REDIRECTING:
        sys.stderr.flush()
        saved = os.dup(2)
        try:
            with Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
