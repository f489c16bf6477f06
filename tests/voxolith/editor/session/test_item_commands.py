"""Commands on single items, and their steps."""

import random

import numpy as np
import pytest

from tecs import AssetError, Transform3D
from tests.sample_level import AREA, exact, looks
from tests.scenes import colors
from voxolith import (
    Box,
    BrickWorld,
    entity_from_vox,
)
from voxolith.editor.session import Brush, Session
from voxolith.scene.editing import SceneFile, component_type

pytestmark = pytest.mark.voxolith(size=(96, 64), quality="low")


@pytest.fixture
def s(level):
    return level


@pytest.mark.parametrize("seed", range(3))
def test_stamps_give_back_what_they_covered_in_any_order(s, folder, seed):
    rng, assets = random.Random(seed), [folder / "a.vox", folder / "b.vox"]
    s.delete(*s.ids)
    s.fill_box(Box((-9, 1, 0), (9, 2, 1)), s.add_color("#ff0000"))
    ground = colors(s.app.voxels, AREA)
    for _ in range(7):
        s.add_stamp(rng.choice(assets), [rng.randint(-3, 3) for _ in range(3)], rng.randrange(8))
    while s.ids:
        s.move([rng.choice(s.ids)], (1, 0, -1))
        s.delete(rng.choice(s.ids))
        stamps = BrickWorld()
        for entry in SceneFile.read(s.save()).entries.values():
            stamps.stamp(entity_from_vox(entry["source"]), entry["origin"], entry["orientation"])
        above = colors(stamps, AREA)
        assert np.array_equal(colors(s.app.voxels, AREA), np.where(above < 0, ground, above))


@pytest.mark.parametrize("orientation", range(8))
def test_switching_kind_does_not_move(s, folder, orientation):
    s.new()
    id = s.add_stamp(folder / "a.vox", (3, -2, 1), orientation)
    s.restore_camera()
    depth, values = s.app.capture().depth, s.item(id).values
    assert s.pick_item(s.app.pick(48, 32)) == id
    s.to_instance(id)
    assert s.app.voxels.bounds() is None and s.pick_item(s.app.pick(48, 32)) == id
    assert np.isclose(s.app.capture().depth, depth, atol=1e-2).mean() > 0.998
    s.to_stamp(id)
    assert s.item(id).values == values


def test_any_rotation_comes_back(s):
    hero, half = s.ids[-1], 0.5**0.5
    for turn in [*np.random.default_rng(1).normal(size=(20, 4)), (half, 0, 0, half), (1, 1, -1, 1)]:
        s.set_transform(hero, rotation=turn)
        assert np.allclose(
            s.transform(hero).matrix(), Transform3D((5, 3, 1.5), turn).matrix(), 0, 1e-4
        )


def test_brushes(s):
    s.new()
    red, blue = s.add_color("#ff0000"), s.add_color("#0000ff")
    s.add_voxels((0, 0, 0), red, Brush("sphere", 3))
    s.add_voxels((1, 0, 0), blue, Brush("box", 2))
    s.paint_voxels((-2, 0, 0), blue, Brush("box", 3))
    s.erase_voxels((0, 0, 0))
    assert np.bincount(s.app.voxels.read(AREA).ravel())[1:].tolist() == [7 - 1 - 1, 8 - 1 + 1]
    assert [s.pick_voxel((x, 0, 0)) for x in range(-2, 3)] == [0, blue, 0, red, blue]
    s.set_color(red, "#00ff00")
    assert s.app.voxels.palette[s.add_color("#ff0000")].color == (1, 0, 0)
    assert s.app.voxels.palette[red].color == (0, 1, 0)


def test_a_drag_is_one_step_and_leaves_the_list_alone(s):
    hero, listed, entity = s.ids[-1], s.list_revision, s.item(s.ids[-1]).entity
    s.begin("Drag")
    for x in range(5):
        s.set_transform(hero, position=(x, 0, 0))
    s.end()
    assert (s.undo_label, s.list_revision, s.item(hero).entity) == ("Drag", listed, entity)
    assert s.undo() and not s.undo() and not s.dirty
    s.set_quality("medium")
    assert not s.dirty and s.undo() and s.app.quality == "low"


def test_a_refused_command_changes_nothing(s, folder):
    before, (first, _, hero) = exact(s), s.ids
    for command in (
        lambda: s.rename(first, "hero"),
        lambda: s.add_stamp(folder / "gone.vox", (0, 0, 0)),
        lambda: s.set(hero, clip="Fly"),
        lambda: s.set_field(hero, "Health", "points", "many"),
        lambda: s.to_stamp(hero),
        lambda: s.move(s.ids, (2**31, 0, 0)),
        lambda: s.set_lighting(exposure=2, quality="ultra"),
        lambda: s.paint_voxels((0, 0, 0), 9999),
        lambda: s.open(folder / "gone.toml"),
    ):
        with pytest.raises((ValueError, AssetError)):
            command()
        assert exact(s) == before and s.undo_label is None and not s.dirty


def test_any_listed_component_can_be_added_and_saved(s, folder):
    id = s.add_instance(folder / "a.vox")
    ours = ("tecs.", "voxolith.", "tests.scenes")
    for name in (n for n in s.component_names() if component_type(n).__module__.startswith(ours)):
        s.add_component(id, name)
        for field in (field for field in s.fields(id, name) if field.editable):
            s.set_field(id, name, field.name, field.value)
        s.app.world.update(1 / 60)
        s.open(s.save())
        id = s.ids[-1]
        assert name in s.components(id) and not s.messages
        s.remove_component(id, name)


def test_a_session_starts_on_the_app_as_it_stands(voxolith_app, folder):
    voxels = voxolith_app.voxels
    voxels.fill(Box((-5, 0, -5), (5, 2, 5)), voxels.palette.add("#445566"))
    before, s = looks(voxolith_app), Session(voxolith_app, state=folder)
    s.delete(s.add_stamp(folder / "a.vox", (0, 0, 0)))
    assert voxolith_app.voxels is voxels and looks(voxolith_app) == before
    voxels.set(9, 9, 9, value := voxels.palette.add("#ff0000"))
    assert s.undo() and s.undo() and voxels.palette[value].color == (1, 0, 0)


def test_a_new_source_keeps_the_clip_if_it_can(s, folder):
    hero = s.ids[-1]
    s.set(hero, clip="Run", morphs={"Blink": 1})
    (folder / "twin.glb").write_bytes((folder / "hero.glb").read_bytes())
    s.set(hero, source=folder / "twin.glb")
    assert [s.item(hero).values[key] for key in ("clip", "morphs")] == ["Run", {"Blink": 1}]
    s.set(hero, source=folder / "a.vox")
    assert [s.item(hero).values[key] for key in ("clip", "morphs")] == [None, {}]
