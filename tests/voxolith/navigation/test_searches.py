"""Budgets, batches, flow fields, and what is kept of the land."""

import subprocess
import sys

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from voxolith.navigation import FOUND, PENDING, UNREACHABLE, FlowField, PathBatch, Profile

START, GOAL = (1.5, 0, 1.5), (94.5, 0, 1.5)


@pytest.fixture
def graph(app):
    """A field 96 cells square, with a wall across it that is open at the far end."""
    app.voxels.fill(vx.Box((0, -1, 0), (96, 0, 96)), app.voxels.palette.add("#888"))
    app.voxels.fill(vx.Box((48, 0, 0), (49, 4, 94)), 1)
    return app.navigation.graph(Profile.of())


def set_gap(app, value):
    app.voxels.fill(vx.Box((48, 0, 94), (49, 4, 96)), value)


def search(graph, start=START, goal=GOAL):
    batch = PathBatch(graph, [start], [goal])
    work = batch.advance()
    return batch.status[0], work


def follow(field, place, limit=200):
    for _ in range(limit):
        legs = field.legs([place])
        assert legs.status[0] == FOUND
        place = legs.end[0]
        if legs.last[0]:
            return place.tolist()
    raise AssertionError(f"It is still at {place}")


def test_a_search_gives_up_at_its_budget(app, graph):
    _, work = search(graph)
    app.navigation.budget = work // 2
    status, spent = search(graph)
    assert status == UNREACHABLE and spent < work // 2 + 20
    app.navigation.budget = work
    assert search(graph)[0] == FOUND


def test_a_goal_that_is_walled_in_is_given_up_quickly(app, graph):
    app.voxels.fill(vx.Box((80, 0, 80), (85, 4, 85)), 1)
    app.voxels.fill(vx.Box((81, 0, 81), (84, 3, 84)), 0)
    status, work = search(graph, goal=(82.5, 0, 82.5))
    assert status == UNREACHABLE and work < 200


@pytest.mark.parametrize("island", [False, True])
def test_a_region_that_is_cut_off_is_remembered_until_an_edit_touches_it(app, graph, island):
    set_gap(app, 1)
    if island:  # the flood from the goal then ends first
        app.voxels.fill(vx.Box((49, -1, 6), (96, 0, 96)), 0)
        app.voxels.fill(vx.Box((-96, -1, 0), (0, 0, 96)), 1)
    status, work = search(graph)
    assert status == UNREACHABLE and work > 1000
    assert search(graph, (20.5, 0, 70.5), (60.5, 0, 3.5)) == (UNREACHABLE, 8)
    assert search(graph, goal=(40.5, 0, 9.5))[0] == search(graph, GOAL, (50.5, 0, 3.5))[0] == FOUND
    app.voxels.fill(vx.Box((48, 0, 3), (49, 2, 4)), 0)
    assert search(graph)[0] == FOUND


def test_a_batch_gives_the_same_paths_in_slices_as_singly(app, graph):
    starts, goals = np.random.default_rng(1).uniform(0, (96, 0, 96), (2, 12, 3))
    goals[3, 1] = 50
    batch = PathBatch(graph, starts, goals)
    while not batch.done:
        assert batch.advance(500) < 800
        assert (batch.status[batch.finished :] == PENDING).all()
    for n, ends in enumerate(zip(starts, goals, strict=True)):
        path, part = app.navigation.find_path(*ends), slice(*batch.offsets[n : n + 2])
        assert batch.points[part].tolist() == ([] if path is None else path.tolist())
    assert batch.status[3] == UNREACHABLE and (batch.status == FOUND).sum() > 8


def test_a_search_that_is_under_way_heeds_edits_and_still_ends(app, graph):
    batch, steps = PathBatch(graph, [START], [GOAL]), 0
    batch.advance(2000)
    app.voxels.fill(vx.Box((48, 0, 1), (49, 2, 2)), 0)
    batch.advance()
    assert batch.points.tolist() == [list(START), list(GOAL)]
    app.voxels.fill(vx.Box((48, 0, 1), (49, 2, 2)), 1)
    batch = PathBatch(graph, [START], [GOAL])
    while not batch.done and steps < 10:
        batch.advance(100)
        steps += 1
        app.voxels.set(3, 0, 1, steps % 2)
    assert batch.status[0] == FOUND


