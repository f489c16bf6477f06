"""A save meets the next version of its game."""

import dataclasses
import random
import shutil
from typing import Annotated, Any, TypedDict

import numpy as np
import pytest
from numpy.typing import NDArray

import tecs
import voxolith as vx
from tecs import AssetError, EntityKey
from tests.corpus import ROOT
from voxolith import Box, CellValue, Role, RoleMaterial

STONE, LAVA, MOSS = Role("stone", "#888"), Role("lava", "#f40"), Role("moss", "#284")
HERE, AWAY = Box((-20, -6, -20), (20, 6, 20)), Box((5000, -6, 0), (5040, 6, 40))


@tecs.component(name="remap.Hand")
class Hand:
    value: CellValue = 0
    count: int = 0
    belt: Annotated[CellValue, tecs.Numeric(np.uint8, (3,))] = (0, 0, 0)


@dataclasses.dataclass(frozen=True)
class Stack:
    value: CellValue
    count: int


class Recipe(TypedDict):
    gives: CellValue
    count: int


@tecs.component(name="remap.Chest")
class Chest:
    one: CellValue | None = None
    row: "list[CellValue]" = ()
    seen: frozenset[CellValue] = frozenset()
    pairs: tuple[tuple[CellValue, int], ...] = ()
    counts: dict[CellValue, int] | None = None
    named: dict[str, list["CellValue"]] | None = None
    either: CellValue | list[int] = 0
    stacks: list[Stack] = ()
    recipe: Recipe | None = None
    grid: NDArray[CellValue] = None
    plain: Any = None


@tecs.component(name="remap.Favorite", scalar=True)
class Favorite:
    value: CellValue = 0


@tecs.component(name="remap.Wishes", scalar=True)
class Wishes:
    value: list[CellValue]


@tecs.component(name="remap.Coded", serialize=lambda it: it.value, deserialize=lambda v: Coded(v))
class Coded:
    value: CellValue = 0


@tecs.relationship(name="remap.Owes")
class Owes:
    other: int
    value: CellValue = 0


@dataclasses.dataclass
class Unlocked:
    values: set[CellValue]


tecs.register_codec(Unlocked, name="remap.Unlocked", resource=True)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.vxw"


@pytest.fixture
def game():
    """Opens a game that defines these roles, colors and models, in this order."""
    opened = []

    def start(*definitions):
        opened.append(app := vx.App(headless=True))
        for it in definitions:
            palette = app.voxels.palette
            palette.allocate_for(it) if isinstance(it, vx.EntityModel) else palette.add(it)
        return app

    yield start
    for app in opened:
        app.close()


def model(*colors):
    roles = [Role(f"color.{i}", color) for i, color in enumerate(colors)]
    return vx.EntityModel.from_array(
        np.arange(1, len(roles) + 1).reshape(-1, 1, 1), roles, (0,) * 3
    )


def lay_out(app, path):
    """Save a row with every value in it."""
    count = len(app.voxels.palette)
    app.voxels.write((0, 0, 0), np.arange(1, count + 1).reshape(-1, 1, 1))
    app.save(path)
    return Box((0, 0, 0), (count, 1, 1))


def moved_to(app, path, row):
    app.load(path, remap=True)
    return app.voxels.read(row).ravel().tolist()


def ground(value):
    def flat(box):
        y = np.arange(box.lo[1], box.hi[1])[:, None]
        return np.broadcast_to(np.where(y < 0, value, 0), box.size)

    return flat


