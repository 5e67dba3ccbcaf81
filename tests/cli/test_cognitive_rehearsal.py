import re
import sqlite3
from contextlib import closing
from statistics import mean

from typer.testing import CliRunner

from gazearm import examples
from gazearm.cli.main import app


def test_rehearsed_novices_are_faster_the_second_time_and_experts_are_not(tmp_path):
    protocol = tmp_path / "small.toml"
    protocol.write_text(re.sub(r"size = \d+", "size = 3", examples.find("reach-study", "protocols").read_text()))
    people = ["--person", "impaired=novice", "--person", "able-bodied=expert"]
    result = CliRunner().invoke(app, ["study", "rehearse", str(protocol), "--out", str(tmp_path), *people])
    assert result.exit_code == 0, result.output
    query = "SELECT time_s FROM trials JOIN participants USING (participant) WHERE group_name = ?"
    query += " ORDER BY participant, position"
    with closing(sqlite3.connect(tmp_path / "log.sqlite")) as log:
        novices, experts = ([row[0] for row in log.execute(query, [group])] for group in ("impaired", "able-bodied"))
    assert len(novices) == len(experts) == 6
    assert all(first > second + 5 for first, second in zip(novices[::2], novices[1::2], strict=True))
    assert abs(mean(experts[::2]) - mean(experts[1::2])) < 2
