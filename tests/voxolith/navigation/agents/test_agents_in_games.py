"""Agents at any frame rate and place, in saves, streamed worlds, scene files and pictures."""

import numpy as np
import pytest
from pytest import approx

import voxolith as vx
from tecs import Time, Transform3D, World
from tecs.gfx import Camera3D
from tests.agents import STEP, Yard, block_of
from voxolith.navigation import agents

pytestmark = pytest.mark.voxolith(headless=True)


def chase(app, origin=(0, 0, 0)):
    """Twelve chase a walker through a gap, and one has a goal of its own."""
    yard = Yard(app, origin=origin)
    yard.fill((0, 0, -12), (1, 3, 5))
    yard.fill((3, 0, -12), (12, 1, 12))
    runner = vx.Character(walk=(0, 0, -0.5))
    target = app.world.spawn(runner, Transform3D(yard.origin + (8, 1, 4)))
    crowd = yard.crowd(block_of(12, (-8, 0, -2), 4), target=target)
    return yard, [*crowd, yard.agent((-9.5, 0, 9.5), goal=(5.5, 1, -9.5))]


def test_the_frame_rate_changes_nothing():
    results = []
    for frames in ([STEP], [STEP / 3], [5 * STEP], [0.001, 0.04, 0.009]):
        with vx.App(headless=True) as app:
            yard, crowd = chase(app)
            for _ in range(round(5 / sum(frames))):
                for dt in frames:
                    app.world.update(dt)
            assert app.world.resources[Time].tick == 300
            results.append(yard.places(crowd).tolist())
    assert results[1:] == results[:1] * 3 and np.mean(results[0], axis=0)[0] > 0


def test_far_from_the_origin_it_walks_the_same_way():
    trails = []
    for origin in ((0, 0, 0), (1_000_000, 64_000, -1_000_000)):
        with vx.App(headless=True) as app:
            yard, crowd = chase(app, origin)
            yard.arrive(crowd[-1])
            yard.play(0.2)
            trails.append(yard.place(crowd[-1]))
            yard.world.batch_set([yard.state(crowd[0]).target], vx.Character)
            yard.arrive(crowd)
    assert trails[0] == approx(trails[1], abs=0.1)


def test_a_saved_chase_goes_on_in_another_app_and_in_the_same(voxolith_app, tmp_path):
    yard, crowd = chase(voxolith_app)
    lost, there = yard.agent((-9, 0, -9), goal=(0, 50, 0)), yard.agent((9, 1, 9), goal=(9, 1, 9))
    yard.play(2)
    voxolith_app.save(tmp_path / "game.vxw")
    yard.play(3)
    ends = []
    with vx.App(headless=True) as other:
        for each, app in ((Yard(other), other), (yard, voxolith_app)):
            app.load(tmp_path / "game.vxw")
            each.play(STEP)
            assert each.state(lost).unreachable and each.state(there).arrived
            each.arrive(crowd[-1])
            ends.append(each.places(crowd))
    assert (ends[0][:, 0] > 3).all() and np.abs(ends[0] - ends[1]).max() < 1e-9


def test_the_voxels_may_be_replaced(voxolith_app):
    yard = Yard(voxolith_app)
    agent = yard.agent((-8, 0, 0), goal=(8, 0, 0))
    yard.play(1)
    voxolith_app.voxels = vx.BrickWorld()
    yard = Yard(voxolith_app)
    yard.fill((0, 0, -12), (1, 3, 9))
    yard.arrive(agent, 9)


def flat(box):
    return np.broadcast_to(np.arange(box.lo[1], box.hi[1])[:, None] < 0, box.size).astype(np.uint16)


