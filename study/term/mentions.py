"""Finding a person's name in text and in files."""

import json
import re
from pathlib import Path

_SHORT = 4
_CHUNK_BYTES = 1 << 22
_OVERLAP_BYTES = 1024  # more than the longest name takes


class Mentions:
    """As it is typed, and as JSON escapes it."""

    def __init__(self, name: str) -> None:
        # A log's own words are in lower case, and would seem to hold a short name: Ada is in "adapt".
        cased = {name, name.upper(), name.title(), name.lower() if len(name) > _SHORT else name}
        forms = sorted({form for each in cased for form in (each, json.dumps(each)[1:-1])})
        self._bytes = {form.encode() for form in forms}
        self._word = re.compile(rf"(?<![^\W_])({'|'.join(map(re.escape, forms))})(?![^\W_])", re.IGNORECASE)

    def is_in(self, text: str) -> bool:
        """In any letter case, and as a word of its own, so that P1 is not found in P10."""
        return bool(self._word.search(text))

    def may_be_in(self, path: Path) -> bool:
        """Anywhere at all, since a log stores a name with nothing between it and the next column."""
        try:
            with path.open("rb") as file:
                chunk = b""
                while more := file.read(_CHUNK_BYTES):
                    chunk = chunk[-_OVERLAP_BYTES:] + more
                    if any(form in chunk for form in self._bytes):
                        return True
        except OSError:
            return path.exists()
        return False
