"""Light in a streamed or loaded game: what is loaded and what was edited count, and no order."""

import copy
import math
import threading

import numpy as np
import pytest

import voxolith as vx
from tests.lighting import Kit, assert_flooded, assert_same_light, grown
from voxolith import Box, generators
from voxolith.light._kernels import flood_kernels
from voxolith.world import chunk_box, chunks_in, slices, unpack

WINDOW = Box((-10, -40, -10), (10, 42, 10))


class Land:
    """Hills with caves and floating rocks, of which `height` knows nothing."""

    def __init__(self, stone):
        self.stone = stone

    def height(self, x, z):
        return 2 + 7 * np.sin(x / 6) + 5 * np.cos(z / 5)

    def __call__(self, box):
        x, y, z = np.ogrid[tuple(map(slice, box.lo, box.hi))]
        if not -64 <= box.lo[1] < 64:
            return np.full(box.size, self.stone * (box.lo[1] < 0), np.uint16)
        rock = (y < self.height(x, z)) & (np.sin(x / 4) + np.sin(y / 5) + np.sin(z / 3) < 0.7)
        return self.stone * (rock | ((y == 35) & (x % 16 < 7) & (z % 16 > 9)))


@pytest.fixture
def app():
    with vx.App(headless=True) as app:
        yield app


def cells_for_light(voxels, box, height, stone):
    """Loaded cells, then edits that are put away, and else rock below the height."""
    x, y, z = np.ogrid[tuple(map(slice, box.lo, box.hi))]
    cells = np.broadcast_to(stone * (y < height(x, z)), box.size).copy()
    generated = voxels.generated
    for key in chunks_in(box):
        chunk = chunk_box(key)
        part = box.intersection(chunk)
        if key in generated.loaded:
            cells[slices(part, box.lo)] = voxels.read(part)
        elif key in generated.packed:
            record = unpack(generated.packed[key])
            cells[slices(part, box.lo)] = record.to_array()[slices(part, chunk.lo)] if record else 0
    return cells


def assert_window(voxels, kit, height):
    wide = grown(WINDOW, 14)
    expected = kit.flood(cells_for_light(voxels, wide, height, kit.stone))
    assert_same_light(voxels.read_light(WINDOW), expected[slices(WINDOW, wide.lo)], WINDOW)


@pytest.mark.parametrize("keep_edits", [True, False])
def test_after_edits_unloads_and_loads_in_any_order(app, keep_edits):
    voxels, random = app.voxels, np.random.default_rng(keep_edits)
    kit = Kit(voxels)
    land = Land(kit.stone)
    voxels.enable_light()
    streamer = app.stream(land, radius=1, focus=(0, 0, 0), keep_edits=keep_edits)
    residency, keys, edits = streamer.residency, list(chunks_in(grown(WINDOW, 14))), []
    for step in range(600 if keep_edits else 200):
        cell, key = random.integers(WINDOW.lo, WINDOW.hi), keys[random.integers(len(keys))]
        action = random.random()
        if action < 0.35:
            if key in residency.loaded:
                residency.unload([key])
        elif action < 0.4:
            residency.load([key])
        elif action < 0.45 and edits:
            edits.pop(random.integers(len(edits))).undo()
        elif action < 0.6:
            with voxels.record() as edit:
                voxels.fill(Box(cell, cell + random.integers(1, 12, 3)), random.choice([0, 1]))
            edits.append(edit)
        else:
            voxels.set(*cell, random.choice(kit.values))
        if step % 3 == 0:
            voxels.read_light(WINDOW)
        if step % 100 == 50:
            assert_window(voxels, kit, land.height)
    assert_window(copy.deepcopy(voxels), kit, land.height)
    streamer.close()
    assert_window(voxels, kit, land.height)


def test_an_unloaded_roof_still_shades_and_an_unloaded_lamp_still_shines(app):
    voxels = app.voxels
    kit = Kit(voxels)
    voxels.enable_light()
    streamer = app.stream(Land(kit.stone), radius=1, focus=(0, 0, 0))
    streamer.settle()
    assert voxels.light_at(0, 50, 0) == (15, 0, 0, 0)
    voxels.fill(Box((-20, 2000, -20), (21, 2001, 21)), kit.stone)
    voxels.set(100, 50, 0, kit.glowing)
    streamer.settle()
    assert not voxels.is_chunk_loaded((0, 62, 0)) and not voxels.is_chunk_loaded((3, 1, 0))
    assert voxels.light_at(0, 50, 0) == (0, 0, 0, 0)
    assert voxels.light_at(95, 50, 0) == (15, 10, 1, 0)
    voxels.palette.set_color(kit.glowing, "#00f")
    assert voxels.light_at(95, 50, 0) == (15, 0, 0, 10)
    for far in range(100):  # so that the lamp's column is let go
        voxels.light_at(0, 0, 1000 + 64 * far)
    voxels.set(100, 50, 0, 0)
    assert voxels.light_at(95, 50, 0) == (15, 0, 0, 0)


@pytest.mark.parametrize(
    ("height", "first_lit"),
    [(lambda x, z: math.floor(x / 1000) + 2, 7), (lambda x, z: 4.5, 5), (None, -99), (12, -99)],
)
def test_unloaded_space_is_rock_below_any_kind_of_height_and_else_sky(app, height, first_lit):
    def rock(box):
        return np.ones(box.size, np.uint16)

    rock.height = height
    app.voxels.enable_light()
    app.stream(rock, radius=1, focus=(0, 0, 0)).settle()
    sky = app.voxels.read_light(Box((5000, -99, 0), (5001, 20, 1)))[0, :, 0, 0]
    assert sky.tolist() == [15 * (y >= first_lit) for y in range(-99, 20)]
    assert app.voxels.light_at(0, 0, 0) == (0, 0, 0, 0)


