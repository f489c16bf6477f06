import dataclasses
import enum
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

import tecs
from tecs import AssetError, ChildOf, EntityKey, Name, Transform3D, World, component
from tecs.ecs._builtin import Ephemeral
from tecs.ecs._component import INFOS
from tecs.ecs._container import seal, unseal


class Mood(enum.Enum):
    CALM = 1
    CROSS = 2


@dataclasses.dataclass
class Item:
    mood: Mood


@component
class Pack:
    items: list[Item] = dataclasses.field(default_factory=list)
    anything: object = None


@component(transient=True)
class Cache:
    handle: object = None


def reloaded(world):
    other = World()
    other.load_snapshot(world.save_snapshot())
    return other


def small_world():
    world = World()
    parent = world.spawn(Transform3D((1, 2, 3)), EntityKey("a"), Pack([Item(Mood.CROSS)], b"x"))
    world.spawn(ChildOf(parent), Name("kid"), EntityKey("b"))
    world.despawn(world.spawn())
    return world


def test_values_of_every_kind_survive():
    plain = [None, 2**80, -0.5, "é\ud800", (1, [2]), {(1, 2): {3}}, b"\0\xff", Path("a/b"), True]
    arrays = [np.arange(6, dtype=">i2").reshape(2, 3).T, np.empty((0, 3)), np.array(["ab"])]
    world = World()
    entity = world.spawn(Pack([Item(Mood.CROSS)], [plain, arrays, np.float16(3)]), Cache(print))
    other = reloaded(world)
    pack = other.get(entity, Pack)
    assert pack.items == [Item(Mood.CROSS)] and pack.anything[0] == plain
    assert all(map(np.array_equal, pack.anything[1], arrays))
    assert type(pack.anything[2]) is np.float16
    assert not other.has(entity, Cache)


def test_a_new_process_reads_it(tmp_path):
    world = World()
    world.spawn(ChildOf(world.spawn(Transform3D((1, 2, 3)), EntityKey("a"))))
    (tmp_path / "s").write_bytes(world.save_snapshot())
    code = """import sys, tecs
w = tecs.World(); w.load_snapshot(open(sys.argv[1], "rb").read()); w.update(0.1); e = w.by_key("a")
print(w.get(e, tecs.Transform3D).position, w.children(e), {"panda3d", "numba"} & set(sys.modules))
"""
    out = subprocess.check_output([sys.executable, "-c", code, tmp_path / "s"], text=True)
    assert out == "[1. 2. 3.] [2] set()\n"


def test_a_shared_asset_is_stored_once_and_stays_shared():
    @component(frozen=True, eq=False)
    class Shape:
        corners: object

    calls = []
    tecs.register_codec(
        Shape, serialize=lambda s: calls.append(s) or s.corners, deserialize=lambda c: Shape(c)
    )
    world, shape = World(), Shape(np.arange(9))
    ids = world.batch_spawn(10_000, shape)
    holder = world.spawn(shape, Pack(anything=shape))
    other = reloaded(world)
    loaded = other.get(holder, Shape)
    assert calls == [shape] and loaded.corners.tolist() == list(range(9))
    assert other.get(holder, Pack).anything is loaded
    assert all(each is loaded for each in other.gather(ids, Shape))


def test_codecs_of_numeric_and_scalar_components():
    @component(serialize=lambda v: v.x * 2, deserialize=lambda x: Doubled(x))
    class Doubled:
        x: int = 0

    @component(scalar=True, serialize=str.upper, deserialize=lambda s: s + "!")
    class Shout:
        text: str = ""

    world = World()
    ids = world.batch_spawn(2, Doubled([3, 4]), Shout("hi"))
    other = reloaded(world)
    assert other.gather(ids, Doubled).x.tolist() == [6, 8]
    assert other.get(ids[1], Shout) == "HI!"