@pytest.mark.parametrize("count", [1, 4])
def test_in_a_streamed_world_it_sets_off_once_the_land_is_there(voxolith_app, count):
    yard = Yard(voxolith_app, 0)
    voxolith_app.stream(flat, radius=32, repeatable=True)
    crowd = yard.crowd(block_of(count, (0, 0, 0), 2), goal=(200, 0, 0), speed=20)
    yard.until(lambda: yard.states(crowd).unreachable.all(), 2)
    assert not voxolith_app.voxels.is_loaded(vx.Box((200, -1, 0), (201, 0, 1)))
    yard.world.batch_spawn(3, vx.ChunkViewer(32), Transform3D([(x, 0, 0) for x in (70, 140, 200)]))
    yard.arrive(crowd)


def test_in_a_bare_world():
    world = World()
    agents.plugin(world)
    world.resources[vx.BrickWorld].fill(vx.Box((-4, -1, -4), (4, 0, 4)), 1)
    agent = world.spawn(vx.NavAgent(goal=(3, 0, 3)))
    for _ in range(90):
        world.update(STEP)
    assert world.get(agent, vx.NavAgent).arrived


def test_agents_move_in_the_step_in_which_they_are_steered(voxolith_app):
    yard = Yard(voxolith_app)
    agent = yard.agent((0, 0, 0), goal=(5, 0, 0))
    yard.until(lambda: yard.world.get(agent, vx.Character).walk.any())
    assert yard.place(agent)[0] > 0


def test_in_a_scene_file(voxolith_app, tmp_path):
    (tmp_path / "level.toml").write_text(
        '[[light]]\nname = "wisp"\nposition = [-4, 0, 0]\n'
        "components.NavAgent = {goal = [4, 0, 0], speed = 8}\n"
        "[[light]]\nposition = [0, 0, 8]\ncomponents.NavAgent = {}\n"
    )
    vx.load_scene(voxolith_app, tmp_path / "level.toml")
    yard = Yard(voxolith_app)
    yard.play(1.5)
    everyone = yard.world.new_query(vx.NavAgent)
    assert sorted(yard.places(everyone)[:, 0].round().tolist()) == [0, 3]


@pytest.mark.voxolith(headless=False, size=(64, 64), quality="low")
@pytest.mark.parametrize("origin", [(0, 0, 0), (500_000, 0, 0)], ids=["near", "far"])
def test_paths_are_drawn_where_they_lie(voxolith_app, origin):
    app, yard = voxolith_app, Yard(voxolith_app, origin=origin)
    eye = Transform3D.looking_at(yard.origin + (0, 20, 0), yard.origin)
    app.world.set(app.camera, eye)
    yard.agent((-8, 0, -5), goal=(8, 0, -5))
    yard.agent((-8, 0, 0), goal=(40, 0, 0))
    yard.play(0.2)
    plain = app.capture()
    vx.show_paths(app, paths=[None, yard.origin + [(-8, 0, 5), (8, 0, 5)]], width=3)
    frame = app.capture()
    column = frame.color[:, 32].astype(int)
    rows = np.flatnonzero((column != plain.color[:, 32]).any(axis=1))
    lines = [part.mean() for part in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)]
    pitch = 5 / 20 / np.tan(app.world.get(app.camera, Camera3D).fov / 2) * 32
    assert lines == approx([31.5 - pitch, 31.5, 31.5 + pitch], abs=0.6)
    colors = [(column[round(row), :3] > 170).tolist() for row in lines]
    assert colors == [[True, True, False], [True, False, False], [False, False, True]]
    assert (frame.entity == plain.entity).all() and (frame.depth == plain.depth).all()
    vx.show_paths(app, False)
    assert (app.capture().color == plain.color).all()


def test_bad_paths_to_show(voxolith_app):
    with pytest.raises(TypeError, match="paths="):
        vx.show_paths(voxolith_app, np.zeros((2, 3)))
    for bad in ({"paths": np.zeros((2, 3))}, {"paths": [[(0, np.nan, 0)]]}, {"width": 0}):
        with pytest.raises(ValueError, match="path"):
            vx.show_paths(voxolith_app, **bad)
