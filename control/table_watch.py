"""Table frames in, what the controller needs to know about the table out."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from gazearm.control.messages import TableView
from gazearm.control.safety.reasons import Reason, ViewProblem
from gazearm.control.scene import Scene, TableObject
from gazearm.control.scene.geometry import Disc, Point
from gazearm.errors import InputError
from gazearm.hardware import linkage
from gazearm.hardware.arm import ArmState
from gazearm.hardware.table import hand_finder, landmarks
from gazearm.hardware.table.arm_outline import ArmOutline
from gazearm.hardware.table.bump import BumpCheck
from gazearm.hardware.table.discs import covering_discs, thing_discs
from gazearm.hardware.table.intruders import IntruderDetector
from gazearm.hardware.table.mapping import FULL_SPEED_SIGHT_MM, USUAL_DELAY_S, coverage_problem
from gazearm.hardware.table.markers import find_markers
from gazearm.hardware.table.pictures import (
    WORKING_PIXELS,
    Image,
    Mask,
    checked,
    shrink,
    size_of,
    size_with,
)
from gazearm.hardware.table.side_job import SideJob

_HAND_WIDTH_MM = 75.0
_DELAY_DOUBT_S = 0.1  # either way: a camera's delay grows in dim light
_EXPOSURE_SETTLES_S = 0.4
_STAYS_CLEAR_S = 1.0  # any later, a hand may have come and would be learned as table
_FROZEN_AFTER_S = 0.09
_CHECK_EVERY_S = 0.09
_MARKERS_EVERY_S = 0.3
_RECOGNISE_EVERY_S = 1.0
_SETUP_PROBLEMS = {"same": None, "moved": ViewProblem.KNOCKED, "unrecognised": ViewProblem.UNRECOGNISED}


class TableWatch:
    """Call `see` from one thread; the other methods are safe from any. Unthreaded, it is deterministic."""

    def __init__(self, scene: Scene, x_bias_mm: float = linkage.DEFAULT_X_BIAS_MM, threaded: bool = False) -> None:
        if scene.table_camera is None:
            raise InputError("This scene has no table camera. Run 'gazearm setup' to add one.")
        self.mapping = scene.table_camera
        self._scene, self._x_bias_mm, self._threaded = scene, x_bias_mm, threaded
        self._delay_s = delay_s = USUAL_DELAY_S if self.mapping.delay_s is None else self.mapping.delay_s
        self._pose_ages_s = max(delay_s - _DELAY_DOUBT_S, 0.0), delay_s, delay_s + _DELAY_DOUBT_S
        self._unlearnable: str | None = Reason.NO_PICTURES  # why the last frame could not be learned from
        bounds = scene.bounds
        self._blind = coverage_problem(self.mapping, bounds.inner_mm, bounds.outer_mm, bounds.half_angle_deg)
        self._markers = SideJob("marker finder", find_markers, threaded)
        self._frame_t = self._said_clear_t = -math.inf
        self._poses: deque[tuple[float, linkage.Point]] = deque()
        self._detector: IntruderDetector | None = None
        self._anchor: landmarks.Anchor | None = None
        self._previous: Image | None = None
        self._frame_size = (0, 0)
        self._fresh_t = self._checked_t = self._recognised_t = self._unusable_t = -math.inf
        self._setup_problem: str | None = None
        self._knocked = False
        self._bump: BumpCheck | None = None
        self._things: tuple[Disc, ...] = ()
        self._marked: dict[int | None, Point] = {}
        self.mask: Mask | None = None
        """The last frame's intruders, small, for an overlay."""

    def warm_up(self) -> None:
        """Load MediaPipe now, which takes a second or two, and not on the first frame."""
        hand_finder.load()

    @property
    def suspects_a_hand(self) -> bool:
        """Some of the hands reported were there from the first frame, so they may be only a hand-coloured thing."""
        return self._detector is not None and bool(self._detector.suspects.any())

    def set_objects(self, objects: Sequence[TableObject]) -> None:
        """The scene's objects have changed. What has been learned of the table is kept."""
        self._scene = self._scene.model_copy(update={"objects": tuple(objects)})

    def relearn(self, t: float | None = None) -> None:
        """The table is clear now: learn it from the next frames. Raises InputError if they would be of no use.

        With `t`, the time now, a camera that has fallen silent is noticed too.
        """
        silent = t is not None and t - self._frame_t > _STAYS_CLEAR_S - _EXPOSURE_SETTLES_S
        if problem := Reason.NO_PICTURES if silent else self._unlearnable:
            raise InputError(f"That could not count. {problem} Then confirm again that the table is clear.")
        self._said_clear_t = self._frame_t

    @property
    def _said_clear(self) -> bool:
        return self._frame_t - self._said_clear_t <= _STAYS_CLEAR_S

    def close(self) -> None:
        self._markers.close()
        if self._detector:
            self._detector.close()

    def see(
        self, image: Image, t: float, arm: ArmState | None, objects: Sequence[Point] = (), held: int | None = None
    ) -> TableView:
        """`t` is when the frame arrived, `arm` the newest state, and `objects` where the controller believes them."""
        image, self._frame_t = checked(image), t
        self._remember(t, arm)
        small = shrink(image, size_with(WORKING_PIXELS, image))
        problem = self._picture_problem(image, small, t)
        if problem is None and (arm is None or not arm.homed or arm.homing):
            problem = ViewProblem.NOT_HOMED
            if self._bump and self._detector and arm and arm.homing:  # the operator has said that everyone is clear
                self._bump.reset()
                self._detector.forget_hidden()
        # A new size is no bar to learning afresh, if the picture has kept its shape.
        self._unlearnable = None if problem is ViewProblem.RESIZED and self.mapping.fits(image) else problem
        if problem or arm is None:
            self._unusable_t = t
            return self._refusal(t, problem)
        if self._detector is None:
            self._outline = ArmOutline(self.mapping, size_of(small), self._scene.levels.floor_z_mm, self._x_bias_mm)
        marked = self._marked_places(image, t, held)
        cover = self._outline.mask(self._recent_poses(t))
        blocks = self._object_mask(t, marked, objects, held)
        ignore = cover | blocks

        check = not 0 <= t - self._checked_t < _CHECK_EVERY_S
        if check:
            self._checked_t = t
            self._knocked = self._anchor is not None and self._anchor.check(small, ignore) != "same"
        if self._knocked:
            self._unlearnable = ViewProblem.KNOCKED
            return self._refusal(t, ViewProblem.KNOCKED)
        must_learn = self._detector is None or self._said_clear or self._setup_problem
        if must_learn and (problem := self._learn(image, small, t, ignore)):
            self._unlearnable = self._setup_problem
            return self._refusal(t, problem)
        detector = self._detector
        assert detector and self._bump

        self.mask = mask = detector.detect_small(image, small, t, ignore, cover)
        if check:
            self._bump.check(self._pose_at(t - self._delay_s), mask, cover, blocks)
            detector.background.disown(blocks)
            self._things = thing_discs(detector.background.things, self.mapping, self._things)
        if detector.looked_t == -math.inf:
            problem = ViewProblem.LEARNING
        elif np.count_nonzero(detector.suspects) > 0.08 * mask.size:
            problem = ViewProblem.UNSURE
        elif np.count_nonzero(mask) > 0.5 * mask.size:
            problem = ViewProblem.CHANGED
        hands = covering_discs(mask, self.mapping, (arm.x, arm.y))
        return TableView(t - self._delay_s, hands, self._things, marked, problem, self._bump.bumped)

    def _refusal(self, t: float, problem: str | None) -> TableView:
        return TableView(t - self._delay_s, (), self._things, (None,) * len(self._scene.objects), problem)

    def _remember(self, t: float, arm: ArmState | None) -> None:
        if arm is not None:
            self._poses.append((t, (arm.x, arm.y, arm.z)))
        while len(self._poses) > 1 and self._poses[1][0] < t - self._pose_ages_s[-1]:
            self._poses.popleft()

    def _pose_at(self, t: float) -> linkage.Point:
        return min(self._poses, key=lambda pose: abs(pose[0] - t))[1]

    def _recent_poses(self, t: float) -> frozenset[linkage.Point]:
        return frozenset(self._pose_at(t - age_s) for age_s in self._pose_ages_s)

    def _picture_problem(self, image: Image, small: Image, t: float) -> str | None:
        previous, self._previous = self._previous, small
        if previous is None:
            self._unusable_t = t
        if previous is None or not np.array_equal(previous, small):
            self._fresh_t = t
        resized = self._detector is not None and size_of(image) != self._frame_size and not self._said_clear
        if resized or not self.mapping.fits(image):
            return ViewProblem.RESIZED
        if landmarks.covered(small):
            return ViewProblem.COVERED
        return ViewProblem.FROZEN if t - self._fresh_t > _FROZEN_AFTER_S else self._blind

    def _learn(self, image: Image, small: Image, t: float, ignore: Mask) -> str | None:
        if t - self._unusable_t < _EXPOSURE_SETTLES_S:
            return ViewProblem.LEARNING
        if not self._setup_problem or t - self._recognised_t >= _RECOGNISE_EVERY_S:
            verdict = landmarks.compare(self.mapping.landmarks, image, self.mapping.fixed_part(image))
            self._setup_problem = _SETUP_PROBLEMS[verdict]
            self._recognised_t = t
        if self._setup_problem or (self._detector and not self._said_clear):
            return self._setup_problem
        said_clear, self._said_clear_t = self._said_clear, -math.inf
        if self._detector:
            self._detector.close()
        self._detector = IntruderDetector(
            image,
            ignore=ignore,
            guarded=self.mapping.around_base(self._scene.bounds.outer_mm + FULL_SPEED_SIGHT_MM, size_of(small)),
            hand_width=_HAND_WIDTH_MM / self._outline.mm_per_px / math.sqrt(WORKING_PIXELS),
            maybe_occupied=not said_clear,
            threaded=self._threaded,
        )
        self._bump = BumpCheck(self._outline, self._detector)
        self._anchor = landmarks.Anchor(small, ~ignore)
        self._frame_size, self._things = size_of(image), ()
        return None

    def _marked_places(self, image: Image, t: float, held: int | None) -> tuple[Point | None, ...]:
        items, levels = self._scene.objects, self._scene.levels
        wanted = any(item.marker is not None for item in items)
        if wanted and (answer := self._markers.poll(image, t, _MARKERS_EVERY_S)):
            top_mm = levels.pick_z_mm - levels.floor_z_mm
            centres = {number: corners.mean(axis=0) for number, corners in answer[1].items()}
            self._marked = {number: self.mapping.to_table(u, v, top_mm) for number, (u, v) in centres.items()}
        return tuple(None if index == held else self._marked.get(item.marker) for index, item in enumerate(items))

    def _object_mask(
        self, t: float, marked: Sequence[Point | None], believed: Sequence[Point], held: int | None
    ) -> Mask:
        levels, blocks = self._scene.levels, []
        tall_mm = levels.pick_z_mm - levels.floor_z_mm
        for index, (item, seen_at, said_at) in enumerate(zip(self._scene.objects, marked, believed, strict=False)):
            if index == held:
                for x, y, z in self._recent_poses(t):
                    blocks.append((x, y, item.radius_mm + 4, z - levels.pick_z_mm, z - levels.floor_z_mm))
            else:
                blocks.append((*(seen_at or said_at), item.radius_mm, 0.0, tall_mm))
        return self._outline.blocks(tuple(blocks))