def test_resources_and_the_clock():
    @dataclasses.dataclass
    class Score:
        points: int

    tecs.register_codec(Score, resource=True)
    world = World()
    world.resources.add(Score(4))
    world.resources.add(Item(Mood.CALM))
    world.update(1.25 / 60)
    other = reloaded(world)
    assert other.resources[Score] == Score(4) and Item not in other.resources
    assert other.resources[tecs.Time].fraction == pytest.approx(0.25)


def test_ephemeral_entities_are_left_out_and_their_ids_are_not_reissued():
    @tecs.relationship(exclusive=True)
    class Aims:
        at: int

    world = World()
    part = world.spawn(Ephemeral, Pack(anything=print))
    below, hunter = world.spawn(ChildOf(part)), world.spawn(Aims(part))
    other = reloaded(world)
    assert [other.is_alive(e) for e in (part, below, hunter)] == [False, False, True]
    assert not other.has(hunter, Aims)
    assert {part, below, hunter}.isdisjoint(other.batch_spawn(5).tolist())


def test_queries_counts_and_events_across_a_load():
    world, seen = small_world(), []
    query = world.new_query(Transform3D, on_removed=lambda ids: world.despawn(ids[0]))
    [archetype] = query
    counts = archetype.write_count(Transform3D), archetype.structure_count
    world.observe(tecs.SnapshotLoaded, lambda _: seen.append(query.count()))
    world.load_snapshot(world.save_snapshot())
    assert seen == [1] and list(query) == [archetype]
    assert archetype.write_count(Transform3D) > counts[0] and archetype.structure_count > counts[1]


def version(fields, **options):
    defaults = {name: default for name, (_, default) in fields.items() if default is not None}
    members = {"__annotations__": {name: kind for name, (kind, _) in fields.items()}} | defaults
    return component(name="Evolving", **options)(type("Evolving", (), members))


def evolve(old, given, new, **options):
    world = World()
    ids = world.batch_spawn(3, version(old)(**given))
    data, cls, other = world.save_snapshot(), version(new, **options), World()
    other.load_snapshot(data)
    return other.get(ids[2], cls)


@pytest.mark.parametrize("before", [{}, {"note": (str, "")}])
@pytest.mark.parametrize("after", [{}, {"title": (str, "t")}])
def test_fields_match_by_name_whatever_the_storage(before, after):
    old = {"hp": (int, 0), "gone": (float, 1.0)} | before
    value = evolve(old, {"hp": 7}, {"armour": (int, 3), "hp": (float, 0.0)} | after)
    assert (value.hp, value.armour) == (7, 3)
    renamed = {"health": (int, 0)} | after
    assert evolve(old, {"hp": 7}, renamed, migrate=lambda f: {"health": f["hp"] * 2}).health == 14


def test_tags_gain_fields_and_impossible_migrations_are_refused():
    assert evolve({}, {}, {"n": (int, 5)}).n == 5
    with pytest.raises(AssetError, match=r"Evolving.*'n' was not saved"):
        evolve({}, {}, {"n": (int, None)})
    with pytest.raises(AssetError, match="saved with shape"):
        evolve({"n": (float, 1.0)}, {}, {"n": (tecs.Vec3, (0, 0, 0))})


def test_two_classes_with_one_name():
    one, two = (component(type("Twin", (), {"__module__": module})) for module in ("m1", "m2"))
    world = World()
    a, b = world.spawn(one), world.spawn(two)
    other = reloaded(world)
    assert other.has(a, one) and other.has(b, two) and not other.has(a, two)
    world.spawn(component(type("Twin", (), {"__module__": "m1"})))
    with pytest.raises(TypeError, match="two classes are called 'Twin'"):
        world.save_snapshot()


