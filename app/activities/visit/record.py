"""The therapist's own record of a visit. It goes into the log, and can be taken back while the visit lasts."""

from gazearm.activities.visit import requests as asks
from gazearm.activities.visit.visit import Visit
from gazearm.errors import InputError
from gazearm.files import validated
from gazearm.live.chores import next_tick
from gazearm.live.last_visit import remember
from gazearm.live.loop import Session
from gazearm.study.log.observations import MAX_GOAL_LENGTH, PROMPTING, RATINGS, Note, Prompting, Rating


async def record(session: Session, visit: Visit, request: asks.AboutVisit) -> None:
    logbook = session.logbook
    if visit.person is None:
        raise InputError("Type their pseudonym under Profile first, so that this is kept with their progress.")
    await next_tick()  # by when the log has a turn for them
    match request:
        case asks.AddNote(text=text):
            logbook.observe(note := validated(Note, {"text": text}, "The note"))
            visit.notes.append(note.text)
        case asks.RemoveNote(text=text) if text in visit.notes:
            logbook.take_back([Note(text=text)])
            visit.notes = [kept for kept in visit.notes if kept != text]
        case asks.SetPrompting(level=level):
            if level:
                logbook.observe(Prompting(level=level))
            else:
                logbook.take_back(Prompting(level=each) for each in PROMPTING)
            visit.prompting = level
        case asks.SetGoal(goal=goal):
            if len(goal := goal.strip()) > MAX_GOAL_LENGTH:
                raise InputError(f"A goal may have up to {MAX_GOAL_LENGTH} letters. Put the rest in a note.")
            visit.goal = goal
            session.seat.save_beside(remember, goal=goal)
        case asks.Rate(score=score):
            if not visit.goal:
                raise InputError("Type the goal first, then rate it.")
            if score:
                logbook.observe(Rating(goal=visit.goal, score=score))
            else:
                logbook.take_back(Rating(goal=visit.goal, score=each) for each in RATINGS)
            visit.scores[visit.goal] = score
