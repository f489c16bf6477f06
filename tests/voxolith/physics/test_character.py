"""The character controller, checked against cells read straight from the world."""

import numpy as np
import pytest

from tecs import Time, Transform3D
from tecs.cameras import FirstPersonController
from voxolith import Box, Role, RoleMaterial
from voxolith.physics.characters import Character, CharacterHooks, Player, characters_in

pytestmark = pytest.mark.voxolith(size=(16, 16), quality="low")


@pytest.fixture
def app(voxolith_app):
    stone = voxolith_app.voxels.palette.add("#888888")
    voxolith_app.voxels.fill(Box((-20, -1, -20), (20, 0, 20)), stone)
    return voxolith_app


def spawn(app, position=(0.5, 0, 0.5), **fields):
    return app.world.spawn(Character(**fields), Transform3D(position))


def run(app, entity, steps, jump=False):
    """Return the feet after each step."""
    path = []
    for _ in range(steps):
        app.world.get_mut(entity, Character).jump = jump
        app.world.update(app.world.resources[Time].fixed_step)
        path.append(app.world.get(entity, Transform3D).position)
    return np.array(path)


@pytest.mark.parametrize("rate", [30, 240])
def test_a_jump_is_as_high_at_any_rate(app, rate):
    app.world.resources[Time].fixed_step = 1 / rate
    walker = spawn(app, (0.5, 3.3, 0.5), gravity=20, jump_speed=10)
    assert run(app, walker, rate)[-1, 1] == 0 and app.world.get(walker, Character).on_ground
    assert run(app, walker, rate, jump=True)[:, 1].max() == pytest.approx(10**2 / 40, abs=0.01)


def test_a_ceiling_ends_a_jump(app):
    app.voxels.set(0, 2, 0, 1)
    walker = spawn(app, on_ground=True)
    heights = run(app, walker, 6, jump=True)[:, 1]
    assert heights.max() == pytest.approx(0.2) and (np.diff(heights[1:]) < 0).all()


@pytest.mark.parametrize(
    ("ledge", "roof", "step_height", "end"),
    [(1, 9, 1, (7.7, 1)), (2, 9, 1, (2.7, 0)), (1, 2, 1, (2.7, 0)), (1, 9, 0.9, (2.7, 0))],
)
def test_it_steps_up_only_where_it_fits(app, ledge, roof, step_height, end):
    app.voxels.fill(Box((3, 0, -5), (9, ledge, 5)), 1)
    app.voxels.fill(Box((8, 0, -5), (9, 9, 5)), 1)
    app.voxels.fill(Box((-5, roof, -5), (9, roof + 1, 5)), 1)
    walker = spawn(app, walk=(5, 0, 0), step_height=step_height)
    assert run(app, walker, 120)[-1] == pytest.approx((*end, 0.5))
    assert not app.world.get(walker, Character).velocity.any()


def test_it_sinks_slowly_swims_up_and_climbs_out(app):
    water = app.voxels.palette.add(Role("water", "#36c", material=RoleMaterial(liquid=True)))
    app.voxels.fill(Box((-5, 0, -5), (3, 8, 5)), water)
    app.voxels.fill(Box((3, 0, -5), (20, 9, 5)), 1)
    swimmer = spawn(app, (0.5, 4, 0.5))
    assert 2.9 < run(app, swimmer, 60)[-1, 1] < 3.1 and app.world.get(swimmer, Character).in_liquid
    assert 7 < run(app, swimmer, 150, jump=True)[-1, 1] < 7.7
    app.world.get_mut(swimmer, Character).walk = (4, 0, 0)
    run(app, swimmer, 90, jump=True)
    x, y, _ = run(app, swimmer, 50)[-1]
    assert x > 3 and y == 9 and not app.world.get(swimmer, Character).in_liquid