def test_what_cannot_be_saved_is_named():
    world, loop = World(), []
    entity = world.spawn(Pack(anything=print))
    with pytest.raises(TypeError, match=r"Pack.*has no codec"):
        world.save_snapshot()
    loop.append(loop)
    world.set(entity, Pack(anything=loop))
    with pytest.raises(TypeError, match=r"Pack.*contains itself"):
        world.save_snapshot()
    with pytest.raises(ValueError, match="transient"):
        tecs.register_codec(Cache, serialize=str, deserialize=Cache)
    with world.defer():
        world.spawn()
        with pytest.raises(RuntimeError):
            world.save_snapshot()
        with pytest.raises(RuntimeError):
            world.load_snapshot(b"")


def test_damage_is_refused_and_changes_nothing():
    world = small_world()
    data = world.save_snapshot()
    for i in range(0, len(data), 3):
        for damaged in (data[:i], data[:i] + bytes([data[i] ^ 4]) + data[i + 1 :]):
            with pytest.raises(AssetError):
                world.load_snapshot(damaged)
    with pytest.raises(AssetError, match="version is 2"):
        world.load_snapshot(data[:8] + b"\2" + data[9:])
    with pytest.raises(AssetError, match="max_bytes"):
        world.load_snapshot(data, max_bytes=100)
    understated = struct.pack("<8sIQQ", b"TECSSNAP", 1, 2, 2) + zlib.compress(bytes(10**6))
    with pytest.raises(AssetError, match="size"):
        world.load_snapshot(understated + struct.pack("<I", zlib.crc32(understated)))
    assert world.save_snapshot() == data


def test_an_unknown_component_and_a_failing_codec_are_refused():
    def missing(name):
        raise AssetError(f"{name} is gone")

    @component(serialize=lambda v: v.path, deserialize=missing)
    class Sound:
        path: str = "bang.ogg"

    world = small_world()
    data = world.save_snapshot()
    manifest, arrays = unseal(memoryview(data), 10**6)
    manifest["types"][0] = ["system", "os"]
    with pytest.raises(AssetError, match=r"'system'.*not registered"):
        world.load_snapshot(seal(manifest, arrays))
    other = World()
    other.spawn(Sound)
    with pytest.raises(AssetError, match=r"Sound: bang\.ogg is gone"):
        world.load_snapshot(other.save_snapshot())
    assert world.save_snapshot() == data


def test_a_wrong_manifest_or_array_either_loads_or_is_refused_whole():
    data = small_world().save_snapshot()
    manifest, arrays = unseal(memoryview(data), 10**6)

    def slots(node):
        for key in range(len(node)) if isinstance(node, list) else node:
            yield node, key
            if isinstance(node[key], list | dict):
                yield from slots(node[key])

    del manifest["arrays"]
    wrong = [(slot, bad) for slot in slots(manifest) for bad in (-1, 2, None, [], "x")]
    for i, array in enumerate(arrays):
        wrong += [((arrays, i), bad) for bad in (array[:0], array * 0 + 2, array * 0, array[None])]
    refused = 0
    for (node, key), bad in wrong:
        world, good = small_world(), node[key]
        node[key] = bad
        try:
            world.load_snapshot(seal(manifest, arrays))
            world.batch_despawn(world.new_query())
        except AssetError:
            refused += 1
            assert world.save_snapshot() == data
        node[key] = good
    assert refused > len(wrong) / 2


def test_a_games_class_is_never_taken_for_the_engines_of_the_same_name():
    world = World()
    world.spawn(theirs := component(type("TTL", (), {"__module__": "before"})))
    data = world.save_snapshot()
    theirs.__module__ = "after"
    other = World()
    other.spawn(tecs.TTL(1))
    other.load_snapshot(data)
    assert other.has(1, theirs)
    del INFOS[theirs]
    with pytest.raises(tecs.AssetError, match=r"'TTL' .* is not registered"):
        other.load_snapshot(data)


def test_a_transient_relationship_is_left_out():
    @tecs.relationship(transient=True)
    class Sees:
        other: int

    world = World()
    watcher = world.spawn(Sees(seen := world.spawn()))
    other = reloaded(world)
    assert other.is_alive(watcher) and other.is_alive(seen) and not other.has(watcher, Sees)
