"""What the ECS offers a plugin."""

import numpy as np
import pytest

import tecs
from tecs import Name, RowTracker, Transform3D, World


@tecs.component(on_insert=lambda label: Label(label.text.upper()))
class Label:
    text: str


@tecs.component(plugin="game.burning")
class Fuel:
    seconds: float
    flame: tecs.Vec3 = (0, 0, 0)


def test_on_insert_chooses_what_is_stored():
    world = World()
    entity = world.spawn(Label("a"))
    assert world.get(entity, Label).text == "A"
    world.set(entity, Label("b"))
    assert world.get(entity, Label).text == "B"


def test_on_insert_is_refused_where_it_could_not_run():
    with pytest.raises(TypeError, match="object component"):

        @tecs.component(on_insert=lambda value: value)
        class Refused:
            x: float = 0

    assert not any(name.endswith("Refused") for name in tecs.component_types())


def test_a_component_without_its_plugin_warns_once(caplog):
    world, served = World(), World()
    served.add_plugin(lambda world: None, name="game.burning")
    for each in (served, world):
        each.spawn(Fuel(1))
        each.update(0)
        each.spawn(Fuel(1), Name)
        each.update(0)
    assert caplog.messages == [
        "Fuel does nothing in this world, which lacks the plugin game.burning"
    ]


def test_locate_leaves_out_the_dead_and_the_staged():
    world = World()
    ids = [world.spawn(Fuel(i), *[Name] * (i % 2)) for i in range(6)]
    world.despawn(ids[2])
    with world.defer():
        staged = world.spawn(Fuel(9))
        asked = np.array([ids[5], ids[2], staged, ids[0], ids[3]])
        found = world.locate(asked)
        assert world.is_deferring and world.is_staged(staged) and not world.is_staged(ids[0])
        assert world.are_alive(asked).tolist() == [True, False, True, True, True]
        seconds = {
            int(place): float(archetype.get(Fuel).seconds[row])
            for archetype, rows, places in found
            for row, place in zip(rows, places, strict=True)
        }
    assert seconds == {0: 5, 3: 0, 4: 3} and not world.is_deferring


def test_reflection():
    world = World()
    assert tecs.component_types()["Transform3D"] is Transform3D
    assert world.components_of(world.spawn(Name, Fuel(1))) == [Fuel, Name]
    assert tecs.component_fields(Fuel) == (
        ("seconds", float, False, np.float32, ()),
        ("flame", tecs.Vec3, True, np.float32, (3,)),
    )
    assert tecs.component_fields(Label) == (("text", str, False, None, ()),)


def test_after_changes_waits_for_what_is_staged():
    world, seen = World(), []
    with world.defer():
        world.after_changes(lambda: seen.append("now"))
        entity = world.spawn(Name)
        world.after_changes(lambda: seen.append(world.has(entity, Name)))
        assert seen == ["now"]
    assert seen == ["now", True]


@pytest.mark.parametrize("seed", range(8))
def test_a_row_tracker_agrees_with_comparing_every_row(seed):
    rng, world = np.random.default_rng(seed), World()
    ids = [world.spawn(Fuel(0), Label("a")) for _ in range(5)]
    archetype = world.locate(ids)[0].archetype
    tracker, before = RowTracker(archetype, Fuel, Label), []
    for _ in range(60):
        for action in rng.integers(0, 5, rng.integers(0, 4)):
            entity = ids[rng.integers(len(ids))]
            if action == 0:
                ids.append(world.spawn(Fuel(1), Label("b")))
            elif action == 1 and len(ids) > 1:
                ids.remove(entity)
                world.despawn(entity)
            elif action == 2:
                world.get_mut(entity, Fuel).flame = (0, rng.integers(2), 0)
            else:
                world.set(entity, Label("c"))
        now = [
            (e, world.get(e, Fuel).flame.tolist(), id(label := world.get(e, Label)), label)
            for e in archetype.entities.tolist()
        ]
        rows, left = tracker.take()
        assert rows.tolist() == [i for i, row in enumerate(now) if before[i : i + 1] != [row]]
        assert left.tolist() == [r[0] for i, r in enumerate(before) if now[i : i + 1] != [r]]
        assert not tracker.is_stale
        before = now


def test_warm_up_runs_each_job_once_and_reports_progress():
    world, calls, fractions = World(), [], []

    def job():
        calls.append(1)

    world.add_warm_up(job)
    world.add_warm_up(job)
    world.warm_up(fractions.append)
    assert calls == [1] and fractions == [0, 0.5, 1]
    with pytest.raises(TypeError, match="no arguments"):
        world.add_warm_up(lambda dt: None)
