"""What `find_path` makes of each kind of obstacle."""

import math
from itertools import pairwise

import numpy as np
import pytest

import voxolith as vx
from voxolith.navigation import Move, PathBatch, Profile

WEST, EAST = (2.5, 0, 5.5), (18.5, 0, 5.5)


def fill(app, lo, hi, block="stone", **state):
    app.voxels.fill(vx.Box(lo, hi), block and app.blocks[block](**state))


def find(app, start=WEST, goal=EAST, max_drop=3, opens_doors=False, **character):
    return app.navigation.find_path(
        start, goal, character=vx.Character(**character), max_drop=max_drop, opens_doors=opens_doors
    )


def moves(app, start=WEST, goal=EAST, **character):
    graph = app.navigation.graph(Profile.of(vx.Character(**character)))
    batch = PathBatch(graph, [start], [goal])
    batch.advance()
    return {Move(move) for move in batch.moves}


def along(path):
    """Return points close together all along a path, seen from above."""
    return np.concatenate([np.linspace(a, b, 200) for a, b in pairwise(path)])[:, ::2]


def touches(path, lo, hi, half=0.3):
    points = along(path)
    return ((points > np.subtract(lo, half)) & (points < np.add(hi, half))).all(axis=1).any()


def test_open_ground_is_one_line_between_the_very_points(yard):
    path = find(yard, (1.25, 0, 2.125), (19.75, 1.5, 9.0))
    assert path.dtype == np.float64 and path.tolist() == [[1.25, 0, 2.125], [19.75, 0, 9.0]]
    assert find(yard, WEST, WEST).tolist() == [list(WEST)] * 2


def test_it_goes_round_a_wall_by_nearly_the_shortest_way(yard):
    fill(yard, (10, 0, 0), (11, 4, 9))
    path = find(yard)
    assert not touches(path, (10, 0), (11, 9)) and len(path) <= 5
    shortest = math.hypot(7.2, 3.8) + 1.6 + math.hypot(7.2, 3.8)
    assert shortest < np.linalg.norm(np.diff(path, axis=0), axis=1).sum() < 1.05 * shortest


@pytest.mark.parametrize(
    ("gap", "height", "fits", "does_not"),
    [(1, 2, (0.98, 2), (1.0, 2)), (2, 1, (1.9, 1), (1.9, 1.1)), (3, 5, (2.9, 5), (3.1, 5))],
)
def test_a_character_must_fit_through_a_gap(yard, gap, height, fits, does_not):
    fill(yard, (10, 0, 0), (11, 9, 11))
    fill(yard, (10, 0, 4), (11, height, 4 + gap), 0)
    assert find(yard, width=fits[0], height=fits[1]) is not None
    assert find(yard, width=does_not[0], height=does_not[1]) is None


def test_a_ledge_is_stepped_onto_or_jumped_onto_or_too_high(yard):
    fill(yard, (10, 0, 0), (21, 2, 11))
    top = (18.5, 2, 5.5)
    assert find(yard, goal=top) is None
    assert moves(yard, goal=top, step_height=2) == {Move.WALK}
    assert moves(yard, goal=top, jump_speed=11) == {Move.WALK, Move.JUMP}
    assert find(yard, goal=top, jump_speed=11, gravity=31) is None
    fill(yard, (9, 3, 0), (10, 4, 11))  # a roof where it would take off
    assert find(yard, goal=top, jump_speed=11) is None


def test_drops_go_one_way_and_no_further_than_allowed(yard):
    fill(yard, (0, 0, 0), (10, 4, 11))
    top = (2.5, 4, 5.5)
    assert find(yard, top) is None and find(yard, EAST, top, max_drop=9) is None
    for max_drop in (4, math.inf):
        path = find(yard, top, max_drop=max_drop)
        assert path[1:3].tolist() == [[9.5, 4, 5.5], [10.5, 0, 5.5]]


def test_smoothing_does_not_cut_over_a_pit(yard):
    fill(yard, (8, -2, 0), (13, 0, 8), 0)
    assert not touches(find(yard), (8, 0), (13, 8))