@pytest.mark.parametrize("seed", range(12))
def test_every_cell_keeps_its_meaning_through_many_versions(game, path, seed):
    rng, cells = random.Random(seed), np.random.default_rng(seed)
    streamed, serial = seed % 2, iter(range(10**6))

    def color():
        return f"#{rng.getrandbits(24):06x}"

    def invent():
        if rng.random() < 0.25:
            return model(color(), color())
        return Role(f"role {next(serial)}", color())

    def meaning(app, value):
        role = app.voxels.palette.original(value) if value else None
        return role and (role if role.id.startswith(("color.", "#")) else role.id)

    def meanings(app):
        values = np.stack([app.voxels.read(box, load=True) for box in (HERE, AWAY)])
        hand = app.world.get(app.world.by_key("hero"), Hand)
        table = np.fromiter((meaning(app, v) for v in range(len(app.voxels.palette) + 1)), object)
        return table[values].tolist(), table[[hand.value, *hand.belt]].tolist(), hand.count

    definitions = [STONE, *(invent() for _ in range(6))]
    looks, painted, expected = {}, {}, None
    for _ in range(4):
        app = game(*definitions)
        voxels, palette = app.voxels, app.voxels.palette
        if streamed:
            app.stream(ground(palette.add(STONE)), radius=8)
        defined = [meaning(app, value) for value in range(1, len(palette) + 1)]
        looks |= {name: role.color for name, role in zip(defined, palette.roles, strict=True)}
        if expected is None:
            app.world.spawn(EntityKey("hero"), Hand)
        else:
            app.load(path, remap=True)
            assert meanings(app) == expected
            assert [meaning(app, v) for v in range(1, len(defined) + 1)] == defined
            now = {meaning(app, v): palette[v].color for v in range(1, len(palette) + 1)}
            assert now == looks | painted

        app.step()
        palette.add(color())
        voxels.stamp(model(color(), color(), color()), (3, 3, 3))
        looks = {meaning(app, v): palette[v].color for v in range(1, len(palette) + 1)}
        for box in (HERE, AWAY):
            corner = np.add(box.lo, cells.integers(0, (28, 4, 28)))
            voxels.write(corner, cells.integers(0, len(palette) + 1, (12, 8, 12)))
        value = rng.randint(1, len(palette))
        palette.set_color(value, color())
        painted[meaning(app, value)] = palette[value].color
        value, *belt = cells.integers(0, len(palette) + 1, 4).tolist()
        app.world.set(app.world.by_key("hero"), Hand(value, 2, belt))
        expected = meanings(app)
        if streamed:
            app.streamer.settle()
        app.save(path)

        others = [it for it in definitions if it is not STONE and rng.random() < 0.75]
        others = [
            Role(it.id, color()) if isinstance(it, Role) and rng.random() < 0.4 else it
            for it in others
        ]
        definitions = [STONE, *others, invent(), invent()]
        rng.shuffle(definitions)


@pytest.mark.parametrize(
    ("old", "new", "values"),
    [
        ([STONE, LAVA], [LAVA, STONE], [2, 1]),
        ([STONE, LAVA], [MOSS, Role("lava", "#00f"), STONE], [3, 2]),
        ([STONE, LAVA], [STONE, MOSS], [1, 3]),  # one went and another came
        ([STONE, LAVA], [STONE, Role("magma", "#f40")], [1, 2]),
        ([STONE, "#111", LAVA], [MOSS, STONE, "#222", LAVA], [2, 3, 4]),
        (["#111", "#222"], ["#333", "#222", "#444"], [1, 2]),
        (["#111", STONE], [STONE, "#222"], [3, 1]),
        ([STONE, "#111"], [STONE, MOSS], [1, 3]),
        ([Role("a", "#111"), Role("a", "#222")], [Role("a", "#222"), Role("a", "#333")], [2, 1]),
        ([model("#111", "#222"), STONE], [STONE, model("#111", "#222")], [2, 3, 1]),
        ([model("#111", "#222")], [model("#111", "#333")], [3, 4]),
        ([STONE, model("#111"), "#222"], [], [1, 2, 3]),
    ],
)
def test_roles_match_by_content_then_id_then_order(game, path, caplog, old, new, values):
    before, app = game(*old), game(*new)
    row, defined = lay_out(before, path), app.voxels.palette.roles
    assert moved_to(app, path, row) == values and not caplog.text
    roles = app.voxels.palette.roles
    assert roles[: len(defined)] == defined
    for saved, value in zip(before.voxels.palette, values, strict=True):
        assert value <= len(defined) or roles[value - 1] == saved