@pytest.mark.parametrize("speed", [100, 1e4, 1e9, 1e30])
def test_it_never_tunnels(app, speed):
    app.voxels.fill(Box((9, 0, -20), (10, 9, 20)), 1)
    thrown, dropped = (
        spawn(app, velocity=(speed, 0, 0)),
        spawn(app, (3, 9, 3), velocity=(0, -speed, 0)),
    )
    assert run(app, thrown, 12)[-1, 0] == pytest.approx(8.7)
    assert app.world.get(dropped, Transform3D).position[1] == 0


@pytest.mark.parametrize(
    "corner", [(-13, -9, -17), (10**6, -(10**6), 10**6 + 7), (2**31 - 4000,) * 3]
)
def test_nobody_ends_inside_a_solid(app, corner):
    rng, world, count = np.random.default_rng(corner[0] % 100), app.world, 60
    cells = np.ones((26, 22, 30), np.uint16)
    cells[1:-1, 1:-1, 1:-1] = rng.random((24, 20, 28)) < 0.07
    app.voxels.write(corner, cells)
    sizes = {
        "width": rng.choice([0.3, 0.6, 1, 1.7], count),
        "height": rng.choice([0.9, 1.8, 2], count),
    }
    places = corner + rng.uniform(4, 18, (count, 3))
    crowd = world.batch_spawn(count, Character(**sizes), Transform3D(places))
    half = sizes["width"][:, None] * (0.5, 0, 0.5)
    for step in range(120):
        now = world.gather(crowd, Character)
        now.jump = rng.random(count) < 0.2
        if step % 10 == 0:
            now.walk = rng.normal(0, 6, (count, 3))
            now.velocity = rng.normal(size=(count, 3)) * 10.0 ** rng.integers(0, 5, (count, 1))
        world.batch_set(crowd, now)
        app.voxels.set(*np.floor(places[step % count]).astype(int).tolist(), 1)
        world.update(1 / 60)
        places = world.gather(crowd, Transform3D).position
        tops = places + half + sizes["height"][:, None] * (0, 1, 0)
        for lo, hi in zip(np.floor(places - half), np.ceil(tops), strict=True):
            assert not app.voxels.read(Box(lo.astype(int).tolist(), hi.astype(int).tolist())).any()


def test_a_walk_is_the_same_a_million_cells_out(app):
    paths = []
    for far in (0, 10**6):
        app.voxels.fill(Box((far - 20, -1, far - 20), (far + 20, 0, far + 20)), 1)
        app.voxels.fill(Box((far + 2, 0, far - 9), (far + 5, 1, far + 9)), 1)
        walker = spawn(app, (far + 0.5, 0, far + 0.5), walk=(4.1, 0, -1.3))
        paths.append(run(app, walker, 120) - (far, 0, far))
    assert paths[1] == pytest.approx(paths[0], abs=1e-7) and paths[0][:, 1].max() == 1


def test_a_block_pushes_it_the_shortest_way_and_a_game_can_ask_first(app):
    walker = spawn(app, (0.9, 0, 0.5))
    assert characters_in(app.world, Box((1, 1, 0), (2, 2, 1))).tolist() == [walker]
    assert not len(characters_in(app.world, Box((0, -1, 0), (2, 0, 1))))
    app.voxels.set(1, 1, 0, 1)
    assert run(app, walker, 1)[0] == pytest.approx((0.7, 0, 0.5))
    app.voxels.fill(Box((-9, -9, -9), (9, 70, 9)), 1)
    assert run(app, walker, 1)[0] == pytest.approx((0.7, 70, 0.5))


def test_a_snapshot_resumes_a_jump(app):
    walker = spawn(app, walk=(2, 0, 1), height=1.5)
    run(app, walker, 10, jump=True)
    saved, rest = app.world.save_snapshot(), run(app, walker, 40)
    app.world.load_snapshot(saved)
    assert np.array_equal(run(app, walker, 40), rest)


