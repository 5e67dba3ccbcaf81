"""The driver beside pydobot, both on the simulated firmware over a pseudo-terminal at 115200 baud."""

import contextlib
import random
import struct
import threading
import time
from statistics import median, quantiles

import pydobot

from gazearm.hardware import Dobot
from gazearm.hardware.clock import RealClock
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.errors import Stopped
from gazearm.sim.clock import VirtualClock
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort, PtyPort

TICK_S = 1 / 30
POSE_WIRE_MS = 44 * p.BYTE_S * 1000
FASTEST_MOVE_S = 150 / 100 + 100 / 400
START = (230, -75, 0)
now = time.perf_counter


def timed(action, *args):
    began = now()
    action(*args)
    return now() - began


def pose_ms(arm, count, pause_s=0.0):
    times = []
    for _ in range(count):
        time.sleep(pause_s)
        times.append(1000 * timed(arm.pose))
    return median(times)


def stop_delays_ms(firmware, move, stop, id, count, longest_pause_s):
    """From the call until the firmware has the whole frame, while another thread waits for a move."""
    arrivals, delays, chance = [], [], random.Random(0)
    firmware.on_request = lambda frame: frame.id == id and arrivals.append(now())
    for number in range(count):
        mover = threading.Thread(target=move, args=(number,))
        mover.start()
        time.sleep(chance.uniform(0.5, 1) * longest_pause_s)
        arrivals.clear()
        called_at = now()
        stop()
        mover.join()
        delays.append(1000 * (arrivals[0] - called_at))
    firmware.on_request = None
    return delays


def hold(arm, speed_mm_s=100):
    """Hold a direction for 150 mm, as the controller does: one poll and one stretch a tick."""
    clock = arm.clock
    while True:
        began, state = clock.now(), arm.state()
        x, y, z = state.queue_end
        if y >= 75 and not state.moving:
            return
        length_mm = speed_mm_s**2 / 800 + 2 * speed_mm_s * TICK_S - state.ahead_mm
        if length_mm > 0.3:
            arm.extend(x, min(75, y + length_mm), z, speed_mm_s)
        clock.sleep(began + TICK_S - clock.now())


def tick_cpu_us():
    clock = VirtualClock()
    arm = Dobot(MemoryPort(Firmware(clock, START)), clock)
    costs = []
    for _ in range(20):
        arm.move_to(*START)
        began_cpu, began = time.process_time(), clock.now()
        hold(arm)
        costs.append(1e6 * (time.process_time() - began_cpu) / ((clock.now() - began) / TICK_S))
    return min(costs)


def ours():
    firmware = Firmware(RealClock(), START)
    with PtyPort(firmware) as port, Dobot(port.name) as arm:

        def move(number):
            with contextlib.suppress(Stopped):
                arm.move_to(230, 75 if firmware.tip[1] < 0 else -75, 0)

        poses = pose_ms(arm, 500), pose_ms(arm, 100, TICK_S)
        held_s = timed(hold, arm)
        waited_s = timed(arm.move_to, *START)
        return *poses, held_s, waited_s, stop_delays_ms(firmware, move, arm.stop, p.FORCE_STOP, 200, 0.2)


def theirs():
    firmware = Firmware(RealClock(), START)
    with PtyPort(firmware) as port:
        arm = pydobot.Dobot(port.name)
        arm._set_ptp_coordinate_params(100, 400)

        def steps():  # the longest that keep it within 25 mm of rest
            for y in range(-50, 76, 25):
                arm.move_to(230, y, 0, 0, wait=True)

        def move(number):
            with contextlib.suppress(AttributeError, struct.error):  # a move with a wrong checksum gets no reply
                arm.move_to(230, 25 if number % 2 else -25, 0, 0, wait=True)

        pose, held_s = pose_ms(arm, 10), timed(steps)
        # It has no force-stop. The nearest is a private call that stops the queue after the running move.
        delays = []
        for _ in range(5):
            for number in range(2):
                stop = arm._set_queued_cmd_stop_exec
                delays += stop_delays_ms(firmware, lambda _, n=number: move(n), stop, p.STOP_QUEUE, 1, 0.6)
                arm._set_queued_cmd_start_exec()
        arm.close()
        return pose, held_s, delays


def main():
    pose, spaced_pose, held_s, waited_s, stops = ours()
    peer_pose, peer_held_s, peer_stops = theirs()
    pose_target, move_target = f"≤ {1.3 * POSE_WIRE_MS:.2f} (1.3x wire)", f"≤ {1.2 * FASTEST_MOVE_S:.2f} (1.2x limits)"
    rows = [
        ("Pose read, back to back, median ms", pose, peer_pose, pose_target),
        ("Pose read, once a tick, median ms", spaced_pose, peer_pose, pose_target),
        ("Stop on the wire, median ms", median(stops), median(peer_stops), ""),
        ("Stop on the wire, 99th percentile ms", quantiles(stops, n=100)[-1], None, "≤ 5"),
        ("150 mm held move, s", held_s, peer_held_s, move_target),
        ("150 mm `move_to`, s", waited_s, peer_held_s, move_target),
        ("CPU for a tick on virtual time, with firmware, µs", tick_cpu_us(), None, "≤ 150"),
    ]
    print("| Figure | gazearm | pydobot | Ratio | Target |\n|---|--:|--:|--:|---|")
    for name, figure, peer, target in rows:
        comparison = f"{peer:.2f} | {peer / figure:.1f}x" if peer else " | "
        print(f"| {name} | {figure:.2f} | {comparison} | {target} |")


if __name__ == "__main__":
    main()