def test_a_color_that_play_added_or_the_game_lost_is_never_taken_for_a_new_one(game, path):
    first = game(STONE)
    first.step()
    first.voxels.palette.add("#123")
    row = lay_out(first, path)
    second = game(STONE, "#456")
    assert moved_to(second, path, row) == [1, 3]
    second.save(path)
    assert moved_to(game(STONE, "#456", "#789"), path, row) == [1, 4]


def test_the_game_defines_a_role_unless_play_changed_it(game, path):
    def start(moss, repaint):
        app = game(Role("stone", repaint), Role("lava", repaint), MOSS)
        app.voxels.palette.set_color(3, moss)
        return app, lambda: [role.color for role in app.voxels.palette]

    app, _ = start("#010", "#000")
    app.step()
    app.voxels.palette.set_color(2, "#00f")
    app.save(path)
    app, colors = start("#0f0", "#f00")
    for _ in range(2):  # the second load goes back on a change that was not saved
        app.load(path, remap=True)
        assert colors() == [(1, 0, 0), (0, 0, 1), (0, 1, 0)]
        app.voxels.palette.set_color(1, "#fff")


def test_every_kind_of_field_follows_the_cells(game, path):
    def everything(a, b):
        grid = np.array([[a, b], [0, 999]], np.uint16)
        named, recipe = {"x": [a, -1]}, Recipe(gives=a, count=1)
        chest = Chest(a, [a, b, 0], frozenset({a}), ((a, 1), (b, 2)), {a: 1, b: 2}, named, [1, 2])
        chest = dataclasses.replace(chest, stacks=[Stack(b, 2)], recipe=recipe, grid=grid, plain=1)
        return [Hand(a, 1, (b, a, 0)), chest, Favorite(b), Wishes([a]), Coded(a), Owes(1, b)]

    old, app = game(STONE, LAVA), game(MOSS, LAVA, STONE)
    entity = old.world.spawn(*everything(1, 2))
    old.world.spawn(Chest(grid=old.world.get(entity, Chest).grid), EntityKey("twin"))
    old.world.resources.add(Unlocked({1}))
    old.save(path)
    app.load(path, remap=True)
    hand, chest, favorite, wishes, coded, owes = everything(3, 2)
    get = app.world.get
    found = get(entity, Chest)
    assert found.grid.tolist() == chest.grid.tolist() and found.grid.dtype == np.uint16
    assert get(app.world.by_key("twin"), Chest).grid is found.grid
    assert dataclasses.replace(found, grid=None) == dataclasses.replace(chest, grid=None)
    assert [get(entity, kind) for kind in (Hand, Coded, Owes)] == [hand, coded, owes]
    assert (get(entity, Favorite), get(entity, Wishes)) == (favorite.value, wishes.value)
    assert app.world.resources[Unlocked] == Unlocked({3})


def test_a_field_that_becomes_a_cell_value_is_mapped_and_a_new_ones_default_is_not(game, path):
    @tecs.component(name="remap.Tool")
    class Old:
        block: np.uint8 = 0

    old = game(STONE)
    entity = old.world.spawn(Old(1))
    old.save(path)

    @tecs.component(name="remap.Tool", migrate=lambda saved: {"value": saved["block"]})
    class New:
        value: CellValue = 0
        spare: CellValue = 1

    app = game(*(Role(str(i), "#000") for i in range(300)), STONE)
    app.load(path, remap=True)
    assert app.world.get(entity, New) == New(301, 1)