def test_a_hook_can_be_a_moving_floor_but_cannot_push_into_voxels(app):
    def conveyor(step):
        lowest = 3 - step.position[:, 1]
        standing = step.motion[:, 1] <= lowest
        step.motion[standing, 1] = lowest[standing]
        step.on_ground[standing], step.ground_velocity[standing] = True, (2, 0, 0)
        step.motion[:, 2] += 5

    app.world.resources[CharacterHooks].limits.append(conveyor)
    app.voxels.fill(Box((-20, 0, 8), (20, 20, 9)), 1)
    rider = spawn(app, (0, 4, 0))
    path = run(app, rider, 90)
    assert path[-1] - path[-31] == pytest.approx((1, 0, 0)) and path[-1, 1:] == pytest.approx(
        (3, 7.7)
    )
    assert (
        app.world.get(rider, Character).on_ground
        and not app.world.get(rider, Character).velocity[1]
    )


def test_a_player_walks_where_the_camera_looks(app):
    world, player = app.world, app.world.spawn(Player(speed=4, sprint_speed=8))
    world.set(
        app.camera, Transform3D.looking_at((0, 0, 0), (3, -9, 4)), FirstPersonController(player)
    )
    app.input.press("move_forward")
    assert np.diff(run(app, player, 40)[-2:], axis=0)[0] * 60 == pytest.approx((2.4, 0, 3.2))
    assert world.get(player, Transform3D).matrix()[:3, 2] == pytest.approx((0.6, 0, 0.8))
    app.input.release("move_forward")
    app.input.press("d")
    app.input.press("shift")
    run(app, player, 20)
    assert world.get(player, Character).velocity == pytest.approx((-6.4, 0, 4.8))
    app.input.tap("jump")
    world.update(0.001)  # a frame with no fixed step
    assert run(app, player, 10)[-1, 1] > 0.9


def test_the_eye_eases_up_a_step(app):
    app.voxels.fill(Box((2, 0, -5), (19, 1, 5)), 1)
    walker, heights = spawn(app, walk=(4, 0, 0)), []
    app.world.set(app.camera, FirstPersonController(walker))
    for _ in range(60):
        app.world.update(1 / 60)
        heights.append(app.world.get(app.camera, Transform3D).position[1])
    assert np.diff(heights).max() < 0.2 and heights[-1] == pytest.approx(2.62)
    app.world.set(walker, Transform3D((5, 2, 0)))  # a teleport is not eased
    app.world.refresh()
    assert app.world.get(app.camera, Transform3D).position[1] == pytest.approx(3.62)


def test_it_waits_for_ground_that_is_not_streamed_in(app):
    def floor(box):
        cells = np.zeros(box.size, np.uint16)
        cells[:, : max(-box.lo[1], 0)] = 1
        return cells

    streamer = app.stream(floor, radius=40, focus=(0, 0, 0))
    streamer.settle()
    near, far = spawn(app, (0, 2, 0)), spawn(app, (5000, 2, 0))
    assert (run(app, far, 40) == (5000, 2, 0)).all() and app.world.get(far, Character).waiting
    assert app.world.get(near, Character).on_ground and not app.world.get(near, Character).waiting
    streamer.focus = far
    streamer.settle()
    assert run(app, far, 40)[-1, 1] == 0 and app.world.get(near, Transform3D).position[1] == 0


def test_standing_still_writes_no_transform(app):
    walker = spawn(app)
    run(app, walker, 2)
    (archetype,) = app.world.new_query(Character)
    writes = archetype.write_count(Transform3D)
    run(app, walker, 5)
    assert archetype.write_count(Transform3D) == writes


def test_nonsense_is_refused(app):
    with pytest.raises(ValueError, match="width"):
        Character(width=0)
    with pytest.raises(ValueError, match="walk"):
        Character(walk=(np.nan, 0, 0))
    with pytest.raises(ValueError, match="position"):
        spawn(app, (np.nan, 0, 0))
    walker = spawn(app)
    app.world.update(1 / 60)
    assert app.world.get(walker, Transform3D).position.tolist() == [0.5, 0, 0.5]
