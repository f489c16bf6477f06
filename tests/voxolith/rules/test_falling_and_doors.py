import numpy as np
import pytest

import tecs
import voxolith as vx


@pytest.fixture
def sand(game):
    return game.blocks.add("sand", color="#f00", falls=True, states={"wet": (False, True)})


def column(game, height=8, x=0):
    return game.voxels.read(vx.Box((x, 0, 0), (x + 1, height, 1))).ravel().tolist()


def test_a_block_falls_as_an_entity_and_lands_with_its_state(game, sand):
    game.floor()
    game.voxels.set(0, 7, 0, sand(wet=True))
    game.step(1 + 30)
    (entity,) = game.world.new_query(vx.FallingBlock, vx.VoxelInstance).entities().tolist()
    place = game.world.get(entity, tecs.Transform3D).position
    assert place == pytest.approx((0.5, 7 - 30 * 0.5**2 / 2, 0.5), abs=0.15)
    assert game.count(sand) == 0
    game.step(30)
    assert column(game) == [sand(wet=True)] + [0] * 7 and not game.world.is_alive(entity)


def test_a_column_waits_for_its_support_to_go_and_keeps_its_order(game, sand):
    game.floor()
    stack = [sand, sand(wet=True), sand(wet=True), sand]
    game.voxels.write((0, 3, 0), np.reshape([game.stone, *stack], (1, -1, 1)))
    game.rest()
    assert column(game)[4:] == stack
    game.voxels.set(0, 3, 0, 0)
    game.rest()
    assert column(game) == stack + [0] * 4


def test_no_block_is_lost_in_a_random_collapse(game, sand):
    rng = np.random.default_rng(0)
    cells = rng.choice([0, sand, game.stone], (6, 70, 6), p=[0.67, 0.3, 0.03])
    game.floor()
    game.voxels.write((-3, 0, -3), cells)
    game.rest()
    expected = cells.copy()
    for _ in range(70):
        for y in range(1, 70):
            drops = (expected[:, y] == sand) & (expected[:, y - 1] == 0)
            expected[:, y][drops], expected[:, y - 1][drops] = 0, sand
    assert np.array_equal(game.voxels.read(vx.Box((-3, 0, -3), (3, 70, 3))), expected)


def test_it_sinks_in_a_liquid_and_lands_on_what_is_built_into_its_way(game, sand):
    water = game.water(reach=0)
    game.floor()
    game.voxels.set_many([(0, 0, 0), (0, 1, 0), (0, 2, 0), (1, 5, 0)], [water, water, sand, sand])
    game.step(2)
    game.voxels.fill(vx.Box((1, 0, 0), (2, 7, 1)), game.stone)
    game.rest()
    assert column(game, 3) == [sand, water, 0] and column(game, x=1)[7] == sand


def test_it_is_lost_in_the_void_and_waits_above_a_missing_chunk(game, new_game, sand):
    game.rules.max_fall = 20
    game.voxels.set(0, 0, 0, sand)
    game.rest(90)
    assert game.world.new_query(vx.VoxelInstance).count() == 0
    other = new_game()
    gravel = other.blocks.add("gravel", falls=True)
    streamer = other.stream(focus=(9, 140, 9), radius=1)
    other.voxels.set(9, 140, 9, gravel)
    other.step(300)
    assert other.world.new_query(vx.FallingBlock).count() == 1 and not other.rules.busy
    streamer.focus, streamer.radius = (9, 64, 9), 96
    other.step(300)
    assert other.voxels.get(9, 0, 9) == gravel


def test_a_game_may_drop_any_value_itself(game):
    game.floor()
    game.world.spawn(vx.FallingBlock(game.stone), tecs.Transform3D((0.5, 3.2, 0.5)))
    game.rest()
    assert column(game, 2) == [game.stone, 0]
    with pytest.raises(ValueError, match="65,535"):
        vx.FallingBlock(70_000)


@pytest.fixture
def door(game):
    return game.blocks.add("door", shape="door", floods=game.water())


