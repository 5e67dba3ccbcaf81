"""MediaPipe's face detector and face mesh. No other gaze module touches MediaPipe, and it loads on first use.

The two networks are run separately, not through `solutions.face_mesh`, so that the caller decides which face is
followed and each result depends on that call's arguments alone.
"""

import cmath
import math
import re
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazearm.networks import loading

Image = NDArray[Any]
Floats = NDArray[np.float64]

CROP_PX = 192  # the mesh network's input
MARGIN = 1.5  # it was trained on crops this much larger than the face
DETECTOR_PX = 384
SETTLED = 0.012  # a crop this near to the face it yields, in crop sizes, is not worth cutting again
MAX_PASSES = 3
# Both networks also find faces that are on their side or upside down, but are less sure of them.
UPRIGHT_SCORE, UPRIGHT_PRESENCE = 0.94, 0.999999  # no other way up need be tried
TURNED_PRESENCE = 0.9999  # the least for which the camera is taken to be turned

# Working on the caller's thread saves two thread switches a frame.
_GRAPH = 'input_stream: "image" output_stream: "found" executor { type: "ApplicationThreadExecutor" } '
_DETECTOR = (
    'node { calculator: "FaceDetection%sRangeCpu" input_stream: "IMAGE:image" output_stream: "DETECTIONS:found" }'
)
_MESH = """
input_stream: "whole"
node { calculator: "ConstantSidePacketCalculator" output_side_packet: "PACKET:iris"
       options { [mediapipe.ConstantSidePacketCalculatorOptions.ext] { packet { bool_value: true } } } }
node { calculator: "FaceLandmarkCpu" input_stream: "IMAGE:image" input_stream: "ROI:whole"
       input_side_packet: "WITH_ATTENTION:iris" output_stream: "LANDMARKS:found" }
"""
# The stock graph warps its input again, a tenth of its time. Ours is already cut to size, so it is only converted.
_WARP = re.compile(r'calculator: "ImageToTensorCalculator".*?output_stream: ("[^"]+").*?\n}', re.DOTALL)
_CONVERT = r"""calculator: "TensorConverterCalculator" input_stream: "IMAGE:image" output_stream: \1
options { [mediapipe.TensorConverterCalculatorOptions.ext] { zero_center: false } } }"""
_PRESENCE = re.compile(r'output_stream: "FLOAT:([^"]*face_presence_score)"')
# One serialised landmark: two bytes of header, then a tag byte and a float for each of x, y and z.
_WIRE = np.dtype([("header", "u2"), ("axes", [("tag", "u1"), ("value", "<f4")], 3)])
_IN_USE = threading.RLock()


@dataclass(frozen=True)
class Region:
    """A square of the frame that holds a face, in pixels, turned so that the eyes are level."""

    x: float
    y: float
    size: float
    roll_rad: float

    @classmethod
    def around(cls, landmarks: Floats) -> "Region":
        across = landmarks[263] - landmarks[33]
        roll_rad = math.atan2(across[1], across[0])
        cos, sin = math.cos(roll_rad), math.sin(roll_rad)
        level = np.array([[cos, sin, 0.0], [-sin, cos, 0.0]]) @ landmarks.T
        (left, top), (right, bottom) = level.min(axis=1).tolist(), level.max(axis=1).tolist()
        x, y = (left + right) / 2, (top + bottom) / 2
        return cls(cos * x - sin * y, sin * x + cos * y, MARGIN * max(right - left, bottom - top), roll_rad)

    def shift_from(self, other: "Region") -> float:
        """How far the centre has moved, in sizes of `other`."""
        return math.hypot(self.x - other.x, self.y - other.y) / other.size

    def growth_from(self, other: "Region") -> float:
        return abs(math.log(self.size / other.size))