def test_an_edit_repairs_only_what_is_near_it(app, graph):
    search(graph)
    linked = lambda: np.count_nonzero(graph.nodes["flags"])  # noqa: E731
    before, revision = linked(), graph.revision
    app.voxels.set(500, 0, 500, 1)
    graph.sync()
    assert graph.revision == revision
    app.voxels.set(30, 0, 30, 1)
    graph.sync()
    assert before > 3000 and 0 < before - linked() <= 49
    starts, ends = [(0, 0, 0), (0, 0, 60), (0, 0, 0)], [(60, 0, 60), (60, 0, 60), (60, 0, 60)]
    since = [revision, revision, graph.revision]
    assert graph.changed_near(since, starts, ends).tolist() == [True, False, False]


def test_memory_is_bounded(app, graph):
    navigation = app.navigation
    navigation.max_bytes = 12 * 2**20
    for height in np.linspace(1, 2, 12):
        character = vx.Character(height=height)
        assert navigation.find_path(START, GOAL, character=character) is not None
        navigation.find_path(START, START, character=character)
        assert 0 < navigation.nbytes <= navigation.max_bytes
    before = navigation.nbytes
    for n in range(30):
        app.voxels.fill(vx.Box((0, -1, 0), (96, 0, 96)), 1 + n % 2)
        assert navigation.find_path(START, GOAL, character=character) is not None
    assert navigation.nbytes == before
    navigation.max_bytes = 1
    assert navigation.find_path(START, GOAL) is not None


def test_it_follows_a_load_a_change_of_the_palette_and_another_world(app, graph, tmp_path):
    app.save(tmp_path / "open.vxw")
    set_gap(app, door := app.voxels.palette.add("#f00"))
    assert search(graph)[0] == UNREACHABLE
    app.voxels.palette.set_role(door, vx.Role("wet", "#00f", material=vx.RoleMaterial(liquid=True)))
    assert search(graph)[0] == FOUND
    set_gap(app, 1)
    assert search(graph)[0] == UNREACHABLE
    app.load(tmp_path / "open.vxw")
    assert search(graph)[0] == FOUND
    app.voxels = vx.BrickWorld()
    assert search(graph)[0] == UNREACHABLE
    app.voxels.fill(vx.Box((0, -1, 0), (96, 0, 2)), 1)
    assert len(app.navigation.find_path(START, GOAL)) == 2


def test_only_loaded_land_is_walked_and_none_is_loaded_for_it(app):
    def plain(box):
        return np.broadcast_to(np.arange(box.lo[1], box.hi[1])[:, None] < 0, box.size) * 1

    app.voxels.palette.add("#888")
    viewer = app.world.spawn(Transform3D((0, 0, 0)))
    app.stream(plain, radius=40, focus=viewer, repeatable=True)
    app.step()
    near, far, chunks = (20.5, 0, 0.5), (200.5, 0, 0.5), set(app.voxels.chunk_keys())
    assert len(app.navigation.find_path(START, near)) == 2
    assert app.navigation.find_path(START, far) is app.navigation.find_path(far, START) is None
    assert set(app.voxels.chunk_keys()) == chunks
    app.world.set(viewer, Transform3D((200, 0, 0)))
    for _ in range(5):
        app.step()
    assert app.navigation.find_path(far, (190, 0, 9)) is not None
    assert app.navigation.find_path(START, near) is None


def test_a_field_leads_everyone_to_its_goal_at_the_least_cost(graph):
    field = FlowField(graph)
    followers = [START, (60.5, 0, 60.5), (48.5, 4, 9.5), (200, 0, 0)]
    assert (field.legs(followers).status == PENDING).all()
    target = (94.25, 1, 1.75)
    while (field.legs(followers).status == PENDING).any():
        assert field.advance(target, followers, 700) <= 700
    assert field.legs(followers).status.tolist() == [FOUND, FOUND, UNREACHABLE, UNREACHABLE]
    assert follow(field, START) == field.goal.tolist() == [94.25, 0, 1.75]
    assert field.legs(followers).cost[1] == pytest.approx(59 + 34 * (2**0.5 - 1), rel=0.01)
    assert field.advance(target, followers, 700) == 0


