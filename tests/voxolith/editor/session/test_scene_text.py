"""What a save does to the text that a person wrote."""

import tomllib

import pytest

from tecs import AssetError
from tests.sample_level import SCENE

pytestmark = pytest.mark.voxolith(size=(96, 64), quality="low")


@pytest.fixture
def s(level):
    return level


def test_saving_keeps_comments_order_and_spelling(s, folder):
    first, second, hero = s.ids
    s.move([first], (1, 0, 0))
    s.set_field(hero, "Health", "points", 4)
    s.set(hero, clip="Run")
    s.delete(second)
    cut = SCENE[SCENE.index("# The second") : SCENE.index("[camera]")]
    expected = SCENE.replace("[0, 2, 0]", "[1, 2, 0]").replace("= 9", "= 4").replace(cut, "")
    text = s.save().read_text()
    assert tomllib.loads(text)["instance"][0]["clip"] == "Run"
    assert text.replace('clip = "Run"\n', "").split() == expected.split()
    moved = s.save(folder / "art" / "moved").read_text()
    assert '"../hero.glb"' in moved and "# on the grass" in moved and "1.50" in moved


def test_inline_tables_and_line_ends_survive(s, folder):
    path = folder / "inline.toml"
    path.write_bytes(b'# top\r\nstamp = [{source = "a.vox"}]\r\nlighting.bloom = 0\r\n')
    s.open(path)
    s.move(s.ids, (1, 2, 3))
    data = s.save().read_bytes()
    assert data.startswith(b"# top\r\n") and data.count(b"\n") == data.count(b"\r\n")
    stamp = {"source": "a.vox", "origin": [1, 2, 3]}
    assert tomllib.loads(data.decode()) == {"stamp": [stamp], "lighting": {"bloom": 0}}


@pytest.mark.parametrize("typed", [r'"art\tree.vox"', r"'art\tree.vox'", '"./art/TREE.VOX"'])
def test_moving_an_item_keeps_the_spelling_of_its_source(s, typed):
    text = f'[[stamp]]\nsource = "art/tree.vox"\n[[stamp]]\nsource = {typed}\norigin = [0, 0, 1]\n'
    s.path.write_text(text)
    s.open(s.path)
    s.move(s.ids[1], (0, 0, 1))
    assert s.save().read_text() == text.replace("1]", "2]")


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ('lighting.time_of_day = "18:00"', "write 18 "),
        ("lighting.time_of_day = 06:15:00", "write 6.25 "),
        ("[environment]", "lighting.environment"),
        ("[fog]", "lighting.fog"),
    ],
)
def test_likely_mistakes_in_lighting_name_the_fix(s, text, fix):
    s.path.write_text(text)
    with pytest.raises(AssetError, match=fix):
        s.open(s.path)
