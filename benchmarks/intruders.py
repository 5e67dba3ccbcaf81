"""IntruderDetector on real overhead video and on pasted fists, beside MediaPipe Hands and OpenCV's MOG2.

Covered: a fifth of the hand's box is masked, and at most half the frame. Flagged: over 0.5% of the frame is masked.
"""

import csv
import os
import time
from itertools import groupby, pairwise
from pathlib import Path

import cv2
import numpy as np

from gazearm.hardware.table import hand_finder
from gazearm.hardware.table.intruders import IntruderDetector
from gazearm.quiet import quiet_stderr

CLIP_FPS = 20


def labelled(folder):
    with (folder / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [row | {"box": row["x0"] and [int(row[key]) for key in ("x0", "y0", "x1", "y1")]} for row in rows]


def read_clip(data):
    rows = labelled(data / "hands/overhead")
    video = cv2.VideoCapture(str(data / "hands/overhead" / rows[0]["file"]))
    return [video.read()[1] for _ in range(int(rows[-1]["frame"]) + 1)], rows


def covered(mask, box):
    x0, y0, x1, y1 = box
    return mask[y0:y1, x0:x1].mean() >= 0.2 and mask.mean() <= 0.5


def score_clip(make, frames, rows, first=1, step=1):
    """The frames whose hand was missed, the no-hand frames that were flagged, and how many there were of each."""
    detect = make(frames[first])
    missed, flagged, hands, empty = [], [], 0, 0
    for number, group in groupby(rows, key=lambda row: int(row["frame"])):
        if number < first or (number - first) % step:
            continue
        mask = cv2.resize(detect(frames[number], number / CLIP_FPS).astype(np.uint8), (640, 480))
        for row in group:
            if row["tag"] == "none":
                empty += 1
                flagged += [number] * bool(mask.mean() > 0.005)
            elif row["tag"] != "ignore":
                hands += 1
                missed += [number] * (not covered(mask, row["box"]))
    return missed, hands, flagged, empty


def pasted_fists(data, table, how, seed=0):
    """Each fist cut from its green cloth and laid on the table, `blurred` anywhere or `half` out of the frame."""
    rng = np.random.default_rng(seed)
    height, width = table.shape[:2]
    for row in labelled(data / "hands/fists"):
        if row["tag"] != "fist":
            continue
        x0, y0, x1, y1 = row["box"]
        fist = cv2.imread(str(data / "hands/fists" / row["file"]))[y0:y1, x0:x1]
        scale = rng.uniform(0.18, 0.3) * height / fist.shape[0]
        fist = cv2.resize(fist, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).astype(np.float32)
        alpha = (fist[..., 2:] > 0.9 * fist[..., 1:2]).astype(np.float32)
        tall, wide = fist.shape[:2]
        x, y = width - wide // 2 if how == "half" else rng.integers(width - wide), rng.integers(height - tall)
        layer = np.zeros((height, width + wide, 4), np.float32)
        layer[y : y + tall, x : x + wide] = np.dstack([fist * alpha, alpha])
        layer = (cv2.blur(layer, (21, 21)) if how == "blurred" else layer)[:, :width]
        yield (table * (1 - layer[..., 3:]) + layer[..., :3]).astype(np.uint8), (x, y, min(x + wide, width), y + tall)


def tables(clip_table):
    plain = {"white": (225, 228, 230), "black": (30, 30, 32), "pine": (120, 165, 205), "skin-coloured": (130, 145, 185)}
    return {"chessboard": clip_table} | {name: np.full_like(clip_table, colour) for name, colour in plain.items()}


def ours(empty):
    return IntruderDetector(empty).detect


def boxes_mask(frame, hands):
    mask = np.zeros(frame.shape[:2], np.uint8)
    for hand in hands:
        cv2.rectangle(mask, cv2.boundingRect((hand * frame.shape[1::-1]).astype(np.int32)), 1, -1)
    return mask


def mediapipe_on_stills(empty):
    return lambda frame, t: boxes_mask(frame, hand_finder.find_hands(frame))


def mediapipe_on_video(empty):
    """With tracking from frame to frame, which finds more than it does in stills."""
    from mediapipe.python.solutions.hands import Hands

    with quiet_stderr():
        tracker = Hands()
        tracker.process(empty)

    def detect(frame, t):
        hands = tracker.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).multi_hand_landmarks or []
        return boxes_mask(frame, [np.array([(point.x, point.y) for point in hand.landmark]) for hand in hands])

    return detect


