"""Bodies, blasts and settling in a world with blocks."""

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import Tint
from tecs.support import quaternion
from tests.physics import Sandbox, every_shape, flood_fill, piece_cells, world_cells
from voxolith import Collider, Liquid, RigidBody, VoxelInstance, blast
from voxolith.physics._model_boxes import joined_boxes


@pytest.fixture
def app():
    return Sandbox()


def drop(app, position, side=0.5, **body):
    return app.world.spawn(Collider.box((side,) * 3), RigidBody(**body), Transform3D(position))


def body_of(app, values, position, rotation=(0, 0, 0, 1), scale=(1, 1, 1)):
    """A body of `values[x][y][z]`, anchored at its lowest corner."""
    used, numbers = np.unique([0, *np.ravel(values)], return_inverse=True)
    roles = [app.voxels.palette[value] for value in used[1:]]
    cells = numbers[1:].reshape(np.shape(values))
    model = vx.EntityModel.from_array(cells, roles, anchor=(0, 0, 0))
    shown = VoxelInstance(vx.Entity("thing", "prop", model))
    return app.world.spawn(shown, RigidBody(), Transform3D(position, rotation, scale))


@pytest.mark.parametrize("corner", [(-1, -33, -32), (31, 31, 31)])
def test_a_body_rests_on_what_a_ray_hits_for_every_shape_and_state(corner):
    app = Sandbox(0)
    values = every_shape(app.voxels.blocks)
    cells = corner + np.arange(len(values))[:, None] * (4, 0, 0)
    app.voxels.set_many(cells, values)
    app.voxels.set_many(cells - (0, 2, 0), app.stone)  # with room for a door's other half
    for side in ((1, 0, 0), (0, 0, -1), (0, 0, 1)):  # for fences and panes to join
        app.voxels.set_many(cells + side, app.stone)
    spots = np.array([(0.5, 8.5), (13.7, 8.5), (8.5, 2.3), (7.5, 15.5)]) / 16
    spots = np.insert(spots, 1, 2.1, axis=1)
    starts = (cells[:, None] + spots).reshape(-1, 3)
    bodies = [drop(app, start, 0.04) for start in starts]
    app.play(1)
    heights = app.world.gather(bodies, Transform3D).position[:, 1] - 0.02 - corner[1]
    hits = [app.voxels.raycast(start, (0, -1, 0), 9, solid_only=True) for start in starts]
    expected = np.array([2.1 - hit.distance for hit in hits])
    assert heights == pytest.approx(expected, abs=0.03)
    assert {-1, 0.5, 0.9375, 1, 2} <= set(expected.round(6).tolist())


def test_joined_boxes_fill_the_same_space():
    rng = np.random.default_rng(0)
    filled = rng.random((7, 5, 6)) < 0.7
    cells = np.argwhere(filled)
    boxes = joined_boxes(np.hstack([cells, cells + 1]) / 2)
    covered = np.zeros(filled.shape, int)
    for x0, y0, z0, x1, y1, z1 in (boxes * 2).astype(int):
        covered[x0:x1, y0:y1, z0:z1] += 1
    assert (covered == filled).all() and len(boxes) < len(cells) / 2


def test_a_sleeper_falls_when_a_slab_changes_or_a_rail_loses_its_neighbor_chunk(app):
    on_slab, on_rail = drop(app, (5.5, 3, 0.5)), drop(app, (-0.15, 3, 0.5), 0.1)
    app.play(1 / 60)  # so that the first blocks come after the first colliders
    slab = app.voxels.blocks.add("slab", shape="slab")
    app.voxels.set(5, 0, 0, slab(half="top"))
    app.fill((-1, 0, 0), (1, 1, 1), app.voxels.blocks.add("fence", shape="fence"))
    app.play(3.5)
    assert app.physics.is_asleep(on_slab) and app.physics.is_asleep(on_rail)
    assert app.position(on_rail)[1] == pytest.approx(15 / 16 + 0.05, abs=0.03)
    app.voxels.set(5, 0, 0, slab)
    app.voxels.set(0, 0, 0, 0)
    app.play(1)
    assert app.position(on_slab)[1] == pytest.approx(0.75, abs=0.03)
    assert app.position(on_rail)[1] == pytest.approx(0.05, abs=0.03)


