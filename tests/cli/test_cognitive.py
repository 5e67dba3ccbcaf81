import pytest
import typer
from matplotlib.image import imread
from typer.testing import CliRunner

from gazearm import examples
from gazearm.cli.cognitive import cognitive
from gazearm.errors import InputError
from gazearm.planning import Stuck

app = typer.Typer()
app.command()(cognitive)


def run(*arguments, typed=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False).output


def columns(output):
    return [tuple(cell.strip() for cell in line.split(" | ")) for line in output.splitlines() if " | " in line]


@pytest.fixture
def obscure(tmp_path):
    path = tmp_path / "obscure.toml"
    path.write_text(examples.find("mail", "models").read_text().replace("Give Recipients", "[b]$x^$"))
    return path


def test_mail_is_traced_in_two_columns():
    first, second = run("mail", "--runs", 2).split("Run 2")
    assert ("> Send Mail (error: no recipient)", "> Send Mail") in columns(first)
    assert first.count("learns:") == 2
    assert columns(second) == [
        ("Device space", "User space"),
        ("Welcome Screen", "Ready to write mail"),
        ("> Write Mail", "> Write Mail"),
        ("Notepad without recipient", "Letter without recipient"),
        ("> Give Recipients", "> Give Recipients"),
        ("Specify recipient", "Specify recipient"),
        ("> Confirm Recipient", "> Confirm Recipient"),
        ("Notepad with recipient", "Letter with recipient"),
        ("> Send Mail", "> Confirm Sending"),
        ("Confirmation Message", "Confirmation Message"),
    ]


@pytest.mark.parametrize("mode", ["steer", "step", "POINT"])
def test_pick_and_place_gets_faster_in_every_mode(mode):
    output = run("pick-and-place", "--runs", 3, "--mode", mode)
    first, second, third = (float(line.split()[-1]) for line in output.splitlines()[-3:])
    assert first > second > third
    assert "error:" not in output.partition("Run 2")[2]
    assert "there is a state 'asked to confirm the pick'" in output
    assert ("use the arrows" in output) == (mode != "POINT")


@pytest.mark.parametrize("typed", ["3\n", "nonsense\n [B]$x^$ \n"])
def test_the_terminal_is_asked_once(obscure, typed):
    output = run(obscure, "--ask", typed=typed)
    assert output.count("is stuck in 'Notepad without recipient'") == 1
    assert "> [b]$x^$ (instructed)" in output
    assert "Run 2" in output


@pytest.mark.parametrize(("options", "typed"), [([], "3\n"), (["--ask"], ""), (["--ask"], "\n")])
def test_without_an_answer_the_run_ends(obscure, options, typed):
    with pytest.raises(Stuck, match="from 'Notepad without recipient': the person wants 'Specify recipient'"):
        run(obscure, *options, typed=typed)


def test_check_draws_both_spaces_without_running(obscure, tmp_path):
    output = run(obscure, "--check", "--plot", tmp_path / "spaces.png")
    assert ("> Save Draft -> Welcome Screen", "> Send Mail -> Specify recipient") in columns(output)
    assert "valid" in output
    assert "Run 1" not in output
    assert imread(tmp_path / "spaces.png").std() > 0.05


def test_the_learning_curve_is_drawn(tmp_path):
    run("mail", "--runs", 5, "--plot", tmp_path / "curve.png")
    assert imread(tmp_path / "curve.png").std() > 0.05


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["post"], "mail, pick-and-place"), (["mail", "--plot", "a.txt"], "png"), (["mail", "--mode", "point"], "not of")],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments)
