import re

import pytest
import typer
from matplotlib.image import imread
from typer.testing import CliRunner

from gazearm.cli.plan import plan
from gazearm.errors import GazearmError
from gazearm.planning import Unreachable

app = typer.Typer()
app.command()(plan)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.mark.parametrize("rewards", ["arm", "textbook"])
@pytest.mark.parametrize("source", ["detour", "blocks"])
def test_every_solver_gives_the_same_utility(source, rewards):
    outputs = [
        run(source, "--method", method, "--rewards", rewards) for method in ("grid", "value", "POLICY", "modified")
    ]
    utilities = [float(re.search(r"start: (\S+)", output)[1]) for output in outputs]
    assert max(utilities) - min(utilities) < 0.0011


def test_search_reports_and_prints_its_path():
    output = run("two-doors", "--method", "astar")
    assert "25 moves, length 25.000 cells" in output and "S" + " *" * 24 + " G" in output
    assert "25 moves" in run("two-doors", "--method", "bfs")
    assert "Depth-first" in run("two-doors", "--method", "dfs")


def test_slip_decides_between_the_doors():
    assert "length 25.000" in run("two-doors", "--ahead", 1)
    assert "length 25.000" not in run("two-doors")


def test_textbook_rewards_are_reported_to_end_in_an_obstacle(tmp_path):
    (tmp_path / "long.txt").write_text("#S" + "." * 90 + "G")
    assert "ends in an obstacle" in run(tmp_path / "long.txt", "--rewards", "textbook")


def test_a_scene_goal_by_name_or_place():
    assert run("blocks", "--goal", "Blue Block") == run("blocks", "--goal", "(140, 210)")
    assert "to (140, 210) mm" in run("blocks", "--goal", "blue block")


def test_a_moving_ai_map(data):
    output = run(data / "maps/Boston_0_256.map", "--start", "1,188", "--goal", "231,12", "--method", "astar")
    assert "length 378.884" in output


@pytest.mark.parametrize("arguments", [["blocks"], ["detour", "--method", "bfs"], ["detour", "--start", "3,10"]])
def test_the_picture_shows_the_route(tmp_path, arguments):
    run(*arguments, "--plot", tmp_path / "plan.png")
    picture = imread(tmp_path / "plan.png")
    below_the_legend = picture[len(picture) // 5 :]
    assert ((below_the_legend[..., 0] > 0.8) & (below_the_legend[..., 1] < 0.15)).sum() > 50


@pytest.mark.parametrize("method", ["grid", "value", "astar"])
def test_an_unreachable_goal_is_drawn_and_reported(tmp_path, method):
    (tmp_path / "$shut^$.txt").write_text("S.#.\n.#.G\n")
    with pytest.raises(Unreachable, match="unreachable from row 0, column 0"):
        run(tmp_path / "$shut^$.txt", "--method", method, "--plot", tmp_path / "plan.svg")
    assert "No path" in (tmp_path / "plan.svg").read_text()


def test_a_goal_is_unreachable_with_textbook_rewards_too(tmp_path):
    (tmp_path / "shut.txt").write_text("S.#..\n..#.G\n")
    with pytest.raises(Unreachable):
        run(tmp_path / "shut.txt", "--rewards", "textbook")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "no file or example"),
        (["empty"], "no object"),
        (["blocks", "--goal", "red blok"], "did you mean 'red block'"),
        (["blocks", "--goal", "900,0"], "outside the scene's bounds"),
        (["blocks", "--goal", "225,5"], "is blocked"),
        (["detour", "--goal", "1.5,2"], "whole numbers"),
        (["detour", "--start", "40,2"], "off the grid"),
        (["detour", "--ahead", "80"], "from 0 to 1"),
        (["detour", "--gamma", "0.9"], "never discounted"),
        (["detour", "--plot", "plan.doc"], r"\.png"),
    ],
)
def test_mistakes_are_explained(arguments, message):
    with pytest.raises(GazearmError, match=message):
        run(*arguments)
