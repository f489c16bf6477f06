"""Random edits with every tool. Give a new tool an `@operation`."""

import inspect
import os
import random
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from tecs import Disabled, Transform3D
from tests.levels import AREA, loaded, same, seen
from voxolith import Box
from voxolith.editor.session import SCULPT_MODES, Brush, Session, Symmetry
from voxolith.scene.editing import hex_color

OPERATIONS = []
SCENE = """\
# Some ground
[terrain]
size = [30, 26]
depth = 6
scatter = false

[[stamp]]
source = "a.vox"
origin = [0, 2, 0]
"""


def operation(function):
    """Add a `function(session, rng, folder)`. It may raise ValueError if it does not suit."""
    OPERATIONS.append(function)
    return function


def any_cell(rng):
    return [rng.randint(-7, 7), rng.randint(-1, 6), rng.randint(-7, 7)]


def any_box(rng):
    lo = np.subtract(any_cell(rng), 4)
    return Box(lo, lo + [rng.randint(1, 12) for _ in range(3)])


def any_value(s, rng):
    if rng.random() < 0.3:
        return s.add_color(f"#{rng.randrange(2**24):06x}")
    return rng.randint(1, len(s.app.voxels.palette))


def any_brush(rng):
    return Brush(rng.choice(["box", "sphere"]), rng.randint(1, 6))


def any_item(s, rng):
    if not s.ids:
        raise ValueError("There are no items")
    return rng.choice(s.ids)


@operation
def add_stamp(s, rng, folder):
    s.add_stamp(folder / rng.choice(["a.vox", "b.vox"]), any_cell(rng), rng.randrange(8))


@operation
def change_item(s, rng, folder):
    id = any_item(s, rng)
    rng.choice([
        lambda: s.move([id], np.subtract(any_cell(rng), (0, 2, 0))),
        lambda: s.set(id, orientation=rng.randrange(8)),
        lambda: s.set(id, hidden=rng.random() < 0.3),
        lambda: s.duplicate(id, offset=any_cell(rng)),
        lambda: s.delete(id),
        lambda: s.to_instance(id),
        lambda: s.to_stamp(id),
        lambda: s.discard_edits(id),
    ])()  # fmt: skip


def some_items(s, rng):
    return [any_item(s, rng) for _ in range(rng.randint(1, 3))]


def any_of_kind(s, rng, *kinds):
    if not (ids := [id for id in s.ids if s.item(id).kind in kinds]):
        raise ValueError("There is none of that kind")
    return rng.choice(ids)


@operation
def add_item(s, rng, folder):
    at, yaw = np.add(any_cell(rng), rng.choice([0, 0.3])), rng.choice([0, 90, 37])
    rng.choice([
        lambda: s.add_instance(folder / rng.choice(["a.vox", "mill.vox"]), at, yaw_degrees=yaw),
        lambda: s.add_light(at, rng.choice(["point", "spot"]), color="orange"),
        lambda: s.add_group(at, yaw_degrees=yaw),
        lambda: s.add_marker(at, tag="post", yaw_degrees=yaw),
        lambda: s.add_sensor(at, rng.randint(1, 5), shape=rng.choice(["box", "sphere"])),
        lambda: s.add_player_start(at, yaw_degrees=yaw),
    ])()  # fmt: skip


@operation
def regroup(s, rng, folder):
    s.group(*some_items(s, rng))
    rng.choice([
        lambda: s.ungroup(*some_items(s, rng)),
        lambda: s.set_parent(some_items(s, rng), rng.choice([None, *s.ids])),
        lambda: s.rename(any_of_kind(s, rng, "group"), rng.choice(["", "yard", '"家"'])),
    ])()  # fmt: skip


