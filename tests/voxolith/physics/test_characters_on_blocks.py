"""Characters among shaped blocks, ladders and liquids."""

import numpy as np
import pytest

from tecs import Transform3D
from tecs.cameras import ThirdPersonController
from tests.physics import Sandbox, every_shape
from voxolith import Character, CharacterHooks, Liquid, Player, Role, RoleMaterial


@pytest.fixture
def app():
    return Sandbox()


def spawn(app, position=(0.5, 0, 0.5), **fields):
    return app.world.spawn(Character(**fields), Transform3D(position))


def path(app, entity, seconds, jump=False):
    """Return the feet after each step."""
    places = []
    for _ in range(round(seconds * 60)):
        app.world.get_mut(entity, Character).jump = jump
        app.world.update(1 / 60)
        places.append(app.position(entity))
    return np.array(places)


def state(app, entity):
    return app.world.get(entity, Character)


@pytest.mark.parametrize("corner", [(-1, -33, -32), (31, 31, -33), (-1_000_000, 64, 2_000_000)])
def test_it_stands_on_what_a_ray_hits_for_every_shape_and_state(corner):
    app = Sandbox(0)
    values = every_shape(app.voxels.blocks)
    cells = corner + np.arange(len(values))[:, None] * (32, 0, 0)
    app.voxels.set_many(cells, values)
    app.voxels.set_many(cells - (0, 2, 0), app.stone)  # with room for a door's other half
    for side in ((1, 0, 0), (0, 0, -1)):  # for fences and panes to join
        app.voxels.set_many(cells + side, app.stone)
    across = np.array([0.5, 2.5, 5, 8, 11, 13.5, 15.5]) / 16
    spots = np.array([(x, 2.5, z) for x in across for z in across])
    starts = (cells[:, None] + spots).reshape(-1, 3) + (0.003, 0, 0.007)
    crowd = app.world.batch_spawn(
        len(starts), Character(width=0.002, climb_speed=0), Transform3D(starts)
    )
    app.play(0.7)
    heights = app.world.gather(crowd, Transform3D).position[:, 1] - corner[1]
    hits = [app.voxels.raycast(start, (0, -1, 0), 9, solid_only=True) for start in starts]
    assert heights == pytest.approx([2.5 - hit.distance for hit in hits], abs=1e-9)
    assert app.world.gather(crowd, Character).on_ground.all()
    assert {-1, 0.5, 15 / 16, 1, 2} < set(heights.tolist())


def test_a_crowd_never_ends_a_step_inside_a_box(app):
    rng, blocks = np.random.default_rng(5), app.voxels.blocks
    values = every_shape(blocks)
    app.voxels.write((-5, 0, -5), rng.choice(values, (10, 3, 10)) * (rng.random((10, 3, 10)) < 0.3))
    app.play(0.1)  # doors find their other halves
    cells = np.argwhere(np.ones((10, 4, 10))) - (5, 0, 5)
    solid = cells[app.voxels.palette.solid[app.voxels.get_many(cells)]]
    boxes = np.concatenate([blocks.boxes_at(*cell) + cell for cell in solid.tolist()])
    starts = rng.uniform((-5, 0, -5), (5, 3, 5), (60, 3))
    crowd = app.world.batch_spawn(60, Character(height=1.2), Transform3D(starts))
    for step in range(150):
        if step % 15 == 0:
            for entity in crowd.tolist():
                character = app.world.get_mut(entity, Character)
                character.walk = rng.uniform(-6, 6, 3) - app.position(entity)
                character.jump = rng.random() < 0.3
        app.world.update(1 / 60)
        feet = app.world.gather(crowd, Transform3D).position[:, None]
        low, high = feet - (0.3, 0, 0.3), feet + (0.3, 1.2, 0.3)
        depth = np.minimum(high, boxes[:, 1]) - np.maximum(low, boxes[:, 0])
        assert depth.min(axis=2).max() < 1e-9


