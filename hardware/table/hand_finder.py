"""MediaPipe Hands. No other table module touches MediaPipe, and it loads on first use."""

import threading
from functools import cache
from typing import Any

import cv2
import numpy as np

from gazearm.hardware.table.pictures import Floats, Image, size_with
from gazearm.networks import loading

_CONFIDENCE = 0.4
_MOST_HANDS = 4
_PIXELS = 640 * 480
_IN_USE = threading.Lock()


def find_hands(bgr: Image) -> list[Floats]:
    """Each hand's 21 landmarks, as fractions of the frame. The result depends on this frame alone."""
    rgb = cv2.cvtColor(cv2.resize(bgr, size_with(_PIXELS, bgr)), cv2.COLOR_BGR2RGB)
    with _IN_USE:
        hands = _network().process(rgb).multi_hand_landmarks or []
    return [np.array([(point.x, point.y) for point in hand.landmark]) for hand in hands]


def load() -> None:
    """Load the network now, which takes a second or two, and not on the first frame."""
    with _IN_USE:
        _network()


@cache
def _network() -> Any:
    with loading("hand model"):
        from mediapipe.python.solutions.hands import Hands

        # The networks log as they load, and once more at the first hand in the process. The first of these sees a hand
        # in anything, so that all of it happens here.
        blank = np.full((64, 64, 3), 128, np.uint8)
        with Hands(
            static_image_mode=True, max_num_hands=1, min_detection_confidence=1e-6, min_tracking_confidence=1e-9
        ) as credulous:
            credulous.process(blank)
        network = Hands(static_image_mode=True, max_num_hands=_MOST_HANDS, min_detection_confidence=_CONFIDENCE)
        network.process(blank)
        return network