@operation
def change_several(s, rng, folder):
    ids = some_items(s, rng)
    rng.choice([
        lambda: s.move(ids, np.subtract(any_cell(rng), (0, 2, 0)) // 2),
        lambda: s.turn(ids, rng.choice([90, -90, 180, 20])),
        lambda: s.mirror(ids, rng.choice("xz")),
        lambda: s.set_all(ids, hidden=rng.random() < 0.3),
        lambda: s.set_transform(ids[0], rotation=[rng.gauss(0, 1) for _ in range(4)]),
        lambda: s.set_transform(ids[0], scale=rng.choice([(-1, 1, 1), (2, 0.5, 1)])),
    ])()  # fmt: skip


@operation
def paste_items(s, rng, folder):
    rng.choice([s.copy, s.cut])(*some_items(s, rng)[:2])
    s.paste(rng.choice([None, any_cell(rng)]))


@operation
def change_components(s, rng, folder):
    id = any_of_kind(s, rng, "instance", "light", "group", "marker", "sensor")
    s.add_component(id, name := rng.choice(["levels.Loot", "RigidBody"]))
    s.set_field(id, name, "mass" if name == "RigidBody" else "coins", rng.randrange(99))
    if rng.random() < 0.3:
        s.remove_component(id, name)


@operation
def choose_part(s, rng, folder):
    id = any_of_kind(s, rng, "stamp", "instance")
    s.set(id, source=folder / "mill.vox", frame=rng.randrange(2))
    s.set(id, part=rng.choice([None, *s.parts(id)]))


@operation
def dress_model(s, rng, folder):
    id = s.add_instance(folder / "knight.glb", any_cell(rng))
    s.show_mesh(id, rng.choice(s.mesh_names(id)), False)
    s.fit_height(id, rng.uniform(1, 4))
    s.set(id, source=folder / rng.choice(["hero.glb", "knight.glb"]))
    s.preview_clip(id, "run" if s.clips(id) else None, time=0.25)
    rng.choice([s.keep_preview, s.end_preview])(id)


@operation
def change_settings(s, rng, folder):
    rng.choice([
        lambda: s.set_lighting(time_of_day=rng.uniform(0, 24), sky_color="sky blue"),
        lambda: s.switch_lighting(rng.choice(["stars", "moon", "clouds"]), rng.random() < 0.7),
        lambda: s.recolor(hex_color(s.app.voxels.palette[1].color), "teal"),
        s.store_camera,
        s.remove_terrain,
    ])()  # fmt: skip


@operation
def fill_box(s, rng, folder):
    s.fill_box(any_box(rng), any_value(s, rng))


@operation
def play(s, rng, folder):
    s.play(any_cell(rng))
    s.app.voxels.fill(any_box(rng), 0)
    s.respawn()
    s.stop()


@operation
def use_brush(s, rng, folder):
    command = rng.choice([s.add_voxels, s.paint_voxels])
    command(any_cell(rng), any_value(s, rng), any_brush(rng))


@operation
def erase(s, rng, folder):
    s.erase_voxels(any_cell(rng), any_brush(rng))


@operation
def draw_line(s, rng, folder):
    value = rng.choice([0, any_value(s, rng)])
    s.draw_line(any_cell(rng), any_cell(rng), value, any_brush(rng), paint=rng.random() < 0.3)


@operation
def flood_fill(s, rng, folder):
    box = any_box(rng)
    s.flood_fill(np.add(box.lo, box.hi) // 2, any_value(s, rng), box)


@operation
def sculpt(s, rng, folder):
    mode = rng.choice(SCULPT_MODES)
    s.sculpt(mode, any_cell(rng), rng.randint(1, 15), rng.uniform(1, 4), rounding=rng.random())


@operation
def set_terrain(s, rng, folder):
    s.set_terrain(seed=rng.randrange(9), size=(30, 26), sea_level=rng.randint(-2, 2), scatter=False)


@operation
def set_symmetry(s, rng, folder):
    s.symmetry = Symmetry(rng.choice([None, None, 1]), rng.choice([None, None, -0.5]))


@operation
def change_color(s, rng, folder):
    value = any_value(s, rng)
    s.set_material(value, emission=rng.choice([None, 2]), opacity=rng.choice([None, 0.5]))
    s.set_color(value, f"#{rng.randrange(2**24):06x}")


@operation
def place_block(s, rng, folder):
    s.place_block(any_cell(rng), rng.choice(rng.choice(list(s.app.blocks)).values))


@operation
def fill_chest(s, rng, folder):
    s.place_block(cell := any_cell(rng), "chest")
    s.set_block_field(cell, "levels.Loot", "coins", rng.randrange(99))
    s.set_block_state(cell, facing=rng.choice(["+x", "-z"]))


@operation
def carry_region(s, rng, folder):
    if s.region is None or rng.random() < 0.6:
        s.select_region(any_box(rng))
    for _ in range(2):
        rng.choice([
            lambda: s.move_region([rng.randint(-3, 3) for _ in range(3)]),
            lambda: s.turn_region(rng.randint(-1, 2)),
            lambda: s.mirror_region(rng.choice("xz")),
        ])()  # fmt: skip


@operation
def paste_region(s, rng, folder):
    s.select_region(any_box(rng))
    rng.choice([s.copy_region, s.cut_region])()
    s.paste_region(any_cell(rng), rng.randrange(8), air=rng.random() < 0.3)


@operation
def change_region(s, rng, folder):
    s.select_region(any_box(rng))
    rng.choice([
        s.erase_region,
        lambda: s.fill_region(any_value(s, rng)),
        lambda: s.replace_in_region(s.pick_voxel(any_cell(rng)), any_value(s, rng)),
        lambda: s.save_region(folder / f"{rng.randrange(2**32)}.vox", place=True),
    ])()  # fmt: skip


@operation
def drag(s, rng, folder):
    s.begin("Drag")
    for _ in range(3):
        random_edit(s, rng, folder)
    rng.choice([s.end, s.end, s.cancel])()


def random_edit(s, rng, folder):
    with suppress(ValueError):
        rng.choice(OPERATIONS)(s, rng, folder)


def shown(s, id):
    """Return where an item's entity is and whether it is seen, which its parents decide."""
    world, entity = s.app.world, s.item(id).entity
    return entity and (world.get(entity, Transform3D), world.has(entity, Disabled))


def contents(s):
    """Return the cells, the chests' contents and the items, as a reopened scene has them too."""
    chests = np.argwhere(s.app.blocks["chest"].mask(s.app.voxels.read(AREA))) + AREA.lo
    items = [
        repr((s.item(id).kind, sorted(s.item(id).values.items()), s.has_edits(id), shown(s, id)))
        for id in s.ids
    ]
    loot = [s.block_components(cell) for cell in chests[:: max(len(chests) // 40, 1)]]
    return seen(s.app.voxels).tobytes(), loot, sorted(items), s.terrain, s.has_camera


def exact(s):
    return s.app.voxels.read(AREA).tobytes(), s.app.voxels.palette.roles, s.ids, contents(s)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SESSION_SEEDS", 3))))
def test_undo_redo_save_and_reopen(game, folder, seed):
    s, rng = game, random.Random(seed)
    (folder / "level.toml").write_text(SCENE)
    s.open(folder / "level.toml")
    start = exact(s)
    for each in rng.sample(OPERATIONS * 3, 3 * len(OPERATIONS)):
        with suppress(ValueError):
            each(s, rng, folder)
        if rng.random() < 0.1:
            s.undo()
    s.add_light((0, 9, 0))
    end, steps = exact(s), 0
    while s.undo():
        steps += 1
    assert steps > 2 * len(OPERATIONS) and exact(s) == start and not s.dirty
    assert s.save().read_text() == SCENE
    while s.redo():
        pass
    assert exact(s) == end
    expected, path = contents(s), s.save(folder / "other" / "copy.toml" if seed % 2 else None)
    files = {file: file.read_bytes() for file in path.parent.glob(f"{path.stem}.*")}
    s.messages.clear()
    s.open(path)
    assert contents(s) == expected and not s.messages and same(loaded(path), seen(s.app.voxels))
    s.save()
    assert {file: file.read_bytes() for file in path.parent.glob(f"{path.stem}.*")} == files


# Commands that change nothing in a scene, or that have tests of their own.
NO_TOOLS = """
asset autosave bounds block_components centers children choices clips close component_names
components descendants discard_recovery entities export fields frame_count is_previewed item item_at
item_of load_game morph_names new on_grid parent pick_ground pick_item play_clip recover reload
report restore_camera revert root_of run select set_quality shared_values step topmost transform
update
"""


def test_every_tool_has_an_operation():
    commands = {name for name, it in vars(Session).items() if inspect.isfunction(it)}
    used = re.findall(r"\bs\.(\w+)", Path(__file__).read_text("utf-8"))
    assert commands - {*used, "__init__", "__contains__"} <= set(NO_TOOLS.split())