def test_among_cubes_it_moves_as_in_a_world_with_no_blocks():
    ends = []
    for with_blocks in (False, True):
        app, rng = Sandbox(), np.random.default_rng(2)
        pool = app.voxels.palette.add(Role("pool", "#00f", material=RoleMaterial(liquid=True)))
        app.voxels.write((-8, 0, -8), (rng.random((16, 2, 16)) < [[0.3], [0.1]]) * app.stone)
        app.fill((-8, 0, 3), (8, 2, 8), pool)
        if with_blocks:
            app.voxels.blocks.add("slab", shape="slab")
        starts, walk = rng.uniform(-6, 6, (2, 40, 3)) * (1, 0, 1)
        crowd = app.world.batch_spawn(40, Character(walk=walk), Transform3D(starts + (0, 2, 0)))
        app.play(2)
        ends.append(app.world.gather(crowd, Transform3D).position)
    assert ends[1] == pytest.approx(ends[0], abs=1e-5)


@pytest.mark.parametrize("step_height", [0.5, 1])
@pytest.mark.parametrize(("facing", "way"), [("+x", (1, 0, 0)), ("-z", (0, 0, -1))])
def test_it_walks_up_stairs_a_tread_at_a_time_under_their_ceiling(app, step_height, facing, way):
    stairs = app.voxels.blocks.add("stairs", shape="stairs")
    for n in range(2, 12):
        cell = np.multiply(way, n) + (0, min(n - 2, 3), 0)
        app.voxels.set(*cell, stairs(facing=facing) if n < 6 else app.stone)
        app.voxels.set(*cell + (0, 4, 0), app.stone)
    walker = spawn(app, walk=np.multiply(way, 4), step_height=step_height)
    heights = path(app, walker, 2)[:, 1]
    assert np.unique(heights).tolist() == [n / 2 for n in range(9)]


def test_it_steps_onto_a_slab_where_a_full_step_has_no_headroom(app):
    slab = app.voxels.blocks.add("slab", shape="slab")
    app.fill((2, 0, 0), (12, 1, 1), slab)
    app.fill((2, 2, 0), (12, 3, 1), slab(half="top"))
    walker, tall = spawn(app, walk=(4, 0, 0)), spawn(app, walk=(4, 0, 0), height=2.1)
    app.play(1)
    assert app.position(walker)[0] > 4 and app.position(walker)[1] == 0.5
    assert app.position(tall) == pytest.approx((1.7, 0, 0.5))


def test_a_fence_stops_a_walker_and_not_a_jumper_or_a_giant(app):
    app.fill((2, 0, -9), (3, 1, 9), app.voxels.blocks.add("fence", shape="fence"))
    walker = spawn(app, (0.5, 0, 0), walk=(4, 0, 0))
    giant = spawn(app, walk=(4, 0, 0), step_height=2)
    on_top = spawn(app, (2.5, 1, -7), walk=(0, 0, 2), width=0.1, step_height=0.5)
    app.play(1)
    assert app.position(walker) == pytest.approx((2 + 7 / 16 - 0.3, 0, 0))
    assert app.position(giant)[0] > 4 and app.position(on_top)[2] > -5.2
    assert path(app, walker, 1.5, jump=True)[-1, 0] > 4


def test_it_passes_through_plants_and_open_doors(app):
    blocks = app.voxels.blocks
    door = blocks.add("door", shape="door")
    app.voxels.set(1, 0, 0, blocks.add("wheat", shape="cross"))
    app.voxels.set(2, 0, 0, blocks.add("mist", solid=False))
    halves = np.array([door(half="bottom"), door(half="top")])
    app.voxels.set_many([(3, 0, 0), (3, 1, 0)], halves)
    walker = spawn(app, walk=(4, 0, 0))
    for _ in range(60):
        app.play(1 / 60)
        assert not state(app, walker).in_liquid and app.position(walker)[1] == 0
    assert app.position(walker)[0] == pytest.approx(4 - 3 / 16 - 0.3)
    app.voxels.set_many([(3, 0, 0), (3, 1, 0)], blocks.with_state(halves, open=True))
    assert path(app, walker, 1)[-1, 0] > 7