def test_only_a_shapes_own_boxes_bury_a_body(app):
    slab = app.voxels.blocks.add("slab", shape="slab")
    under, inside = drop(app, (0.5, 0.15, 0.5), 0.3), drop(app, (3.5, 0.15, 0.5), 0.3)
    app.play(0.2)
    app.voxels.set_many([(0, 0, 0), (3, 0, 0)], [slab(half="top"), slab])
    app.play(1)
    assert [app.position(e)[1] for e in (under, inside)] == pytest.approx([0.15, 0.65], abs=0.03)


def test_a_fast_body_does_not_pass_a_pane(app):
    app.fill((5, 0, -9), (6, 9, 9), app.voxels.blocks.add("pane", shape="pane"))
    bullets = [drop(app, (n / 7, 4, n - 3), 0.3, velocity=(200, 0, 0)) for n in range(7)]
    app.play(0.3)
    assert all(app.position(bullet)[0] < 5.5 for bullet in bullets)


def test_a_body_of_blocks_has_their_boxes_and_weight(app):
    blocks = app.voxels.blocks
    slab, reed = blocks.add("slab", shape="slab", density=3), blocks.add("reed", shape="cross")
    raft = body_of(app, [[[reed] * 2, [slab(half="top")] * 2]] * 2, (0, 1, 0))
    bunch = body_of(app, [[[reed]]], (9, 1, 0))
    app.play(2)
    assert app.position(raft) == pytest.approx((0, -1.5, 0), abs=0.04)
    assert app.physics.centre_of_mass(raft) == pytest.approx((1, 0.25, 1), abs=0.04)
    assert app.world.get(raft, RigidBody).mass == 4 * 0.5 * 3
    assert app.position(bunch)[1] == pytest.approx(0, abs=0.04)


def test_a_model_of_too_many_boxes_collides_more_coarsely(app):
    comb = [((x / 8, 0, 0), (x / 8 + 0.1, 0.25 + x / 32, 0.9)) for x in range(8)]
    body = body_of(app, np.full((18, 1, 18), app.voxels.blocks.add("comb", shape=comb)), (0, 0, 0))
    crate = drop(app, (9.45, 2, 9.45))
    app.play(0.7)
    assert app.position(crate)[1] - app.position(body)[1] == pytest.approx(0.72, abs=0.04)


def test_a_current_carries_light_bodies_and_wakes_them(app):
    water = app.voxels.blocks.add("water", liquid=Liquid(period=1e6))
    light, heavy = drop(app, (-2.5, 0.25, 0.5)), drop(app, (-2.5, 0.25, 2.5), mass=50)
    still = drop(app, (12, 0.25, 0))
    app.play(3)
    assert app.physics.is_asleep(light)
    app.fill((10, 0, -3), (16, 1, 3), water)
    for level in range(8):
        app.fill((-1 - level, 0, -3), (-level, 1, 5), water(level=level))
    app.play(1)
    assert app.world.get(light, RigidBody).velocity == pytest.approx((-2, 0, 0), abs=0.5)
    assert app.position(light)[0] < -3.5 and app.position(heavy)[0] == pytest.approx(-2.5, abs=0.05)
    assert app.physics.is_asleep(still)
    app.physics.current_speed = 0
    app.play(0.5)
    assert app.world.get(light, RigidBody).velocity == pytest.approx((0, 0, 0), abs=0.05)
    with pytest.raises(ValueError, match="current_drag"):
        app.physics.current_drag = np.nan


def hanging(app, values):
    """Put `values[x, y, z]` on a pole from (0, 6, 0), and return the world's cells up there."""
    app.fill((0, 0, 0), (1, 6, 1))
    app.voxels.write((0, 6, 0), np.asarray(values))
    return {cell: value for cell, value in world_cells(app.voxels).items() if cell[1] > 1}


def cut(app):
    app.physics.ground_level = -1
    return blast(app, (0.5, 1.5, 0.5), 0.6, push=0)


def test_a_piece_keeps_every_state_and_settles_back_as_it_was(app):
    values = [v for v in every_shape(app.voxels.blocks) if app.voxels.palette.solid[v]]
    before = hanging(app, np.resize(values, (7, 2, 7)))
    [piece] = cut(app)
    assert piece_cells(app.world, piece) == {c: app.voxels.palette[v] for c, v in before.items()}
    app.physics.settle(piece)
    assert {c: v for c, v in world_cells(app.voxels).items() if c[1] > 1} == before


