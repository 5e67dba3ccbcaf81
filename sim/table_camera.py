"""A rendered table camera, so that set-up and detection run through the real code without one.

It has perspective, soft shadows, sensor noise, drifting light and delay. It has no lens distortion, gloss, motion blur,
compression or cables, and its hands are flat-shaded shapes.
"""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import Disc, Point
from gazearm.hardware.linkage import DEFAULT_X_BIAS_MM
from gazearm.hardware.table import landmarks, lens, markers
from gazearm.hardware.table.mapping import LONGEST_DELAY_S, USUAL_DELAY_S, CameraMapping, Place
from gazearm.hardware.table.pictures import Image, Size
from gazearm.sim.table import art

_CAMERA_MM = (215.0, 12.0, 1080.0)
_SEES_MM = 900.0  # from the top of the frame to the bottom, on the table
_SHADOW_SIZE = 4  # frame pixels to one of the shadow map's
_FULL_LIGHT = 200
_NOISE_ROWS = 64

Moment = tuple[float, Place, tuple[Point, ...], int | None, tuple[Disc, ...]]


class RenderedTable:
    """`mapping` is the truth before any knock. The other public attributes may be set between frames.

    Blocks show their markers, which can be read at about 1280x960 and above.
    """

    def __init__(
        self,
        scene: Scene,
        seed: int = 0,
        *,
        size_px: Size = (640, 480),
        delay_s: float = USUAL_DELAY_S,
        noise: float = 2.0,
        tilt_deg: float = 2.0,
        x_bias_mm: float = DEFAULT_X_BIAS_MM,
    ) -> None:
        self.sheet = False
        """The set-up sheet lies against the base, and the blocks are put away."""
        self.covered = False
        self.frozen = False
        self.fisted = False
        self.sleeves = True
        """Without them, forearms are bare."""
        self.hand_height_mm = 45.0
        self.light = 1.0
        self.shadow = 0.2
        """The share of the light that a shadow takes."""
        self.penumbra_px = size_px[1] / 80
        self.things: list[Disc] = []
        self._scene, self._seed, self._delay_s, self._x_bias_mm = scene, seed, delay_s, x_bias_mm
        self._rng = np.random.default_rng(seed)
        width, height = size_px
        grain = self._rng.standard_normal((height + _NOISE_ROWS, width, 3), np.float32) * noise
        self._noise = np.clip(grain, 0, 255).round().astype(np.uint8), np.clip(-grain, 0, 255).round().astype(np.uint8)
        self._moments: deque[Moment] = deque()
        self._last: Image | None = None
        self._tables: dict[bool, Image] = {}

        down = np.array([(0, 1, 0), (1, 0, 0), (0, 0, -1)], float)  # the base is at the top of the picture
        self._camera = CameraMapping(
            frame_px=size_px,
            place_mm=(_CAMERA_MM[0] + _CAMERA_MM[2] * math.tan(math.radians(tilt_deg)), *_CAMERA_MM[1:]),
            turn_rad=_turned(down, (-tilt_deg, 0.6, 1.0)),
            focal=_CAMERA_MM[2] / _SEES_MM * height / width,
            floor_z_mm=scene.levels.floor_z_mm,
            error_mm=2.0,
            height_doubt=0.02,
            delay_s=min(delay_s, LONGEST_DELAY_S),
        )
        empty = self._draw((0.0, (*scene.start, scene.levels.carry_z_mm), (), None, ()))
        self.mapping = self._camera.model_copy(
            update={"landmarks": landmarks.describe(empty, self._camera.fixed_part(empty))}
        )

    @property
    def scene(self) -> Scene:
        """The scene with this camera as its own."""
        return self._scene.model_copy(update={"table_camera": self.mapping})

    def knock(self, pitch_deg: float = 1.5, yaw_deg: float = 1.0, roll_deg: float = 0.0) -> None:
        rotation = cv2.Rodrigues(np.array(self._camera.turn_rad))[0]
        self._camera = self._camera.model_copy(update={"turn_rad": _turned(rotation, (pitch_deg, yaw_deg, roll_deg))})
        self._tables.clear()

    def put_down(self, x: float, y: float, radius_mm: float = 30.0) -> None:
        """A cup that the scene knows nothing of. Empty `things` to take it away."""
        self.things.append((x, y, radius_mm))

    def render(
        self,
        t: float,
        tip_xyz: Place,
        objects: Sequence[Point] = (),
        held: int | None = None,
        hands: Sequence[Disc] = (),
    ) -> Image:
        """The BGR frame that arrives at `t`, given the truth at `t`. It shows the table as it was a delay ago."""
        self._moments.append((t, tip_xyz, tuple(objects), held, tuple(hands)))
        while len(self._moments) > 1 and self._moments[1][0] <= t - self._delay_s + 1e-6:
            self._moments.popleft()
        if not self.frozen or self._last is None:
            self._last = self._draw(self._moments[0])
        return self._last.copy()

    def _draw(self, moment: Moment) -> Image:
        t, tip, objects, held, hands = moment
        levels, painter = self._scene.levels, art.Painter(self._camera)
        tall_mm = levels.pick_z_mm - levels.floor_z_mm
        low: list[art.Solid] = []
        labels = []
        for obstacle in self._scene.obstacles:
            low += art.bowl(obstacle.x, obstacle.y, obstacle.radius_mm, (226, 232, 236))
        for thing in self.things:
            low += art.bowl(*thing, (150, 92, 168))
        for index, (item, (x, y)) in enumerate(zip(self._scene.objects, () if self.sheet else objects, strict=False)):
            lift_mm = max(0.0, tip[2] - levels.pick_z_mm) if index == held else 0.0
            block = art.prism(markers.corners_mm(x, y, 2 * item.radius_mm), lift_mm, lift_mm + tall_mm)
            low.append((block, art.block_colour(item.name, index)))
            if item.marker is not None:
                labels.append((item.marker, x, y, item.radius_mm, lift_mm + tall_mm))
        high = []
        for index, disc in enumerate(hands, self._seed):
            sleeve = art.SLEEVES[index % 3] if self.sleeves else None
            high += art.hand(disc, self.hand_height_mm, self.fisted, art.SKINS[index % 3], sleeve)
        high += art.arm(tip, levels.floor_z_mm, self._x_bias_mm)

        width, height = self._camera.frame_px
        light: Image = np.full((height // _SHADOW_SIZE, width // _SHADOW_SIZE), _FULL_LIGHT, np.uint8)
        for solid in low + high:
            painter.shade(light, solid, _FULL_LIGHT * (1 - self.shadow))
        light = cv2.resize(cv2.GaussianBlur(light, (0, 0), self.penumbra_px / _SHADOW_SIZE), (width, height))
        image = cv2.multiply(self._table(), cv2.merge([light] * 3), scale=1 / _FULL_LIGHT)
        for solid in low:
            painter.draw(image, solid)
        for label in labels:
            painter.mark(image, *label)
        for solid in high:
            painter.draw(image, solid)

        drift = 1 + 0.04 * math.sin(t / 7 + self._seed) + 0.005 * math.sin(t * 2.3)
        image = (
            cv2.convertScaleAbs(image, alpha=0.0, beta=9)
            if self.covered
            else cv2.convertScaleAbs(image, alpha=self.light * drift)
        )
        up, down = self._rng.choice(_NOISE_ROWS, 2, replace=False)
        return cv2.subtract(cv2.add(image, self._noise[0][up : up + height]), self._noise[1][down : down + height])

    def _table(self) -> Image:
        if self.sheet not in self._tables:
            (width, height), (top, left) = self._camera.frame_px, art.TEXTURE_ORIGIN_MM
            to_mm = np.array([(0, 1, top + 0.5), (1, 0, left + 0.5), (0, 0, 1)])
            to_pixels = np.array([(2 * width, 0, -0.5), (0, 2 * height, -0.5), (0, 0, 1)])
            warp = to_pixels @ lens.plane_to_picture(self._camera.matrix, 0) @ to_mm
            texture = art.table_texture(self._seed, self.sheet)
            fine = cv2.warpPerspective(texture, warp, (2 * width, 2 * height), borderMode=cv2.BORDER_REFLECT)
            self._tables[self.sheet] = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
        return self._tables[self.sheet]


def _turned(rotation: Image, degrees: tuple[float, float, float]) -> Place:
    from scipy.spatial.transform import Rotation

    x, y, z = (Rotation.from_rotvec(degrees, degrees=True) * Rotation.from_matrix(rotation)).as_rotvec().tolist()
    return x, y, z
