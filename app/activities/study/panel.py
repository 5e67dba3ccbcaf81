"""A study's state as plain data for its panel."""

from typing import Any, Literal

from gazearm.control.scene import Scene
from gazearm.study.design.plan import Plan
from gazearm.study.design.protocol import Protocol
from gazearm.study.design.roster import Booking
from gazearm.study.run.course import Course, Step
from gazearm.study.run.referee import Referee

Stage = Literal["held", "holding", "changing", "away", "moving", "placing", "ready", "running"]


def people(courses: list[Course], roster: dict[str, Booking]) -> list[dict[str, str]]:
    """Whoever was under way comes first, then those still to come, then those who have finished."""
    enrolled = {course.participant.casefold() for course in courses}
    begun = [_person(course) for course in reversed(courses) if course.step]
    waiting = [
        {"name": booking.pseudonym, "group": booking.group, "state": "not begun"}
        for key, booking in roster.items()
        if key not in enrolled
    ]
    return begun + waiting + [_person(course) for course in courses if not course.step]


def _person(course: Course) -> dict[str, str]:
    state = f"{len(course.results)} of {len(course.plans)} trials" if course.step else "finished"
    return {"name": course.participant, "group": course.group, "state": state}


def course_view(protocol: Protocol, course: Course, step: Step | None, booking: Booking | None) -> dict[str, Any]:
    known = booking.answers if booking else {}
    return {
        "participant": course.participant,
        "group": course.group,
        "kind": step.kind if step else "finished",
        "step": step and step.key,
        "last": course.last_settled,
        "points": protocol.calibration_points,
        "visit": step and step.plan and step.plan.visit,
        "questions": [
            field.model_dump() | {"answer": known.get(field.name, "")}
            for field in protocol.questions(step.ask if step else "")
        ],
        "forms": [
            {"key": each.key, "name": _form_name(each), "ask": each.ask}
            for each in course.steps
            if each.kind == "fields" and each.key in course.done
        ],
        "fields": [field.model_dump() for field in protocol.fields],
        "answers": course.answers,
        "trials": [
            {
                "position": plan.position,
                "name": name(plan),
                "practice": plan.phase == "practice",
                "tried": plan.position in course.attempts,
                "result": course.results.get(plan.position),
                "can_take_back": course.can_take_back(plan.position),
            }
            for plan in course.plans
        ],
    }


def _form_name(step: Step) -> str:
    if step.plan is None:
        return f"At the {step.ask}"
    return f"After {step.plan.occasion(step.ask)}"


def name(plan: Plan) -> str:
    visit = f", visit {plan.visit}" if plan.visit > 1 else ""
    return f"{plan.condition}, {'practice' if plan.phase == 'practice' else 'trial'} {plan.number}{visit}"


def marks(scene: Scene) -> list[tuple[float, float, str]]:
    return [(item.x, item.y, item.name or f"object {index + 1}") for index, item in enumerate(scene.objects)]


def trial_view(plan: Plan, scene: Scene) -> dict[str, Any]:
    objects = marks(scene)
    target = "" if plan.target_object is None else objects[plan.target_object][2]
    task = (
        f"Move the {target} to the ring that appears once it is picked up"
        if plan.destination
        else f"Reach the {target}"
    )
    if plan.routine:
        task = f"Ask them to choose '{plan.routine}'"
    if plan.width_mm:
        task, objects = "Stop the tip in the ringed square, and look at the table. The next one follows by itself", []
    obstacles = [(item.x, item.y, f"obstacle of radius {item.radius_mm:g} mm") for item in scene.obstacles]
    return {
        "obstacles": obstacles,
        "position": plan.position,
        "name": name(plan),
        "task": task,
        "objects": objects,
        "limit_s": plan.limit_s,
    }


def clock(referee: Referee) -> dict[str, Any]:
    return {"time_s": referee.measures.time_s, "paused_s": referee.measures.paused_s, "timed": referee.timed}