def test_a_block_that_appears_in_it_moves_it_no_further_than_it_must(app):
    blocks = app.voxels.blocks
    lifted, nudged = spawn(app), spawn(app, (5.6, 0, 0.5))
    app.voxels.set(0, 0, 0, blocks.add("slab", shape="slab"))
    app.voxels.set(5, 0, 0, blocks.add("door", shape="door"))
    app.play(1 / 60)
    assert app.position(lifted).tolist() == [0.5, 0.5, 0.5]
    assert app.position(nudged) == pytest.approx((6 - 3 / 16 - 0.3, 0, 0.5))
    app.fill((-9, 0, -9), (9, 7, 9))
    assert path(app, lifted, 0.1)[-1].tolist() == [0.5, 7, 0.5]


def tower(app, rungs=6, **options):
    """A wall six high from x = 2, with a ladder on it."""
    ladder = app.voxels.blocks.add("ladder", shape="ladder", **options)
    app.fill((2, 0, -3), (20, 6, 3))
    app.fill((1, 0, 0), (2, rungs, 1), ladder(facing="-x"))


@pytest.mark.parametrize(("rungs", "solid"), [(6, True), (5, True), (6, False)])
def test_walking_against_a_ladder_climbs_it_and_steps_off(app, rungs, solid):
    tower(app, rungs, solid=solid)
    walker, dog = spawn(app, walk=(4, 0, 0)), spawn(app, walk=(4, 0, 0), climb_speed=0)
    heights = path(app, walker, 1.5)[:, 1]
    assert np.diff(heights[-30:]) * 60 == pytest.approx(3) and state(app, walker).climbing
    x, y, _ = path(app, walker, 2)[-1]
    assert x > 4 and y == 6 and not state(app, walker).climbing and app.position(dog)[1] == 0


@pytest.mark.parametrize(
    ("walk", "jump", "speed"),
    [
        ((0, 0, 0), True, 3),
        ((0, 1, 0), False, 1),
        ((0, -9, 0), False, -3),
        ((0, 0, 0), False, -0.9),
    ],
)
def test_on_a_ladder_it_goes_the_way_that_it_asks(app, walk, jump, speed):
    tower(app)
    walker = spawn(app, (1.5, 3, 0.5), walk=walk)
    assert np.diff(path(app, walker, 0.5, jump)[-5:, 1]) * 60 == pytest.approx(speed)


def test_walking_past_a_ladder_does_not_climb_it(app):
    tower(app)
    walker = spawn(app, (1.5, 0, -2), walk=(0, 1, 4))
    places = path(app, walker, 1)
    assert not places[:, 1].any() and places[-1, 2] > 1.5


@pytest.mark.parametrize(("pitch", "end"), [(-0.4, 6), (-1.3, 0)])
def test_a_player_climbs_unless_it_looks_steeply_down(app, pitch, end):
    tower(app)
    player = app.world.spawn(Player, Transform3D((1.5, 2, 0.5)))
    app.world.set(app.camera, Transform3D.looking_at((0, 0, 0), (np.cos(pitch), np.sin(pitch), 0)))
    app.input.press("move_forward")
    app.play(2.5)
    assert app.position(player)[1] == end


def test_it_swims_by_the_level_and_in_flooded_blocks(app):
    blocks = app.voxels.blocks
    water = blocks.add("water", liquid=Liquid(period=1e6))
    reed = blocks.add("reed", shape="cross", floods=water)
    pool = app.voxels.palette.add(Role("pool", "#00f", material=RoleMaterial(liquid=True)))
    columns = {
        (water, 0): True,
        (water(level=2), 0): False,  # 0.66 deep, and its waist is at 0.72
        (water(level=2), water(level=2)): True,
        (reed(flooded=True), 0): True,
        (reed, 0): False,
        (pool, 0): True,
    }
    for x, column in enumerate(columns):
        app.voxels.set_many([(4 * x, 0, 0), (4 * x, 1, 0)], column)
    crowd = [spawn(app, (4 * x + 0.5, 0, 0.5)) for x in range(len(columns))]
    app.play(1 / 60)
    assert [state(app, each).in_liquid for each in crowd] == list(columns.values())