@pytest.mark.parametrize("states", [255, 700])
def test_a_blast_splits_a_piece_with_too_many_states(app, states):
    sign = app.voxels.blocks.add("sign", states={"n": range(states)})
    values = np.ones((14, 7, 12), int)
    values[2:, :, 3:9] = 0  # a U, which a cut can leave in two
    values[values > 0] = np.resize(sign.values, (values > 0).sum())
    before = hanging(app, values)
    parts = [piece_cells(app.world, piece) for piece in cut(app)]
    assert len(parts) > 1 and all(len(flood_fill(part)) == 1 for part in parts)
    assert sum(map(len, parts)) == len(before)
    whole = {cell: role for part in parts for cell, role in part.items()}
    assert whole == {cell: app.voxels.palette[value] for cell, value in before.items()}


def test_colors_give_way_to_states_before_a_piece_is_split(app):
    palette, sign = app.voxels.palette, app.voxels.blocks.add("sign", states={"n": range(100)})
    colors = [palette.add((n / 300, 1, 1)) for n in range(300)]
    before = hanging(app, np.reshape([*sign.values, *colors], (10, 4, 10)))
    [piece] = cut(app)
    for cell, role in piece_cells(app.world, piece).items():
        assert role == palette[before[cell]] if before[cell] in sign else role.block is None


def test_plants_go_with_the_piece_that_holds_them_and_water_does_not(app):
    blocks = app.voxels.blocks
    water = blocks.add("water", liquid=Liquid(period=1e6))
    vine, slab = blocks.add("vine", shape="cross"), blocks.add("slab", shape="slab", floods=water)
    hanging(app, [[[slab(flooded=True)]], [[app.stone]], [[app.stone]]])
    app.fill((4, 0, 0), (5, 9, 1))
    going = [(2, 7, 0), (2, 8, 0), (2, 5, 0), (2, 4, 0)]
    app.voxels.set_many([*going, (3, 6, 0)], vine)  # the last also clings to what stays
    app.voxels.set(1, 7, 0, water)
    [piece] = cut(app)
    cells = piece_cells(app.world, piece)
    assert {cell for cell, role in cells.items() if role.name == "vine"} == set(going)
    assert cells[0, 6, 0] == app.voxels.palette[slab]
    assert app.voxels.get_many([*going, (3, 6, 0), (1, 7, 0)]).tolist() == [0] * 4 + [vine, water]


def test_crumbs_have_the_color_of_what_shows_of_the_texture(app):
    pixels = np.array([[(0, 255, 0, 255), (255, 0, 0, 0)]], np.uint8)
    app.voxels.set(0, 3, 0, app.voxels.blocks.add("leaves", texture=pixels, cutout=True))
    blast(app, (0.5, 3.5, 0.5), 0.6)
    [crumb] = app.world.new_query(Tint).entities()
    assert app.world.get(crumb, Tint).color == pytest.approx((0, 1, 0, 1))


def test_a_body_of_blocks_can_be_blasted_again(app):
    stairs = app.voxels.blocks.add("stairs", shape="stairs")
    row = np.resize(stairs.values, (9, 1, 1))
    body = body_of(app, row, (0, 5, 0))
    parts = [piece_cells(app.world, e) for e in blast(app, (4.5, 5.5, 0.5), 0.6, push=0)]
    expected = {(x, 5, 0): app.voxels.palette[row[x, 0, 0]] for x in range(9) if x != 4}
    assert parts[0] | parts[1] == expected and app.world.is_alive(body)


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize(
    ("axis", "quarters"), [*(((0, 1, 0), n) for n in range(4)), ((1, 0, 0), 2), ((0, 0, 1), 2)]
)
def test_settled_blocks_have_the_boxes_that_the_body_had(app, axis, quarters, mirror):
    blocks = app.voxels.blocks
    stairs, slab = blocks.add("stairs", shape="stairs"), blocks.add("slab", shape="slab")
    door = blocks.add("door", shape="door")
    values = [*stairs.values, *slab.values, door(open=True), door(open=True, hinge="right")]
    app.voxels.write((0, 20, 0), np.reshape(values, (-1, 1, 1)))
    boxes = np.concatenate([blocks.boxes_at(x, 20, 0) + (x, 0, 0) for x in range(len(values))])
    app.fill((-32, -1, -32), (32, 21, 32), 0)
    turn = quaternion.from_axis_angle(axis, quarters * np.pi / 2)
    body = body_of(app, np.reshape(values, (-1, 1, 1)), (0, 0, 0), turn, (mirror, 1, 1))
    expected = np.sort(boxes * (mirror, 1, 1) @ quaternion.to_matrix(turn).round().T, axis=1)
    app.physics.settle(body)
    found = np.concatenate([blocks.boxes_at(*cell) + cell for cell in world_cells(app.voxels)])
    assert sorted(found.tolist()) == sorted(expected.tolist())


