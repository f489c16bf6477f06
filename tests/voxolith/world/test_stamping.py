"""Both blits, the palette and stampers, against the orientation table applied cell by cell."""

import copy

import numpy as np
import pytest

from voxolith.model import Entity, EntityModel, Role, RoleMaterial
from voxolith.world import Box, BrickWorld, Palette, Stamper, blit_model, blit_model_to_bricks

ROLES = [Role(f"r{i}", (i / 9, 0, 1)) for i in range(5)]
AREA = Box((-40, -30, -40), (40, 30, 40))


def make(size, anchor="base", seed=0, roles=ROLES):
    cells = np.random.default_rng(seed).integers(0, len(roles) + 1, size)
    cells[:1], cells[:, -1:], cells[:, :, -2:] = 0, 0, 0
    return EntityModel.from_array(cells, roles, anchor)


def turned(x, z, far_x, far_z, o):
    u, v = far_x - x, far_z - z
    return [(x, z), (v, x), (u, v), (z, u), (u, z), (v, u), (x, v), (z, x)][o]


def reference(dense, model, origin, base, o):
    (sx, _, sz), (ax, ay, az), cells = model.size, model.anchor, model.to_array()
    x, y, z = np.nonzero(cells)
    values = cells[x, y, z].astype(int) + base - 1
    (x, z), (ax, az) = turned(x, z, sx - 1, sz - 1, o), turned(ax, az, sx, sz, o)
    at = np.stack([x, y, z], 1) + origin - np.floor([ax, ay, az]).astype(int)
    inside = ((at >= 0) & (at < dense.shape)).all(1)
    at = at[inside]
    dense[tuple(at.T)] = values[inside]
    return Box(at.min(0), at.max(0) + 1) if len(at) else None


@pytest.mark.parametrize("o", range(8))
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("size", "anchor"), [((21, 10, 34), "base"), ((18, 9, 7), "centre"), ((3, 4, 5), (0.5, 1, -2))]
)
def test_blits_equal_the_reference(size, anchor, sparse, o):
    plain = make(size, anchor)
    model = plain.to_sparse() if sparse else plain
    dense = np.random.default_rng(1).integers(0, 3, AREA.size, np.uint16)
    dense[:, 32:] = 0
    voxels, origin = BrickWorld(), np.array((-3, -2, -9))
    voxels.write(AREA.lo, dense)
    box = reference(dense, plain, origin - AREA.lo, 300, o)
    written = blit_model_to_bricks(voxels, model, origin, 300, o)
    assert written == Box(np.add(box.lo, AREA.lo), np.add(box.hi, AREA.lo))
    assert np.array_equal(voxels.read(AREA), dense)
    for origin in ((30, 8, 28), (1, -1, 58), (500, 0, 0)):
        got, want = np.ones((2, 60, 20, 59), np.uint16)
        assert blit_model(got, model, origin, 300, o) == reference(want, plain, origin, 300, o)
        assert np.array_equal(got, want)


def test_values_that_do_not_fit_raise_and_write_nothing():
    model, dense, voxels = make((6, 6, 6)), np.zeros((9, 9, 9), np.uint8), BrickWorld()
    for base in (0, 252):
        with pytest.raises(ValueError):
            blit_model(dense, model, (4, 0, 4), base)
    with pytest.raises(ValueError, match="65,536"):
        blit_model_to_bricks(voxels, model, (0, 0, 0), 65532)
    for origin, orientation in (((0, 0, 0), 8), ((2**31, 0, 0), 0)):
        with pytest.raises(ValueError):
            voxels.stamp(model, origin, orientation)
    assert not dense.any() and voxels.bounds() is None and len(voxels.palette) == 0
    blit_model(dense, model, (4, 0, 4), 251)
    assert dense.max() == 255


@pytest.mark.parametrize("size", [(0, 0, 0), (3, 3, 3)])
def test_an_empty_model_writes_nothing(size):
    plain, voxels = EntityModel.from_array(np.zeros(size, int), []), BrickWorld()
    for model in (plain, plain.to_sparse()):
        assert voxels.stamp(model, (0, 0, 0), 3) is None
        assert blit_model(np.zeros((4, 4, 4), int), model, (1, 1, 1), 1) is None
        Stamper(voxels).place(model, (0, 0, 0))
    assert voxels.chunk_keys() == []


@pytest.mark.parametrize("sparse", [False, True])
def test_undo_removes_a_stamp(sparse):
    voxels, model = BrickWorld(), make((40, 9, 20))
    voxels.fill(Box((-9, -3, -9), (9, 2, 9)), voxels.palette.add("#123456"))
    before = voxels.read(AREA)
    with voxels.record() as edit:
        voxels.stamp(Entity("a", "b", model.to_sparse() if sparse else model), (0, 0, 0), 5)
    assert voxels.read(AREA).max() == 6
    edit.undo()
    assert np.array_equal(voxels.read(AREA), before)