def test_it_swims_to_the_surface_and_climbs_out(app):
    app.fill((-4, 0, -4), (3, 4, 4), app.voxels.blocks.add("water", liquid=Liquid(period=1e6)))
    app.fill((3, 0, -4), (30, 4, 4))
    swimmer = spawn(app)
    assert path(app, swimmer, 3, jump=True)[-60:, 1] == pytest.approx(3.875 - 0.72, abs=0.35)
    app.world.get_mut(swimmer, Character).walk = (4, 0, 0)
    path(app, swimmer, 1.5, jump=True)
    assert path(app, swimmer, 1)[-1, 1] == 4


def test_currents_carry_it_and_still_water_does_not(app):
    water = app.voxels.blocks.add("water", liquid=Liquid(period=1e6))
    for level in range(8):
        app.fill((-3, 0, -level), (3, 1, 1 - level), water(level=level))
    app.fill((10, 0, -3), (16, 1, 3), water)
    app.fill((20, 0, 0), (21, 9, 1), water(falling=True))
    wader, anchored = spawn(app, (0.5, 0, -2.5)), spawn(app, (0.5, 0, -2.5), drift_speed=0)
    bather, salmon = spawn(app, (13, 0, 0)), spawn(app, (20.5, 4, 0.5))
    assert np.diff(path(app, salmon, 1, jump=True)[-5:, 1]) * 60 == pytest.approx(3.5 - 2)
    assert state(app, wader).velocity == pytest.approx((0, 0, -2))
    assert app.position(anchored)[2] == -2.5 and app.position(bather).tolist() == [13, 0, 0]


def test_a_current_holds_it_against_a_ledge_that_it_can_walk_up(app):
    water = app.voxels.blocks.add("water", liquid=Liquid(period=1e6))
    for level in range(4):
        app.fill((-3, 0, -level), (3, 1, 1 - level), water(level=level))
    app.fill((-3, 0, -9), (3, 1, -3), app.stone)
    wader = spawn(app, (0.5, 0, -2))
    assert path(app, wader, 1)[-1] == pytest.approx((0.5, 0, -2.7))
    app.world.get_mut(wader, Character).walk = (0, 0, -2)
    assert path(app, wader, 0.3)[-1, 1] == 1


def test_a_hook_cannot_push_it_into_a_shape(app):
    app.voxels.set(0, 0, 0, app.voxels.blocks.add("slab", shape="slab"))
    app.world.resources[CharacterHooks].limits.append(lambda step: step.motion[:, 1].fill(-9))
    assert path(app, spawn(app, (0.5, 3, 0.5)), 0.1)[-1, 1] == 0.5


def test_a_camera_passes_plants_and_stops_at_a_panes_face(app):
    blocks, hero = app.voxels.blocks, spawn(app)
    app.world.set(app.camera, ThirdPersonController(hero, distance=6))

    def behind(value):
        app.fill((-4, 0, 3), (5, 5, 4), value)
        app.play(3)
        return app.position(app.camera)[2]

    assert behind(blocks.add("reed", shape="cross")) == pytest.approx(6.5, abs=0.01)
    at_pane = behind(blocks.add("pane", shape="pane"))
    assert at_pane - behind(app.stone) == pytest.approx(7 / 16, abs=0.01)


@pytest.mark.parametrize("name", ["climb_speed", "drift_speed"])
def test_a_bad_speed_raises_once(app, name):
    with pytest.raises(ValueError, match=name):
        Character(**{name: -1})
    tower(app)
    walker = spawn(app)
    setattr(app.world.get_mut(walker, Character), name, np.nan)
    with pytest.raises(ValueError, match=name):
        app.play(1 / 60)
    assert path(app, walker, 0.1)[-1].tolist() == [0.5, 0, 0.5]