def test_a_log_that_falls_over_settles_on_its_side(app):
    log = app.voxels.blocks.add("log", states={"axis": ("y", "x", "z")})
    fallen = quaternion.from_axis_angle((0, 0, 1), -np.pi / 2)
    app.physics.settle(body_of(app, [[[log]] * 3], (0, 1, 0), fallen))
    assert app.voxels.get_many([(x, 0, 0) for x in range(3)]).tolist() == [log(axis="x")] * 3


def test_a_body_at_rest_on_slabs_settles_above_them_and_crushes_plants(app):
    blocks = app.voxels.blocks
    slab, reed = blocks.add("slab", shape="slab"), blocks.add("reed", shape="cross")
    app.fill((0, 0, 0), (2, 1, 2), slab)
    app.voxels.set(0, 1, 0, reed)
    body = body_of(app, np.full((2, 2, 2), app.stone), (0, 0.6, 0))
    app.play(1)
    assert app.physics.settle(body) == vx.Box((0, 1, 0), (2, 3, 2))
    cells = app.voxels.read(vx.Box((0, 0, 0), (2, 3, 2)))
    assert (cells[:, 0] == slab).all() and app.voxels.palette.solid[cells].all()


def test_settling_matches_blocks_by_name_or_raises(app):
    other = Sandbox()
    stairs = other.voxels.blocks.add("stairs", shape="stairs")
    made = body_of(other, [[[stairs(facing="-z"), other.stone]]], (0, 0, 0))
    body = app.world.spawn(other.world.get(made, VoxelInstance), RigidBody())
    with pytest.raises(ValueError, match="stairs"):
        app.physics.settle(body)
    assert app.world.is_alive(body) and app.voxels.get(0, 0, 1) == 0
    app.voxels.palette.add("#123")
    own = app.voxels.blocks.add("stairs", shape="stairs", color="#f00")
    app.physics.settle(body)
    assert app.voxels.get(0, 0, 0) == own(facing="-z")
    assert app.voxels.palette[app.voxels.get(0, 0, 1)] == other.voxels.palette[other.stone]


def test_a_piece_and_a_climber_go_on_after_a_save(app, tmp_path):
    slab = app.voxels.blocks.add("slab", shape="slab")
    app.fill((9, 0, 0), (10, 9, 1), app.voxels.blocks.add("ladder", shape="ladder"))
    climber = app.world.spawn(
        vx.Character(walk=(0, 5, 0), climb_speed=1), Transform3D((9.5, 0, 0.5))
    )
    app.voxels.write((-1, 2, -1), np.full((3, 1, 3), slab(half="top")))
    app.fill((0, 0, 0), (1, 2, 1))
    [piece] = cut(app)
    app.voxels.set(0, 0, 0, 0)
    app.save(tmp_path / "game.vxw")
    other = Sandbox()
    other.voxels.blocks.add("ladder", shape="ladder")
    other.voxels.blocks.add("slab", shape="slab")
    other.load(tmp_path / "game.vxw")
    other.play(2)
    assert other.position(piece)[1] == pytest.approx(0.25, abs=0.04)
    assert other.position(climber)[1] == pytest.approx(2, abs=0.05)


def test_water_that_is_poured_washes_a_body_and_a_character_away(app):
    crate = drop(app, (2.5, 0.25, 0.5))
    wader = app.world.spawn(vx.Character, Transform3D((-1.5, 0, 0.5)))
    app.voxels.set(0, 0, 0, app.voxels.blocks.add("water", liquid=Liquid()))
    app.play(5)
    assert app.position(crate)[0] > 5 and app.position(wader)[0] < -6
