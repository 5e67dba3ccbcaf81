import math

import numpy as np
import pytest

from gazearm.control.interaction.layout import Layout
from gazearm.control.scene import Scene
from gazearm.control.settings import Settings
from gazearm.gaze.intent.decoder import IntentDecoder
from gazearm.gaze.intent.model import GazeModel
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.person import Person

LAYOUT = Layout(Scene(), Settings(), 16 / 9)
POINTS = LAYOUT.calibration_points()


def decoder(model):
    return IntentDecoder(model, LAYOUT.arrows, LAYOUT.rest_points, LAYOUT.rest_extent)


def fitted(distort, sd=0.02):
    rng = np.random.default_rng(0)
    looks = [
        (point, distort(np.array(point)) + rng.normal(0, sd, 2) + rng.normal(0, sd, (40, 2))) for point in POINTS * 2
    ]
    return GazeModel.from_looks(looks)


@pytest.mark.parametrize("distort", [lambda point: point + 0.12, lambda point: 0.5 + 0.5 * (point - 0.5)])
def test_a_lasting_offset_or_shrinkage_is_learnt(distort):
    model = fitted(distort)
    assert np.abs(model.expected(POINTS) - distort(np.array(POINTS))).max() < 0.035
    assert model.spread == pytest.approx((0.03, 0.03), abs=0.01)
    intent = decoder(model)
    for name, place in LAYOUT.arrows.items():
        for _ in range(4):
            intent.update(tuple(distort(np.array(place))))
        assert intent.label == name and sum(intent.belief.values()) == pytest.approx(1)


def test_the_reaction_time_is_measured():
    eyes = Eyes(Person(reaction_s=0.8), 0)
    shown = [
        (point, [(tick / 30, *(eyes.look(point) or (math.nan, math.nan))) for tick in range(75)]) for point in POINTS
    ]
    assert GazeModel.from_recording(shown).reaction_s == pytest.approx(0.8, abs=0.07)


def test_confusion_grows_with_the_scatter():
    right = [
        np.diag(decoder(GazeModel(spread=(sd, sd))).confusion(list(LAYOUT.arrows))).mean() for sd in (0.03, 0.12, 0.2)
    ]
    assert right[0] == 1 and right[0] > right[1] > right[2]
