"""One person's progress, as a page to print and as CSV. The same data always give the same bytes."""

import base64
import contextlib
import io
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Self

import jinja2

from gazearm.errors import InputError
from gazearm.files import explained
from gazearm.people import DRAWING_STAMP, drawings_folder
from gazearm.study.analysis.cells import as_cell, write_csv
from gazearm.study.design.questions import folded
from gazearm.study.log.observations import PROMPTING, RATINGS, Score
from gazearm.study.term import charts, ladder
from gazearm.study.term.figures import COLUMNS, figures, visit_row
from gazearm.study.term.holdings import holdings
from gazearm.study.term.rungs import MEANINGS
from gazearm.study.term.tally import total
from gazearm.study.term.visits import Visit, read_visits

PAGE_BEGINNING = '<!doctype html>\n<html lang="en" class="gazearm-progress">'
CSV_BEGINNING = '\ufeff"person","date","arm",'
MOST_DRAWINGS = 24
_MOST_FAVOURITES = 3


def progress_page(name: str) -> str:
    """Self-contained, with no script."""
    return Record.of(name).page()


def progress_csv(name: str) -> bytes:
    return Record.of(name).csv()


@dataclass(frozen=True)
class Record:
    name: str
    visits: list[Visit]
    drawings: list[tuple[date, Path]]
    troubles: list[str]  # why any log of theirs is left out

    @classmethod
    def of(cls, name: str) -> Self:
        held = holdings(name)
        held.refuse_unknown()
        visits, troubles = read_visits(held.name, held.logs)
        drawings = []
        for path in sorted(drawings_folder(held.name).glob("*.svg")):
            with contextlib.suppress(ValueError):  # somebody else put it there
                drawings.append((datetime.strptime(path.stem, DRAWING_STAMP).date(), path))
        return cls(held.name, visits, drawings, [*held.unreadable.values(), *troubles])

    def csv(self) -> bytes:
        drawn, file = Counter(day for day, _ in self.drawings), io.BytesIO()
        rows = (visit_row(visit) | {"person": self.name, "drawings": drawn[visit.day]} for visit in self.visits)
        write_csv(file, COLUMNS, ([as_cell(row.get(column)) for column in COLUMNS] for row in rows))
        return file.getvalue()

    def page(self) -> str:
        visits, whole = self.visits, total(visit.tally for visit in self.visits)
        goals: dict[str, tuple[str, list[tuple[date, Score]]]] = {}
        for visit in visits:
            for goal, score in visit.ratings.items():
                goals.setdefault(folded(goal), (goal, []))[1].append((visit.day, score))
        active = [visit for visit in visits if visit.done]
        return _template().render(
            name=self.name,
            visits=[(visit, visit_row(visit)) for visit in visits],
            active=[(visit, figures(visit.tally)) for visit in active],
            whole=whole,
            overall=figures(whole),
            favourites=whole.pictures.most_common(_MOST_FAVOURITES),
            levels=_levels(visits),
            suggestion=ladder.suggestion(visits),
            goals=list(goals.values()),
            drawings=[(day, _as_address(path)) for day, path in self.drawings[-MOST_DRAWINGS:]],
            drawn=len(self.drawings),
            unread=len(self.troubles),
        )


def _levels(visits: list[Visit]) -> dict[int, str]:
    """Each level that was used, from the lowest, with the names of its rungs."""
    rungs = sorted({rung for visit in visits for rung, _ in visit.done})
    return {rung.level: " or ".join(each.label for each in rungs if each.level is rung.level) for rung in rungs}


def _as_address(drawing: Path) -> str:
    """As a picture, an SVG file can run nothing and fetch nothing, whoever made it."""
    try:
        return f"data:image/svg+xml;base64,{base64.b64encode(drawing.read_bytes()).decode()}"
    except OSError as error:
        raise InputError(explained(error)) from error


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "day": lambda day: f"{day.day} {day:%b}",
        "dated": lambda day: f"{day.day} {day:%b %Y}",
        "counted": lambda count, word: f"{count:,} {word}{'s' * (count != 1)}",
    }
    environment.globals |= {
        "charts": charts, "ladder": ladder, "MEANINGS": MEANINGS, "PROMPTING": PROMPTING, "RATINGS": RATINGS,
    }  # fmt: skip
    return environment.get_template("page.html.jinja")