@pytest.mark.parametrize("y", [0, -1])
@pytest.mark.parametrize("half", [0, 1])
def test_the_other_half_of_a_door_comes_follows_and_goes(game, door, y, half):
    cells = [(0, y, 0), (0, y + 1, 0)]
    for is_open in (False, True, False, True):
        halves = [door(half=it, facing="-x", open=is_open) for it in ("bottom", "top")]
        game.voxels.set(*cells[half], halves[half])
        game.step()
        assert game.voxels.get_many(cells).tolist() == halves
    game.voxels.set(*cells[half], game.stone)
    game.step()
    assert game.count(door) == 0


def test_the_lower_half_wins_and_stacked_doors_stay_apart(game, door):
    game.voxels.set_many([(0, 0, 0), (0, 2, 0)], door)
    game.step()
    game.voxels.set_many([(0, 0, 0), (0, 1, 0)], [door(open=True), door(half="top", hinge="right")])
    game.rest()
    assert column(game, 4) == [door(open=True), door(open=True, half="top"), door, door(half="top")]
    game.voxels.set(0, 2, 0, 0)
    game.rest()
    assert game.count(door) == 2


def test_each_half_is_flooded_by_itself(game, door):
    game.floor()
    game.voxels.set_many([(0, 0, 0), (1, 0, 0)], [door, game.blocks["water"]])
    game.rest()
    game.voxels.set(0, 1, 0, door(half="top", open=True))
    game.rest()
    assert column(game, 2) == [door(open=True, flooded=True), door(half="top", open=True)]


def test_a_door_with_no_room_replaces_nothing_and_says_so(game, door, caplog):
    game.voxels.set_many([(0, 0, 0), (0, 1, 0)], [door, game.stone])
    game.rest()
    assert column(game, 2) == [door, game.stone] and "(0, 0, 0) has no room" in caplog.text


@pytest.mark.parametrize("height", [2, 3, 4, 70])
def test_a_column_that_is_filled_with_doors_is_made_of_whole_ones(game, door, height, caplog):
    game.voxels.fill(vx.Box((0, 0, 0), (2, height, 1)), door)
    game.rest()
    expected = [door, door(half="top")] * ((height + 1) // 2) + [0]
    assert column(game, len(expected)) == column(game, len(expected), x=1) == expected
    assert not caplog.text


def test_a_state_that_is_set_on_the_top_half_need_not_name_it(game, door):
    game.voxels.set(0, 0, 0, door)
    game.step()
    game.voxels.set(0, 1, 0, door(open=True))
    game.step()
    assert column(game, 3) == [door(open=True), door(open=True, half="top"), 0]


def test_a_plain_liquid_gives_way_as_a_liquid_block_does(game, sand, door):
    game.floor()
    game.step()
    sea = game.voxels.palette.add(vx.Role("sea", "#00f", material=vx.RoleMaterial(liquid=True)))
    game.voxels.fill(vx.Box((0, 0, 0), (2, 3, 1)), sea)
    game.voxels.set_many([(0, 3, 0), (1, 0, 0)], [sand, door])
    game.rest()
    assert column(game, 4) == [sand, sea, sea, 0]
    assert column(game, 3, x=1) == [door, door(half="top"), sea]


def test_it_crushes_plants_and_nothing_else(game, sand):
    add = game.blocks.add
    poppy = add("poppy", shape="cross")
    others = [
        add("torch", solid=False),
        add("cactus", shape="cross", solid=True),
        add("bush", shape="cross", components=lambda: [tecs.Name("bush")]),
        add("tumbleweed", shape="cross", falls=True),
    ]
    removed = game.listen(game.blocks.on_removed, poppy)
    game.floor()
    for x, block in enumerate([poppy, *others]):
        game.voxels.set_many([(x, 0, 0), (x, 4, 0)], [block, sand])
    game.rest()
    assert column(game, 2) == [sand, 0] and removed == [[((0, 0, 0), sand, poppy)]]
    assert [column(game, 2, x) for x in range(1, 5)] == [[block, sand] for block in others]


def test_a_flooded_block_leaves_its_liquid_behind(game):
    anvil = game.blocks.add("anvil", shape="slab", falls=True, floods=game.water())
    game.floor()
    game.voxels.set(0, 4, 0, anvil(flooded=True))
    game.rest()
    assert column(game, 1) == [anvil]