def cut(image: Image, to_frame: Floats, width: int, height: int) -> Image:
    """A patch of `image`. `to_frame` (2, 3) takes patch to frame coordinates, both measured from a pixel's corner."""
    centred = to_frame.copy()
    centred[:, 2] += (to_frame[:, 0] + to_frame[:, 1] - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, centred, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def load() -> None:
    """Load the networks now, which takes a second or two, and not on the first frame."""
    with _IN_USE:
        _networks()


def detect(bgr: Image, roll_rad: float = 0.0) -> list[Region]:
    """Every face in the frame, largest first, for a camera that shows faces rolled by about `roll_rad`."""
    return _detect_turned(bgr, round(roll_rad / (math.pi / 2)))[1]


def search(bgr: Image) -> list[Region]:
    """As `detect`, whichever way up the camera is. It takes several times as long."""
    score, best = _detect_turned(bgr, 0)
    if score >= UPRIGHT_SCORE or (presence := _presence(bgr, best)) >= UPRIGHT_PRESENCE:
        return best
    for quarters in (1, 2, 3):
        regions = _detect_turned(bgr, quarters)[1]
        if (turned := _presence(bgr, regions)) > max(presence, TURNED_PRESENCE):
            presence, best = turned, regions
    return best


def _presence(bgr: Image, regions: list[Region]) -> float:
    """How sure the mesh is, from 0 to 1, that the first region holds a face that is this way up."""
    with _IN_USE:
        return _networks()["mesh"].presence if regions and fit(bgr, regions[0]) else 0.0


def _detect_turned(bgr: Image, quarters: int) -> tuple[float, list[Region]]:
    """The best score and the faces, found in the frame turned anticlockwise and given in the frame as it is."""
    height, width = bgr.shape[:2]
    shrink = min(1.0, DETECTOR_PX / max(height, width))
    small = cv2.resize(bgr, (math.ceil(width * shrink), math.ceil(height * shrink)))
    small = np.ascontiguousarray(np.rot90(small, quarters))
    for name in ("near", "far"):
        with _IN_USE:
            faces = _networks()[name].run(small)
        if faces:
            regions = (_region_of(face.location_data, width, height, quarters) for face in faces)
            return max(face.score[0] for face in faces), sorted(regions, key=lambda region: -region.size)
    return 0.0, []


def fit(bgr: Image, region: Region) -> tuple[Floats, Region] | None:
    """The 478 landmarks, as (x, y, depth) in pixels, of the face in or near `region`, and the region they fill."""
    for _ in range(MAX_PASSES):
        cos, sin = region.size * math.cos(region.roll_rad), region.size * math.sin(region.roll_rad)
        axes = np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, region.size]])
        corner = np.array([region.x - (cos - sin) / 2, region.y - (sin + cos) / 2, 0.0])
        crop = cut(bgr, np.column_stack([axes[:2, :2] / CROP_PX, corner[:2]]), CROP_PX, CROP_PX)
        with _IN_USE:
            found = _networks()["mesh"].run(crop)
        if found is None:
            return None
        # Reading 1,434 protobuf attributes one by one would cost a fifth as much as the network.
        landmarks = np.frombuffer(found.SerializeToString(), _WIRE)["axes"]["value"].astype(float) @ axes.T + corner
        used, region = region, Region.around(landmarks)
        turn_rad = abs(math.remainder(region.roll_rad - used.roll_rad, math.tau))
        if max(region.shift_from(used), region.growth_from(used) / 2, turn_rad / 3) < SETTLED:
            break
    return landmarks, region


@cache
def _networks() -> dict[str, "_Graph"]:
    with loading("face model"):
        return {"near": _Graph(_DETECTOR % "Short"), "far": _Graph(_DETECTOR % "Full"), "mesh": _Graph(_MESH, True)}


class _Graph:
    def __init__(self, nodes: str, is_mesh: bool = False) -> None:
        import mediapipe
        from mediapipe.framework.formats import rect_pb2

        mediapipe.resource_util.set_resource_dir(str(Path(mediapipe.__file__).parents[1]))
        self._mediapipe = mediapipe
        whole = rect_pb2.NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)
        self._whole = mediapipe.packet_creator.create_proto(whole) if is_mesh else None
        self._unpack = mediapipe.packet_getter.get_proto if is_mesh else mediapipe.packet_getter.get_proto_list
        self._count = 0
        self.presence = 0.0  # of a face in the mesh's last frame
        found: list[Any] = []
        self._found = found
        self._graph = mediapipe.CalculatorGraph(graph_config=_GRAPH + nodes)
        if is_mesh:
            self._graph = mediapipe.CalculatorGraph(graph_config=_WARP.sub(_CONVERT, self._graph.text_config))
            self._graph.observe_output_stream(_PRESENCE.findall(self._graph.text_config)[0], self._note_presence)
        self._graph.observe_output_stream("found", lambda _, packet: found.append(packet))
        self._graph.start_run()
        self.run(np.zeros((CROP_PX, CROP_PX, 3), np.uint8))  # the networks load, and log, on their first frame

    def _note_presence(self, _: str, packet: Any) -> None:
        self.presence = self._mediapipe.packet_getter.get_float(packet)

    def run(self, bgr: Image) -> Any:
        self._count += 1
        frame = self._mediapipe.packet_creator.create_image_frame(
            cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), image_format=self._mediapipe.ImageFormat.SRGB
        )
        self._graph.add_packet_to_input_stream("image", frame.at(self._count))
        if self._whole is not None:
            self._graph.add_packet_to_input_stream("whole", self._whole.at(self._count))
        self._graph.wait_until_idle()
        return self._unpack(self._found.pop()) if self._found else None


def _region_of(location: Any, width: int, height: int, quarters: int) -> Region:
    box, (right_eye, left_eye) = location.relative_bounding_box, location.relative_keypoints[:2]
    across, down = (height, width) if quarters % 2 else (width, height)

    def in_frame(x: float, y: float) -> complex:
        return complex((x - 0.5) * across, (y - 0.5) * down) * 1j**quarters + complex(width, height) / 2

    centre = in_frame(box.xmin + box.width / 2, box.ymin + box.height / 2)
    roll_rad = cmath.phase(in_frame(left_eye.x, left_eye.y) - in_frame(right_eye.x, right_eye.y))
    return Region(centre.real, centre.imag, MARGIN * max(box.width * across, box.height * down), roll_rad)
