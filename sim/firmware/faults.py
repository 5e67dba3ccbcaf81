"""Seeded damage to what crosses the wire."""

import random
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Faults:
    """The chance of each fault, for each reply. Replies keep their order, so a late one holds up those behind it.

    The chances can be changed while the port is in use.
    """

    seed: int = 0
    split: float = 0.0
    corrupt: float = 0.0
    late: float = 0.0
    missing: float = 0.0
    duplicate: float = 0.0
    stray: float = 0.0
    lost_request: float = 0.0
    max_late_s: float = 2.0
    counts: Counter[str] = field(default_factory=Counter, init=False)
    """How often each fault has struck."""

    def __post_init__(self) -> None:
        self._random = random.Random(self.seed)

    @classmethod
    def of_every_kind(cls, chance: float, seed: int = 0) -> "Faults":
        """Every kind of damage to replies, each with this chance. Requests all arrive."""
        return cls(seed, split=chance, corrupt=chance, late=chance, missing=chance, duplicate=chance, stray=chance)

    def strikes(self, fault: str) -> bool:
        struck = bool(self._random.random() < getattr(self, fault))
        self.counts[fault] += struck
        return struck

    def damage(self, reply: bytes) -> list[tuple[float, bytes]]:
        """The pieces that arrive in place of `reply`, each with the pause before it."""
        chance = self._random
        if self.strikes("missing"):
            return []
        pieces = [(0.0, self._corrupted(reply) if self.strikes("corrupt") else reply)]
        if self.strikes("duplicate"):
            pieces.append((chance.choice((0.0, 0.02)), reply))
        if self.strikes("stray"):
            noise = chance.choice((b"", b"\xaa", b"\xaa\xaa", reply[:5])) + chance.randbytes(chance.randint(0, 6))
            pieces.insert(chance.choice((0, len(pieces))), (0.0, noise or b"\xff"))
        if self.strikes("split"):
            pieces = [part for pause_s, data in pieces for part in self._split(pause_s, data)]
        if self.strikes("late"):
            pieces[0] = (chance.uniform(0.0, self.max_late_s), pieces[0][1])
        return pieces

    def _split(self, pause_s: float, data: bytes) -> list[tuple[float, bytes]]:
        cut = self._random.randint(1, len(data))
        rest = self._split(self._random.uniform(0.0, 0.01), data[cut:]) if data[cut:] else []
        return [(pause_s, data[:cut]), *rest]

    def _corrupted(self, reply: bytes) -> bytes:
        """A byte is changed, dropped or added, or the end is cut off. Now and then the checksum still fits."""
        chance = self._random
        at = chance.randrange(len(reply))
        changed = bytes([reply[at] ^ chance.randint(1, 255)])
        head, tail = reply[:at], reply[at + 1 :]
        return chance.choice((head + changed + tail, head + tail, head + changed + reply[at:], head + changed))