def test_a_faulty_height_or_a_generator_that_reads_light_is_reported(app):
    land = Land(1)
    land.height = lambda x, z: None if x > 500 else app.voxels.light_at(0, 0, 0) if x < -500 else 0
    app.voxels.enable_light()
    app.stream(land, radius=1, focus=(0, 0, 0))
    with pytest.raises(ValueError, match="must return a number"):
        app.voxels.light_at(900, 0, 0)
    with pytest.raises(RuntimeError, match="must not touch"):
        app.voxels.light_at(-900, 0, 0)
    assert app.voxels.light_at(0, 0, 0) == (15, 0, 0, 0)


def test_terrain_is_lit_off_the_main_thread_in_less_memory_than_its_cells(app, monkeypatch):
    voxels, threads, real = app.voxels, set(), flood_kernels.flood

    def flood(*arguments):
        threads.add(threading.current_thread().name)
        return real(*arguments)

    monkeypatch.setattr(flood_kernels, "flood", flood)
    streamer = app.stream(generators.Terrain(voxels.palette, seed=7), radius=64, focus=(0, 0, 0))
    streamer.settle()
    voxels.enable_light()
    for x in (0, 100):
        streamer.focus = (x, 0, 0)
        streamer.settle()
        streamer.lighter.finish()
        near = chunks_in(grown(Box((x, 0, 0), (x + 1, 1, 1)), 36))
        mixed = [key for key in near if len(np.unique(voxels.read(chunk_box(key)))) > 1]
        assert len(mixed) > 9 and all(voxels.light.is_lit(grown(chunk_box(k), 1)) for k in mixed)
    assert threads == {"voxolith-light_0"}
    assert voxels.light.nbytes < voxels.nbytes
    voxels.disable_light()
    app.step()
    assert not any(it.name.startswith("voxolith-light") for it in threading.enumerate())


def test_blasts_liquids_and_falling_blocks(app):
    voxels = app.voxels
    kit, box = Kit(voxels), Box((-12, -12, -12), (12, 14, 12))
    sand = kit.note(app.blocks.add("sand", falls=True), 63)
    voxels.fill(Box(box.lo, (12, 12, 12)), kit.stone)
    voxels.fill(Box((-11, -11, -11), (11, 10, 11)), 0)
    voxels.set_many([(5, -8, 5), (-6, 8, 0), (0, -11, 0)], [kit.water, sand, kit.lamp])
    voxels.enable_light()
    for step in range(24):
        voxels.read_light(grown(box, 1))
        app.step(0.25)
        if step == 9:
            vx.blast(app, (0, 11, 0), 3)
        if step % 6 == 5:
            assert_flooded(voxels, kit, box)
    assert voxels.light_at(0, 5, 0)[0] == 15 and voxels.get(7, -11, 5) in app.blocks["water"]


@pytest.mark.parametrize("streamed", [False, True])
def test_a_load_relights_and_light_is_not_saved(app, tmp_path, streamed):
    def start(app, shift):
        for color in ("#111", "#222")[:shift]:
            app.voxels.palette.add(color)
        kit = Kit(app.voxels)
        land = Land(kit.stone)
        if streamed:
            app.stream(land, radius=1, focus=(0, 0, 0)).settle()
        return kit, land

    def check(app, kit, land):
        if streamed:
            assert_window(app.voxels, kit, land.height)
        else:
            assert_flooded(app.voxels, kit, WINDOW)
        assert app.voxels.light_at(0, -20, 0)[1:] == (2, 7, 15)

    kit, land = start(app, 0)
    app.voxels.enable_light()
    app.voxels.fill(Box((-9, 30, -9), (9, 31, 9)), kit.stone)
    app.voxels.set(0, -20, 0, kit.lamp)
    app.save(tmp_path / "game")
    app.voxels.fill(WINDOW, kit.torch)
    app.voxels.read_light(WINDOW)
    app.load(tmp_path / "game")
    check(app, kit, land)
    with vx.App(headless=True) as other:
        kit, land = start(other, 2)
        other.load(tmp_path / "game", remap=True)
        assert other.voxels.light is None
    with vx.App(headless=True) as other:
        kit, land = start(other, 2)
        other.voxels.enable_light()
        other.voxels.read_light(WINDOW)
        other.load(tmp_path / "game", remap=True)
        check(other, kit, land)


def test_light_that_is_cached_in_patches_equals_that_of_a_fresh_copy(app):
    voxels, random = app.voxels, np.random.default_rng(8)
    kit, area = Kit(voxels), Box((-60, -30, -40), (60, 50, 40))
    voxels.enable_light()
    streamer = app.stream(Land(kit.stone), radius=1, focus=(0, 0, 0))
    for step in range(400):
        cell = random.integers(area.lo, area.hi)
        voxels.read_light(Box(cell, cell + random.integers(1, 40, 3)))
        cell += random.integers(-20, 20, 3)
        voxels.fill(Box(cell, cell + random.choice([1, 1, 1, 3, 14], 3)), random.choice(kit.values))
        if step % 100 == 0:
            streamer.focus = (random.integers(-130, 130), random.integers(-90, 90), 0)
        app.step()
        if step % 80 == 79:
            assert_same_light(voxels.read_light(area), copy.deepcopy(voxels).read_light(area), area)
