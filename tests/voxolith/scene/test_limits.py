"""What passes the schema loads, and what cannot load is refused before anything has changed."""

import itertools

import pytest

import tecs
import voxolith as vx
from tecs import AssetError
from tests.scenes import Sign, write_assets
from voxolith.scene._schema import TABLES, checked
from voxolith.scene._text import new_block
from voxolith.scene.editing import component_names, component_type
from voxolith.streaming import MAX_RADIUS

GROUND = {"size": [1, 1], "depth": 1, "relief": 0, "scatter": False}
NEEDED = {
    "stamp": {"source": "a.vox"},
    "instance": {"source": "a.vox"},
    "camera": {"position": [1, 2, 3]},
    "fog": {"end": 1e12},
    "terrain": {"scatter": False},
}
SKY = "fog", "stars", "moon", "clouds"
SIZES = [1e-320, 1e-9, 1e-6, 1e-3, 1, 7, 8, 24, 32, 90, 100, 179, 512, 1024, 2000, 2048, 4096]
SIZES += [2**16, 1e6, 2**29, 2**30, 1e12, 2**63 - 1, float("inf")]
NUMBERS = sorted([0, *SIZES, *(-size for size in SIZES)])


def passes(table, values):
    try:
        checked("lighting", {table: values}) if table in SKY else checked(table, values)
    except ValueError:
        return False
    return True


def extremes(table):
    """Yield tables that have one key at its least or its greatest."""
    needed = NEEDED.get(table, {})
    for key, length in itertools.product(TABLES[table], (0, 2, 3)):
        tables = ({**needed, key: [n] * length if length else n} for n in NUMBERS)
        passing = [values for values in tables if passes(table, values)]
        yield from passing[:1] + passing[-1:]


def text_of(table, values):
    ground = new_block("terrain", GROUND, listed=False)
    if table == "terrain":  # a wide one only takes long
        return new_block(
            table, values if "radius" in values else values | {"size": [1, 1]}, listed=False
        )
    if table in SKY:
        return ground + new_block("lighting", {table: values}, listed=False)
    if table == "material":
        return ground + new_block("materials", {"#6a9f4b": values}, listed=False)
    return ground + new_block(table, values, listed=table not in ("camera", "lighting"))


@pytest.fixture
def load(tmp_path):
    write_assets(tmp_path)
    with vx.App(headless=True) as app:

        def load(text):
            """Return whether the scene loaded. If not, the app is as it was."""
            (tmp_path / "level.toml").write_text(text)
            voxels, count = app.voxels, app.world.new_query().count()
            try:
                scene = vx.load_scene(app, tmp_path / "level.toml")
            except AssetError:
                assert app.voxels is voxels and app.world.new_query().count() == count
                return False
            app.voxels = vx.BrickWorld()
            app.world.batch_despawn(scene.entities)
            return True

        yield load


@pytest.mark.parametrize("table", sorted(TABLES.keys() - {"world", "edits"}))
def test_each_key_at_its_limits(load, table):
    loaded = [load(text_of(table, values)) for values in extremes(table)]
    assert sum(loaded) > len(loaded) / 2


def test_a_cameras_keys_must_differ_once_they_are_rounded(load):
    assert not load(text_of("camera", {"position": [1, 2, 3], "near": 1, "far": 1 + 1e-12}))
    assert not load(text_of("camera", {"position": [1e-200, 0, 0]}))


def test_the_radius_is_held_to_what_can_be_streamed(load):
    assert load(f"[terrain]\nscatter = false\nradius = {MAX_RADIUS}")
    assert not load(f"[terrain]\nradius = {MAX_RADIUS + 1}")


def test_parents_cannot_carry_an_item_out_of_the_world(load):
    def chain(keys, last):
        groups = (f'[[group]]\nname = "{n}"\nparent = "{n - 1}"\n{keys}\n' for n in range(1, 5))
        return text_of("group", {"name": "0"}) + "".join(groups) + f'{last}\nparent = "4"'

    assert load(chain("position = [1e8, 0, 0]", stamp := '[[stamp]]\nsource = "a.vox"'))
    assert not load(chain("position = [1e9, 0, 0]", stamp))
    assert not load(chain("scale = 1e12", "[[light]]"))
    assert not load(chain("scale = 1e-9", "[[sensor]]"))


@tecs.component(name="limits.Signpost", requires=[Sign])
class Signpost:
    pass


@pytest.mark.parametrize("far", [0, 1e12])
def test_each_of_the_engines_components(load, far):
    ours = ("tecs.", "voxolith.")
    names = [name for name in component_names() if component_type(name).__module__.startswith(ours)]
    tables = ({"position": [0, far, 0], "components": {name: {}}} for name in names)
    assert sum(load(text_of("marker", table)) for table in tables) > 10


def test_a_component_that_needs_another(load):
    assert not load(text_of("marker", {"components": {"limits.Signpost": {}}}))
    both = {"limits.Signpost": {}, "Sign": {"words": "Inn"}}
    assert load(text_of("marker", {"components": both}))