def test_half_steps_take_slabs_and_stairs_the_way_that_they_face(yard):
    fill(yard, (10, 0, 0), (21, 1, 11))
    top, feeble = (18.5, 1, 5.5), {"step_height": 0.5, "jump_speed": 0}
    assert find(yard, goal=top, **feeble) is None
    for block, state, works in [
        ("slab", {}, True),
        ("slab", {"half": "top"}, False),
        ("stairs", {"facing": "+x"}, True),
        ("stairs", {"facing": "-x"}, False),
    ]:
        fill(yard, (9, 0, 0), (10, 1, 11), block, **state)
        assert (find(yard, goal=top, **feeble) is not None) == works


def test_a_fence_is_jumped_and_never_stepped_over(yard):
    fill(yard, (10, 0, 0), (11, 1, 11), "fence")
    assert Move.JUMP in moves(yard) and find(yard, jump_speed=0) is None
    yard.navigation.set_cost("fence", math.inf)
    assert find(yard) is None


def test_a_jump_over_a_thin_wall_has_a_place_on_top_of_it(yard):
    yard.blocks.add("board", shape=[((0, 0, 0), (0.125, 1, 1))])
    fill(yard, (10, 0, 0), (11, 1, 11), "board")
    path = find(yard, step_height=0.5)
    assert path[:, 1].tolist() == [0, 0, 1, 0, 0]
    assert path[2, 0] == pytest.approx(10.0625, abs=0.01)


@pytest.mark.parametrize("width", [0.6, 0.78])
@pytest.mark.parametrize("hinge", ["left", "right"])
def test_doors(yard, width, hinge):
    fill(yard, (10, 0, 0), (11, 4, 11))
    for is_open in (False, True, False):
        for y, half in enumerate(("bottom", "top")):
            yard.voxels.set(
                10, y, 2, yard.blocks["door"](facing="+x", half=half, open=is_open, hinge=hinge)
            )
        assert (find(yard, width=width) is not None) == is_open
        assert touches(find(yard, width=width, opens_doors=True), (10, 2.3), (11, 2.7), 0)
        assert find(yard, width=0.82, opens_doors=True) is None


@pytest.mark.parametrize("width", [0.6, 0.9, 1.4])
def test_ladders_go_both_ways(yard, width):
    fill(yard, (10, 0, 0), (21, 40, 11))
    top = (18.5, 40, 5.5)
    assert find(yard, goal=top, width=width) is None
    fill(yard, (9, 0, 3), (10, 40, 4), "ladder", facing="-x")
    assert Move.CLIMB in moves(yard, goal=top, width=width) & moves(yard, top, WEST, width=width)
    assert len(find(yard, goal=top, width=width)) < 10
    assert find(yard, goal=top, width=width, climb_speed=0) is None


@pytest.mark.parametrize("plain", [False, True])
def test_it_swims_over_a_moat_and_dives_under_a_wall(yard, plain):
    role = vx.Role("wet", "#00f", material=vx.RoleMaterial(liquid=True))
    water = yard.voxels.palette.add(role) if plain else yard.blocks["water"]
    yard.voxels.fill(vx.Box((6, -7, 0), (15, 0, 11)), water)
    assert Move.SWIM in moves(yard) and find(yard)[:, 1].min() > -1
    assert find(yard, swim_speed=0) is None
    fill(yard, (10, -4, 0), (11, 5, 11))
    assert find(yard)[:, 1].min() <= -5.8
    yard.navigation.set_cost(water, math.inf)
    assert find(yard) is None


def test_a_bank_that_is_too_high_traps_a_swimmer(yard):
    fill(yard, (6, -7, 0), (15, 0, 11), "water")
    for height, works in ((1, True), (2, False)):
        fill(yard, (15, 0, 0), (21, height, 11))
        assert (find(yard, goal=(18.5, height, 5.5)) is not None) == works