def test_a_field_goes_only_as_far_as_it_is_needed(graph):
    field, near = FlowField(graph), (90.5, 0, 4.5)
    assert field.advance(GOAL, [near], 10**6) < 200
    assert field.legs([near, START]).status.tolist() == [FOUND, PENDING]
    assert field.advance(GOAL, [near, START], 10**6) > 5000
    assert follow(field, START) == list(GOAL)


def test_a_field_stays_usable_while_its_target_moves(graph):
    field = FlowField(graph)
    field.advance(GOAL, [START], 10**6)
    for z in range(2, 30):
        field.advance((94.5, 0, z + 0.5), [START], 600)
        assert follow(field, START) == [94.5, 0, z + 0.5]


def test_a_field_follows_gaps_that_close_and_open(app, graph):
    field = FlowField(graph)
    for value, status in [(0, FOUND), (1, UNREACHABLE), (0, FOUND)]:
        set_gap(app, value)
        for step in range(40):
            app.voxels.set(70, 0, 50, step % 2)  # edits that never cease
            field.advance(GOAL, [START], 1000)
        assert field.legs([START]).status[0] == status
    assert field.advance((48.5, 1, 5.5), [START], 1000) == 0
    assert field.goal is None and field.legs([START]).status[0] == UNREACHABLE


def test_a_huge_character_does_not_stall_a_search(app, graph):
    for width, ground in ((30, 0), (120, 4)):  # the wider one rests on the wall
        giant = vx.Character(width=width, height=40, step_height=0.5)
        path = app.navigation.find_path((5, 0, 5), (9, 0, 70), character=giant)
        assert (path[:, 1] == ground).all()


def test_an_app_that_seeks_no_path_loads_none_of_the_kernels():
    code = (
        "import sys, voxolith as vx; vx.App(headless=True).step();"
        "print([name for name in sys.modules if 'navigation' in name and 'kernels' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=100) == "[]\n"


@pytest.mark.parametrize(
    ("change", "waits"), [("flower", False), ("water", False), ("pit", True), ("fire", True)]
)
def test_followers_wait_for_a_sweep_only_where_an_edit_has_changed_the_way(app, change, waits):
    voxels, blocks, strip = app.voxels, app.blocks, vx.Box((10, 0, 0), (11, 1, 3))
    voxels.fill(vx.Box((0, -4, 0), (30, 0, 3)), voxels.palette.add("#888"))
    blocks.add("flower", shape="cross")
    blocks.add("water", liquid=vx.Liquid())
    app.navigation.set_cost(blocks.add("fire", solid=False), 50)
    field, goal = FlowField(app.navigation.graph(Profile.of())), (28.5, 0, 1.5)
    field.advance(goal, [START], 10**6)
    if change == "pit":
        voxels.fill(vx.Box((10, -3, 0), (11, 0, 3)), 0)
    else:
        voxels.fill(strip, blocks[change])
    if waits:
        legs = field.legs([(8.5, 0, 1.5), (9.5, 0, 1.5)])
        assert legs.status[1] == PENDING and legs.end[0, 0] < 10
    else:
        assert follow(field, START) == list(goal)


@pytest.mark.parametrize("cost", [4, 200])
def test_an_old_way_is_not_followed_onto_new_costly_ground_however_far_a_sweep_has_got(app, cost):
    app.voxels.fill(vx.Box((0, -1, 0), (30, 0, 9)), app.voxels.palette.add("#888"))
    app.navigation.set_cost(thorns := app.blocks.add("thorns", solid=False), cost)
    field = FlowField(app.navigation.graph(Profile.of()))
    start, goal, before = (1.5, 0, 4.5), (28.5, 0, 4.5), (9.5, 0, 4.5)
    field.advance(goal, [start], 10**6)
    app.voxels.set(10, 0, 4, thorns)
    while field.advance(goal, [start], 3):
        legs = field.legs([before])
        assert legs.status[0] == PENDING or legs.end[0, 2] != 4.5
    assert follow(field, before) == list(goal)
