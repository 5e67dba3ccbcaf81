"""An eye tracker, through Lab Streaming Layer."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any
from xml.etree import ElementTree

from gazearm.errors import InputError
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.live import lsl
from gazearm.live.inputs.gaze import Choice
from gazearm.live.inputs.reading import Reading
from gazearm.live.inputs.streamed import Streamed

_LEAST_VALIDITY = 0.5
_SEARCH_S, _SEARCHES = 0.6, 8
_WAIT_S = 2.0
_FILLER = re.compile(r"left|right|gaze|screen|point|pos(ition)?|on|display|area|eye|[\W_]")
_ROLES = {"x": "u", "u": "u", "y": "v", "v": "v", "valid": "ok", "validity": "ok", "confidence": "ok"}


@dataclass(frozen=True)
class Channels:
    """For each eye, or for both together, the channels of u, v and any validity."""

    eyes: tuple[tuple[int, int, int | None], ...]

    @classmethod
    def of(cls, description_xml: str) -> "Channels":
        info = ElementTree.fromstring(description_xml)
        count, found, labels = int(info.findtext("channel_count", "0")), dict[tuple[str, str], int](), []
        for index, channel in enumerate(info.findall("desc/channels/channel")[:count]):
            label, kind, eye, unit = (channel.findtext(tag, "").lower() for tag in ("label", "type", "eye", "unit"))
            labels += [label] * bool(label)
            if label.startswith("norm_pos"):
                raise InputError("That stream's gaze is on a head-worn camera's picture. Map it to the screen first.")
            if role := _ROLES.get(_FILLER.sub("", label)) or (kind[:3] != "pos" and _ROLES.get(_FILLER.sub("", kind))):
                if role != "ok" and unit.startswith(("pix", "px", "deg", "mm")):
                    raise InputError(f"The stream's '{label}' is in {unit}. Send shares of the screen, from 0 to 1.")
                found.setdefault((next((side for side in ("left", "right") if side in eye + label), ""), role), index)
        if not labels and not found and count in (2, 3):
            return cls(((0, 1, 2 if count == 3 else None),))
        sides = [side for side in ("left", "right", "") if (side, "u") in found and (side, "v") in found]
        if not sides:
            raise InputError(
                f"The stream's {count} channels ({', '.join(labels) or 'unlabelled'}) do not say where the gaze is. "
                "Label them x, y and validity, or send only those three, in that order."
            )
        eyes: list[tuple[int, int, int | None]] = []
        for side in [side for side in sides if side] or sides:
            # A point for both eyes together holds if either eye is valid.
            valid: list[int | None] = [
                index for (whose, role), index in found.items() if role == "ok" and (whose == side or not side)
            ]
            eyes += [(found[side, "u"], found[side, "v"], index) for index in valid or [found.get(("", "ok"))]]
        return cls(tuple(eyes))

    @property
    def have_validity(self) -> bool:
        return all(valid is not None for _, _, valid in self.eyes)

    def gaze(self, sample: Sequence[float]) -> ScreenPoint | None:
        """Some trackers send exactly (0, 0) for lost eyes, which would be a look at an arrow."""
        seen = [
            (sample[u], sample[v])
            for u, v, valid in self.eyes
            if (valid is None or sample[valid] >= _LEAST_VALIDITY)
            and math.isfinite(sample[u] + sample[v])
            and (sample[u], sample[v]) != (0, 0)
        ]
        return (fmean(u for u, _ in seen), fmean(v for _, v in seen)) if seen else None


class LslGaze(Streamed):
    """A stream that dies is looked for again by its name."""

    def __init__(self, choice: Choice) -> None:
        super().__init__()
        self._pylsl, self._wanted, self._real_arm = lsl.library(), choice.detail, choice.real_arm
        self._before: ScreenPoint | None = None
        choice.say("Looking for the tracker's stream.")
        self._inlet: Any = self._connect(_SEARCHES)
        self.name = f"LSL stream {self._wanted}"

    def fetch(self) -> list[Reading]:
        try:
            self._inlet = inlet = self._inlet or self._connect(1)
            first, first_stamp = inlet.pull_sample(timeout=0.1)
            samples, stamps = inlet.pull_chunk(timeout=0.0, max_samples=512)
            shift_s = inlet.time_correction(_WAIT_S) - lsl.clock_lead_s()
        except (InputError, RuntimeError) as error:
            self._inlet, self.trouble = None, f"{self.name} is gone, and is being looked for. {error}"
            return []
        self.trouble = ""
        pairs = [(first, first_stamp)] * (first is not None) + list(zip(samples, stamps, strict=True))
        self.closed.wait(0.004)  # or a fast stream would wake this thread for each sample
        return [self._reading(sample, stamp + shift_s) for sample, stamp in pairs]

    def _reading(self, sample: Sequence[float], t: float) -> Reading:
        """Without a validity, a point that never changes may be where the eyes were lost."""
        uv, before = self._channels.gaze(sample), self._before
        self._before = uv
        return Reading(t, uv, fresh=uv is None or uv != before or self._channels.have_validity or not self._real_arm)

    def _connect(self, searches: int) -> Any:
        for _ in range(searches):
            streams = self._pylsl.resolve_streams(_SEARCH_S)
            if suited := [each for each in streams if self._suits(each)]:
                break
        else:
            wanted = f"called '{self._wanted}'" if self._wanted else "of the type Gaze"
            names = ", ".join(sorted(each.name() for each in streams)) or "none"
            raise InputError(f"No LSL stream {wanted} was found on this machine (found: {names}). Start the tracker's.")
        if len(suited) > 1:
            names = ", ".join(sorted(each.name() for each in suited))
            raise InputError(f"Several LSL streams could be meant ({names}). Stop the others, or give --gaze lsl:NAME.")
        if suited[0].channel_format() == self._pylsl.cf_string:
            raise InputError(f"The LSL stream '{suited[0].name()}' holds text, and not gaze. Choose another.")
        inlet = self._pylsl.StreamInlet(suited[0], max_buflen=1, recover=False)
        try:
            self._channels = Channels.of(inlet.info(_WAIT_S).as_xml())
            inlet.time_correction(2 * _WAIT_S)
            inlet.open_stream(_WAIT_S)
        except RuntimeError as error:
            raise InputError(f"The LSL stream '{suited[0].name()}' does not answer. Start it again.") from error
        self._wanted = suited[0].name()
        return inlet

    def _suits(self, stream: Any) -> bool:
        return bool(stream.name() == self._wanted if self._wanted else stream.type().lower() == "gaze")