@pytest.mark.parametrize(("y", "solid"), [(-1, True), (0, False), (1, False)])
def test_costs_of_the_ground_and_of_what_the_body_is_in(yard, y, solid):
    mud = yard.blocks.add("mud", solid=solid)
    fill(yard, (8, y, 0), (13, y + 1, 8), "mud")
    for cost, is_avoided in [
        (None, False),
        (5, True),
        (1.1, False),
        (math.inf, True),
        (None, False),
    ]:
        yard.navigation.set_cost(mud, cost)
        assert touches(find(yard), (8, 0), (13, 8)) != is_avoided
    fill(yard, (8, y, 0), (13, y + 1, 11), "mud")
    yard.navigation.set_cost("mud", 1000)
    assert find(yard) is not None
    yard.navigation.set_cost("mud", math.inf)
    assert find(yard) is None and find(yard, goal=(10.5, 0, 5.5)) is None
    assert find(yard, start=(10.5, 0, 5.5)) is not None  # it may get out


def test_it_does_not_drop_through_what_is_forbidden(yard):
    yard.navigation.set_cost(yard.blocks.add("fire", solid=False), math.inf)
    fill(yard, (0, 0, 0), (10, 3, 11))
    fill(yard, (10, 2, 0), (11, 3, 11), "fire")
    assert find(yard, (2.5, 3, 5.5)) is None


def test_a_cheap_road_is_worth_a_detour(yard):
    road = yard.voxels.palette.add("#444")
    yard.voxels.fill(vx.Box((0, -1, 8), (21, 0, 9)), road)
    yard.navigation.set_cost(road, 0.25)
    assert touches(find(yard), (10, 8.4), (11, 8.6), 0)


def test_one_state_can_cost_more_than_its_block(yard):
    trap = yard.blocks.add("trap", states={"armed": (False, True)})
    yard.navigation.set_cost(trap(armed=True), math.inf)
    yard.navigation.set_cost(trap, 2)
    for armed in (False, True):
        fill(yard, (10, -1, 0), (11, 0, 11), "trap", armed=armed)
        assert (find(yard) is None) == armed


@pytest.mark.parametrize(
    "point",
    [(5.5, -0.5, 5.5), (5.5, -6, 5.5), (5.5, 90, 5.5), (50, 0, 5), (1e12, 0, 0), (0, -1e300, 0)],
)
def test_no_path_leads_into_rock_or_thin_air(yard, point):
    assert find(yard, goal=point) is None and find(yard, start=point) is None


def test_a_start_in_the_air_or_on_a_brink_has_the_ground_beneath(yard):
    assert find(yard, (2.5, 20, 5.5))[0].tolist() == list(WEST)
    fill(yard, (0, 0, 0), (3, 3, 11))
    assert find(yard, (3.2, 3, 5.5), (0.5, 3, 0.5))[0].tolist() == [3.2, 3, 5.5]


def test_a_goal_beside_a_wall_is_come_as_near_as_the_body_fits(yard):
    fill(yard, (19, 0, 0), (21, 9, 11))
    assert find(yard, goal=(18.9, 0, 5.5))[-1].tolist() == [18.5, 0, 5.5]
    assert find(yard, goal=(18.9, 0, 5.5), width=2.5)[-1].tolist() == [17.5, 0, 5.5]


def test_bad_input_raises(yard):
    navigation = yard.navigation
    for point in [(0, math.nan, 0), (math.inf, 0, 0), (1, 2), np.zeros(4)]:
        with pytest.raises(ValueError, match="goal must be"):
            navigation.find_path(WEST, point)
    with pytest.raises(TypeError, match="start must be"):
        navigation.find_path(None, EAST)
    with pytest.raises(TypeError, match="takes a Character"):
        navigation.find_path(WEST, EAST, character=3)
    for max_drop in (-1, math.nan):
        with pytest.raises(ValueError, match="max_drop"):
            navigation.find_path(WEST, EAST, max_drop=max_drop)
    for cost in (0, -1, math.nan, 1e6):
        with pytest.raises(ValueError, match="A cost is"):
            navigation.set_cost("stone", cost)
    with pytest.raises(KeyError, match="stnoe"):
        navigation.set_cost("stnoe", 2)
    with pytest.raises(ValueError, match="Only values"):
        navigation.set_cost(0, 2)
    with pytest.raises(ValueError, match="budget"):
        navigation.budget = 0
    with pytest.raises(AttributeError):
        navigation.bugdet = 5
    with pytest.raises(ValueError, match=r"shape \(n, 3\)"):
        PathBatch(navigation.graph(Profile.of()), WEST, EAST)