@pytest.mark.parametrize("fault", ["narrow", "full"])
def test_what_does_not_fit_is_refused_and_changes_nothing(game, path, fault):
    old = game(STONE)
    old.world.spawn(Hand(belt=(1, 0, 0)))
    lay_out(old, path)
    app = game(MOSS)
    app.voxels.palette.allocate_run((LAVA,) * (300 if fault == "narrow" else 65534))
    roles = app.voxels.palette.roles
    with pytest.raises(AssetError, match="uint8 cannot hold" if fault == "narrow" else "is full"):
        app.load(path, remap=True)
    assert app.voxels.palette.roles == roles and not app.voxels.chunk_keys()


@pytest.mark.parametrize("streamed", [False, True])
def test_saving_only_the_cells_after_a_remap_leaves_a_file_that_agrees(game, path, streamed):
    old, app, later = game(STONE, LAVA), game(LAVA, STONE), game()
    if streamed:
        old.stream(ground(1), radius=8)
        app.stream(ground(2), radius=8)
    entity = old.world.spawn(Hand(1))
    row = lay_out(old, path)
    app.load(path, remap=True)
    vx.save_world(path, app.voxels)
    later.load(path)
    values = [*later.voxels.read(row).ravel(), later.world.get(entity, Hand).value]
    assert [later.voxels.palette[value] for value in values] == [STONE, LAVA, STONE]


def test_without_remap_the_warning_and_the_refusal_name_it(game, path, caplog):
    lay_out(game(STONE, LAVA), path)
    game(STONE, LAVA, MOSS).load(path)
    assert not caplog.records
    for app in (game(LAVA, STONE), game(Role("stone", "#fff"), LAVA)):
        caplog.clear()
        app.load(path)
        assert app.voxels.palette.roles == (STONE, LAVA)
        assert len(caplog.records) == 1 and "remap=True" in caplog.text
    old, app = game(STONE, LAVA), game(LAVA, STONE)
    old.stream(ground(1), radius=8)
    old.save(path)
    app.stream(ground(2), radius=8)
    with pytest.raises(AssetError, match="remap=True"):
        app.load(path)


def test_a_released_save_is_remapped(game, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/released", tmp_path / "game"))
    app = game(MOSS, Role("gold", "#fff"))
    voxels = app.voxels
    app.stream(vx.generators.Terrain(voxels.palette, seed=7), radius=8)
    app.load("endless.vxw", remap=True)
    column = voxels.read(Box((5, 0, 5), (6, 8, 6)), load=True).ravel()[[1, 3, 6, 7]]
    assert [voxels.palette[v].id for v in column] == ["stone.0", "stone.1", "dirt", "grass.1"]
    assert voxels.read(Box((-1, 11, 0), (0, 12, 1)), load=True).item() == 2
    assert voxels.palette[2] == Role("gold", "#fff")


@dataclasses.dataclass(frozen=True)
class Ore(RoleMaterial):
    drops: tuple[str, ...] = ()
    price: complex = 0


def test_a_materials_subclass_comes_back_with_its_fields(game, path, caplog):
    gold = Role("gold", "#fc0", material=Ore(hardness=3, drops=("nugget",)))
    old, app = game(gold), game()
    entity = vx.Entity("a", "b", vx.EntityModel.from_array([[[1]]], [gold]))
    shown = old.world.spawn(vx.VoxelInstance(entity))
    old.save(path)
    app.load(path)
    assert app.voxels.palette.roles == (gold,) and app.voxels.palette.hardness[1] == 3
    assert app.world.get(shown, vx.VoxelInstance).entity.model.roles == (gold,)
    assert not caplog.text


def test_a_subclass_says_what_it_loses(game, path, caplog):
    game(Role("gold", "#fc0", material=Ore(hardness=3, price=2j))).save(path)
    assert len(caplog.records) == 1 and "Ore.price is a complex" in caplog.text
    Ore.__qualname__ = "Renamed"
    try:
        assert vx.load_world(path).palette[1].material == RoleMaterial(hardness=3)
    finally:
        Ore.__qualname__ = "Ore"
    assert len(caplog.records) == 2 and "without drops" in caplog.text
