import pytest

import tecs
from tecs import Phase, World


def logged(world, log, name, **options):
    def run(dt):
        log.append(name)

    world.add_system(run, name=name, **options)
    return run


def test_phases_run_in_order_and_two_run_once():
    world, log = World(), []
    for phase in reversed(Phase):
        logged(world, log, phase.name, phase=phase)
    for step in (
        world.update,
        world.update,
        lambda _: world.shutdown(),
        lambda _: world.shutdown(),
    ):
        step(1 / 60)
    names = [phase.name for phase in Phase]
    assert log == names[:-1] + names[1:]


def test_fixed_steps():
    world, steps = World(), []
    world.add_system(steps.append, phase=Phase.FIXED_UPDATE)
    for _ in range(144):
        world.update(1 / 144)
    assert steps == [1 / 60] * 60
    time = world.resources[tecs.Time]
    time.fixed_step = 0.5
    world.update(100.125)
    assert steps[60:] == [0.5] * 10 and time.fraction == pytest.approx(0.25)


def test_order_conditions_and_removal(caplog):
    world, log = World(), []
    logged(world, log, "engine", late=True)
    logged(world, log, "d", after=["c", "engine"])
    b = logged(world, log, "b")
    logged(world, log, "a", before=b, after="typo")
    logged(world, log, "c", run_if=lambda: "d" not in log)
    with pytest.raises(ValueError, match=r"cycle: .*loop"):
        logged(world, log, "loop", before="a", after="b")
    with pytest.raises(ValueError, match="already"):
        logged(world, log, "a")
    world.update(0)
    world.remove_system(b)
    world.update(0)
    assert log == ["a", "b", "c", "engine", "d", "a", "engine", "d"]
    assert caplog.text.count("typo") == 1
    assert world.system_times()["c"] == 0 and "tecs.hierarchy" in world.system_times()


def test_an_error_names_the_system_and_leaves_no_scope_open():
    world, held = World(), []
    entity = world.spawn()

    def broken(dt):
        held.append(iter(world.new_query()))
        next(held[0])
        world.despawn(entity)
        raise KeyError

    world.add_system(broken)
    with pytest.raises(KeyError) as caught:
        world.update(0)
    assert "broken" in caught.value.__notes__[0] and not world.is_alive(entity)


def test_refresh_runs_derived_systems_and_leaves_the_callers_scope_open():
    world, log = World(), []
    logged(world, log, "draw", phase=Phase.RENDER, derived=True)
    logged(world, log, "pose", phase=Phase.POST_UPDATE, derived=True)
    logged(world, log, "game", phase=Phase.POST_UPDATE)
    with world.defer():
        entity = world.spawn(tecs.Name)
        world.refresh()
        assert not world.has(entity, tecs.Name)
    assert log == ["pose", "draw"] and world.resources[tecs.Time].frame == 0


def test_ttl_plugins_and_nested_updates():
    world, calls = World(), []
    entity = world.spawn(tecs.TTL(0.5))
    for _ in range(30):
        assert world.is_alive(entity)
        world.add_plugin(calls.append)
        world.update(1 / 60)
    assert not world.is_alive(entity) and calls == [world]
    world.add_system(world.update)
    with pytest.raises(RuntimeError, match="from a system"):
        world.update(0)


def test_a_function_with_the_wrong_arguments_is_refused_at_the_call():
    world, seen = World(), []
    for run in (lambda: 0, lambda world, dt: 0, lambda *, dt: 0):
        with pytest.raises(TypeError, match="one argument, dt"):
            world.add_system(run)
    with pytest.raises(TypeError, match="no arguments"):
        world.add_system(seen.append, run_if=lambda dt: True)
    world.add_system(seen.append, run_if=lambda enough=True: enough)
    world.add_system(int)  # it has no signature
    world.update(0.5)
    assert seen == [0.5]


def test_after_frame_is_refused_once_no_frame_will_end():
    world = World()
    world.shutdown()
    with pytest.raises(RuntimeError, match="has shut down"):
        world.after_frame(print)
