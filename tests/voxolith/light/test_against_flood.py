"""Whatever was done to a world, its light equals a flood from nothing."""

import copy
import pickle

import numpy as np
import pytest

import voxolith as vx
from tests.lighting import Kit, assert_flooded, assert_same_light, grown
from voxolith import Box, BrickWorld, Role, RoleMaterial


class Vandal:
    """Makes random edits of every kind within a box."""

    def __init__(self, voxels, kit, box, seed):
        self.voxels, self.kit, self.box = voxels, kit, box
        self.random = np.random.default_rng(seed)
        self.edits = []
        roles = voxels.palette[kit.stone], voxels.palette[kit.glowing]
        cells = self.random.choice(3, (4, 3, 5), p=(0.4, 0.55, 0.05)).astype(np.uint8)
        self.model = vx.EntityModel.from_array(cells, roles=roles, anchor=(0, 0, 0))
        base = voxels.palette.allocate_for(self.model).base
        kit.note(base, 63), kit.note(base + 1, 63, light=(15, 6, 0))
        self.stamper = vx.Stamper(voxels)

    def cell(self, inset=0):
        lo, hi = np.add(self.box.lo, inset), np.subtract(self.box.hi, inset)
        return tuple(self.random.integers(lo, hi).tolist())

    def value(self, count=None):
        common = [0] * 9 + [self.kit.stone] * 7
        return self.random.choice(self.kit.values + common, count)

    def some_box(self, longest):
        lo = self.cell()
        return Box(lo, lo + self.random.integers(1, longest, 3)).intersection(self.box)

    def act(self):
        voxels, random = self.voxels, self.random
        match random.choice(11, p=np.array([46, 9, 12, 1, 4, 4, 5, 6, 7, 5, 1]) / 100):
            case 0:
                voxels.set(*self.cell(), self.value())
            case 1:
                cells = np.array(self.cell(3)) + random.integers(-3, 4, (12, 3))
                voxels.set_many(cells, self.value(12))
            case 2:
                voxels.fill(self.some_box(9), self.value())
            case 3:
                voxels.fill(self.some_box(40), random.choice([0, self.kit.stone]))
            case 4:
                voxels.fill_sphere(self.cell(5), 4, 0)
            case 5:
                box = self.some_box(5)
                voxels.write(box.lo, self.value(box.size))
            case 6:
                voxels.stamp(self.model, self.cell(6), int(random.integers(8)))
            case 7:
                with voxels.record() as edit:
                    voxels.fill(self.some_box(7), self.value())
                    voxels.set(*self.cell(), self.kit.torch)
                self.edits.append(edit)
            case 8 if self.edits:
                edit = self.edits[random.integers(len(self.edits))]
                edit.undo() if random.random() < 0.7 else edit.redo()
            case 9:
                self.stamper.place(self.model, self.cell(6))
            case 10:
                key = tuple(c // 32 for c in self.cell())
                record = voxels.export_chunk(key)
                voxels.drop_chunk(key)
                voxels.light_at(*self.cell())
                voxels.import_chunk(key, record)


def caves(voxels, kit, box):
    x, y, z = np.indices(box.size)
    rock = (y < box.size[1] - 6 + 3 * np.sin(x / 5)) & (
        np.sin(x / 4) + np.sin(y / 3) + np.sin(z / 5) < 0.5
    )
    voxels.write(box.lo, np.where(rock, kit.stone, 0))


@pytest.mark.parametrize(
    ("seed", "corner"),
    [(1, (-21, -13, -9)), (2, (2**31 - 50, -(2**31) + 1, 2**31 - 70)), (3, (15, 2**31 - 35, -60))],
)
def test_after_a_thousand_edits_of_every_kind(seed, corner):
    voxels = BrickWorld()
    kit, box = Kit(voxels), Box(corner, np.add(corner, (38, 29, 27)))
    voxels.enable_light()
    caves(voxels, kit, box)
    vandal = Vandal(voxels, kit, box, seed)
    for step in range(1000):
        vandal.act()
        if step % 100 == 99:
            assert_flooded(voxels, kit, box)
        elif step % 200 < 150 and vandal.random.random() < 0.5:  # the rest pile up unread
            voxels.read_light(grown(box, 1))


def test_a_watcher_reports_every_brick_that_changes():
    voxels = BrickWorld()
    kit, box = Kit(voxels), Box((-24, -16, -8), (16, 16, 24))
    voxels.enable_light()
    caves(voxels, kit, box)
    vandal, watcher, wide = Vandal(voxels, kit, box, 4), voxels.light.watch(), grown(box, 24)
    shown = voxels.light.read_packed(wide)
    for _ in range(150):
        vandal.act()
        for key, mask in zip(*(part.tolist() for part in watcher.take()), strict=True):
            for n in (n for n in range(64) if mask >> n & 1):
                lo = 32 * np.array(key) + 8 * np.array([n & 3, n >> 2 & 3, n >> 4])
                if tuple(lo) in wide:
                    part = tuple(slice(c, c + 8) for c in lo - wide.lo)
                    shown[part] = voxels.light.read_packed(Box(lo, lo + 8))
        assert np.array_equal(shown, voxels.light.read_packed(wide))
    assert len(watcher.take()[0]) == 0


def test_more_writes_than_the_log_keeps():
    voxels = BrickWorld()
    kit, box = Kit(voxels), Box((-20, -20, -20), (20, 10, 10))
    voxels.enable_light()
    vandal = Vandal(voxels, kit, box, 5)
    for count, times in ((20_000, 1), (6000, 4), (700, 1), (1, 600)):
        voxels.read_light(grown(box, 1))
        for _ in range(times):
            voxels.set_many(vandal.random.integers(box.lo, box.hi, (count, 3)), vandal.value(count))
        assert_flooded(voxels, kit, box)


def test_palette_changes_relight_the_cells_that_hold_those_values():
    voxels = BrickWorld()
    kit, box = Kit(voxels), Box((-20, 0, -12), (20, 24, 12))
    voxels.enable_light()
    caves(voxels, kit, box)
    vandal, palette = Vandal(voxels, kit, box, 6), voxels.palette
    future = len(palette) + 1
    for value in (kit.glowing, kit.clear, future) * 3:
        voxels.set(*vandal.cell(), value)
    assert_flooded(voxels, kit, box)
    palette.set_color(kit.glowing, (0, 0.2, 1))
    kit.note(kit.glowing, 63, light=(0, 3, 15))
    assert_flooded(voxels, kit, box)
    assert voxels.blocks.add("late", shape="cross", light=11) == future
    kit.note(future, 0, light=(11, 11, 11))
    assert_flooded(voxels, kit, box)
    palette.set_role(kit.stone, Role("ice", "#fff", "", RoleMaterial(opacity=0.3)))
    kit.note(kit.stone, 0)
    assert_flooded(voxels, kit, box)
    # The write looks idle by the new palette, and the palette's change finds no such cell.
    cell = np.argwhere(voxels.read(box) == kit.glowing)[:1] + box.lo
    palette.set_role(kit.glowing, palette[kit.clear])
    kit.note(kit.glowing, 0)
    voxels.set_many(cell, kit.clear)
    assert_flooded(voxels, kit, box)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_has_light_of_its_own(duplicate):
    voxels = BrickWorld()
    kit, box = Kit(voxels), Box((0, 0, 0), (20, 20, 20))
    assert duplicate(voxels).light is None
    voxels.enable_light()
    caves(voxels, kit, box)
    before, twin = voxels.read_light(box), duplicate(voxels)
    twin.set(5, 5, 5, kit.torch)
    assert_flooded(twin, kit, box)
    assert_same_light(voxels.read_light(box), before, box)