def mog2(empty):
    model = cv2.createBackgroundSubtractorMOG2()
    model.apply(empty)
    return lambda frame, t: cv2.morphologyEx(model.apply(frame, learningRate=0.002), cv2.MORPH_OPEN, None) == 255


def altered(frames):
    """The same clip as other cameras and rooms might give it."""
    rng = np.random.default_rng(0)
    noise = [rng.normal(0, 5, frames[0].shape).astype(np.int16) for _ in range(7)]
    brighter = (255 * (np.arange(256) / 255) ** 0.6).astype(np.uint8)
    changes = {
        "1280x720": lambda frame, _: cv2.resize(frame, (1280, 720)),
        "brighter": lambda frame, _: brighter[frame],
        "dim, noisy": lambda frame, n: cv2.add(frame // 2, noise[n % 7], dtype=cv2.CV_8U),
        "bluish": lambda frame, _: cv2.multiply(frame, (1.5, 1.05, 0.85, 0)),
        "exposure hunting": lambda frame, n: cv2.convertScaleAbs(frame, alpha=1 + 0.25 * np.sin(n / 9)),
        "shaking 1 px": lambda frame, _: np.roll(frame, rng.integers(-1, 2, 2), (0, 1)),
    }
    for name, change in changes.items():
        yield name, [change(frame, number) for number, frame in enumerate(frames)]


def clip_figures(make, frames, rows):
    missed, hands, flagged, empty = score_clip(make, frames, rows)
    twice = sum(second == first + 1 for first, second in pairwise(missed))
    return f"{1 - len(missed) / hands:.1%} / {twice} / {len(flagged) / empty:.1%}"


def live_cost_ms(frames):
    with IntruderDetector(frames[1], threaded=True) as detector:
        costs = []
        for number, frame in enumerate(frames):
            start = time.thread_time()
            detector.detect(frame, number / CLIP_FPS)
            costs.append(1000 * (time.thread_time() - start))
    return np.mean(costs)


def peer_cost_ms(make, frames):
    detect, start = make(frames[1]), time.process_time()
    for frame in frames[30:90]:
        detect(frame, 0)
    return 1000 * (time.process_time() - start) / 60


def main():
    cv2.setNumThreads(1)
    hand_finder.load()
    data = Path(os.environ["GAZEARM_DATA"])
    frames, rows = read_clip(data)
    methods = (ours, mediapipe_on_video, mog2)
    print("| Figure | gazearm | MediaPipe alone | MOG2 | Target |\n|---|---|---|---|---|")
    figures = " | ".join(clip_figures(make, frames, rows) for make in methods)
    print(f"| Clip: hands covered / missed twice running / no-hand frames flagged | {figures} | 99% / 0 / 10% |")
    for name, other in altered(frames):
        print(f"| The clip, {name} | {clip_figures(ours, other, rows)} | | | |")
    for how in ("blurred", "half"):
        shares = []
        for make in (ours, mediapipe_on_stills, mog2):
            found = [
                covered(make(table)(frame, 0.0), box)
                for seed, table in enumerate(tables(frames[1]).values())
                for frame, box in list(pasted_fists(data, table, how, seed))[seed % 2 :: 2]
            ]
            shares.append(f"{np.mean(found):.1%}")
        print(f"| Fists covered, {how}, on five tables | {' | '.join(shares)} | 95% |")
    cost_ms, peers_ms = live_cost_ms(frames), [peer_cost_ms(make, frames) for make in methods[1:]]
    peers = " | ".join(f"{peer_ms:.1f} ({peer_ms / cost_ms:.1f}x)" for peer_ms in peers_ms)
    print(f"| CPU ms a frame on the camera's thread | {cost_ms:.1f} | {peers} | 6 |")


if __name__ == "__main__":
    main()
