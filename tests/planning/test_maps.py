import pytest

from gazearm.errors import InputError
from gazearm.planning import load_map


def load(tmp_path, text):
    (tmp_path / "map.txt").write_bytes(text.encode())
    return load_map(tmp_path / "map.txt")


@pytest.mark.parametrize(
    "text",
    [
        "S.#\n..G",
        "\ufeffs.#\r\n\r\n..g  \r\n\r\n",
        "Gazearm Map 1\n  S . #\n  . . G\n",
        "gazearm map 1;;\nS;.;#\n;;\n.;.;G\n",
        '"S",".","#"\n".",".","G"\n',
        "S\t.\t@\r.\t.\tG",
    ],
)
def test_typed_maps_as_people_save_them(tmp_path, text):
    grid = load(tmp_path, text)
    assert (grid.blocked.tolist(), grid.start, grid.goal) == ([[0, 0, 1], [0, 0, 0]], (0, 0), (1, 2))


def test_moving_ai_letters_are_terrain(tmp_path):
    grid = load(tmp_path, "type octile\nHeight 2\nwidth 4\nmap\n.GS.\n@OTW\n")
    assert (grid.blocked.tolist(), grid.start, grid.goal) == ([[0] * 4, [1] * 4], None, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("My table\nS.G", "line 1 .*'M' is not a cell"),
        ("S..\n\n.G", "line 3 has 2 cells, but line 1 has 3"),
        ("S.G\n..G", "line 2: there is a second G"),
        ("#####\n#S G#\n#####", "line 2: a blank is not a cell"),
        ("S,,#\n,#,G", "line 1: a blank is not a cell"),
        ("S,,#,.\n.,,.,G", "line 1: a blank is not a cell"),
        ("gazearm map 2\nS.G", "format 2"),
        ("type octile\nheight 3\nwidth 2\nmap\n..\n..", "height as 3, but the map's is 2"),
        ("." * 5000, "limit is 4096"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)
