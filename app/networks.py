"""What loading any of MediaPipe's networks needs."""

import contextlib
import importlib.util
import locale
import sys
from collections.abc import Iterator

from gazearm.errors import GazearmError
from gazearm.quiet import quiet_stderr


@contextlib.contextmanager
def loading(model: str) -> Iterator[None]:
    """Quietly, from any folder, and with the cause and the cure of a failure."""
    package = importlib.util.find_spec("mediapipe")
    folder = (package and package.origin) or ""
    if sys.platform == "win32" and not folder.isascii():
        # MediaPipe hands UTF-8 to the C library, which reads it in the code page unless told. Windows 10 can be told.
        with contextlib.suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, ".UTF-8")
    try:
        with quiet_stderr():
            yield
    except ImportError as error:
        raise GazearmError(f"The {model} cannot be loaded: {error}. Run 'gazearm doctor' for the cure.") from error
    except (OSError, RuntimeError, ValueError) as error:
        cure = "Reinstall gazearm in a new environment."
        if not folder.isascii():
            cure = f"Install gazearm where no folder's name has an accent or a non-Latin letter, unlike {folder}."
        raise GazearmError(f"The {model} cannot be loaded: {str(error).strip().rstrip('.')}. {cure}") from error
