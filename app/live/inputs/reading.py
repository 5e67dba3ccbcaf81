"""What a gaze source hands to the loop."""

from dataclasses import dataclass

from gazearm.gaze.face.features import Features
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.gaze.tracker import Tracked
from gazearm.live.pictures import Image


@dataclass(frozen=True, eq=False)
class Reading:
    t: float  # when the eyes were there, by `time.perf_counter`
    uv: ScreenPoint | None  # None in a blink, or with the eyes lost
    fresh: bool = True  # False if it may only be where the eyes were last seen; it then steers nothing
    head_moved: bool = False
    tracked: Tracked | None = None  # these two come from a camera
    image: Image | None = None

    @property
    def features(self) -> Features | None:
        return self.tracked.features if self.tracked else None