def test_equal_role_lists_share_a_run_even_after_recolouring():
    palette = Palette()
    assert palette.add("#ff0000") == palette.add((1, 0, 0)) == 1
    assert palette.allocate_for(make((3, 3, 3))) == (2, 5)
    assert palette.allocate_for(make((3, 3, 3), roles=ROLES[::-1])).base == 7
    palette.set_color(2, "#00ff00")
    palette.set_color(1, "#0000ff")
    assert palette.allocate_for(make((4, 4, 4))).base == 2
    assert palette[2] == Role("r0", (0, 1, 0)) == palette.roles[1]
    assert palette[palette.add("#ff0000")].color == (1, 0, 0)
    for value in (0, -1, 13):
        with pytest.raises(IndexError):
            palette[value]


def test_a_full_palette_raises_and_stays_as_it_was():
    palette = Palette()
    for i in range(65533):
        palette.add(Role(str(i), (0.0, 0.0, 0.0)))
    with pytest.raises(ValueError, match="full"):
        palette.allocate_for(make((3, 3, 3)))
    assert [palette.add("#000001"), palette.add("#000002")] == [65534, 65535]
    with pytest.raises(ValueError, match="full"):
        palette.add("#000003")


def test_only_a_change_of_medium_in_use_asks_for_a_remesh():
    voxels = BrickWorld()
    palette = voxels.palette
    voxels.set(0, 0, 0, palette.add("#ffffff"))
    water = Role("water", "#0000ff", material=RoleMaterial(opacity=0.5, liquid=True, density=3))
    glass = Role("glass", "#ffffff", material=RoleMaterial(opacity=0.5, hardness=7))
    palette.add(water), palette.add(glass)
    revision = palette.revision
    palette.set_color(1, "#000000")
    assert palette.revision > revision and palette.media_revision == 0
    assert palette.media[:5].tolist() == [0, 0, 2, 1, 0]
    assert palette.solid[:5].tolist() == [False, True, False, True, True]
    assert (palette[2].material.density, palette.hardness[3]) == (3, 7)
    palette.set_role(1, glass)
    assert palette.media_revision == 1
    voxels.write((0, 0, 0), [[[4]]])
    palette.add(Role("ice", "#ffffff", material=glass.material))
    assert palette.media_revision == 2


def test_stampers_overlap_leave_in_any_order_and_keep_edits_beneath():
    rng, voxels = np.random.default_rng(5), BrickWorld()
    beneath = np.zeros(AREA.size, np.uint16)
    models = [make((9, 7, 12), seed=i) for i in range(3)]
    stampers, placed = [Stamper(voxels) for _ in models], {}
    edits = voxels.watch(edits_only=True)
    for _ in range(120):
        i, cell = rng.integers(3), rng.integers(-6, 6, 3)
        action = rng.integers(5)
        if action < 2:
            placed.pop(i, None)
            placed[i] = cell, rng.integers(8)
            stampers[i].place(models[i].to_sparse() if i else models[i], *placed[i])
        elif action == 2:
            placed.pop(i, None)
            stampers[i].clear()
        else:
            value, side = int(rng.integers(4)), 1 if action == 3 else 5
            if side == 1:
                voxels.set(*cell, value)
            else:
                voxels.fill(Box(cell, cell + side), value)
            beneath[tuple(map(slice, cell - AREA.lo, cell - AREA.lo + side))] = value
        assert not edits.take() or action > 2
        seen = beneath.copy()
        for i, (origin, o) in placed.items():
            reference(seen, models[i], origin - AREA.lo, 1, o)
        assert np.array_equal(voxels.read(AREA), seen)
    assert np.array_equal(
        voxels.export_chunk((0, 0, 0)).to_array()[:, :30], beneath[40:72, 30:, 40:72]
    )


def test_a_chunk_may_stream_in_under_a_stamper():
    voxels, other = BrickWorld(), BrickWorld()
    other.fill(Box((0, 0, 0), (32, 32, 32)), 9)
    with Stamper(voxels) as stamper:
        stamper.place(EntityModel.from_array([[[1]]], ROLES), (4, 4, 4))
        assert voxels.export_chunk((0, 0, 0)) is None
        voxels.import_chunk((0, 0, 0), other.export_chunk((0, 0, 0)))
        assert (voxels.get(4, 4, 4), voxels.get(5, 4, 4)) == (1, 9)
    assert voxels.get(4, 4, 4) == 9


def test_a_truncated_palette_keeps_nothing_of_the_values_that_it_lost():
    palette = BrickWorld().palette
    water = Role("water", "#36c", material=RoleMaterial(opacity=0.5, liquid=True))
    palette.add("#123456")
    palette.set_color(palette.add(water), "#fff")
    palette.truncate(1)
    assert palette.solid[2] and not palette.media[2]
    assert copy.deepcopy(palette).roles == palette.roles
    assert palette.add("#654321") == 2 and palette.add(water) == 3
