import pytest

import tecs
from tecs import Phase, Spawned, Transform3D
from tecs.ecs import Additions


class Score:
    pass


def test_a_games_code_is_taken_out_and_can_come_again():
    calls = []

    def add(name, world):
        world.add_system(lambda dt: calls.append(f"{name} system"), name=name)
        world.add_system(lambda dt: calls.append(f"{name} shutdown"), phase=Phase.SHUTDOWN)
        world.observe(Spawned, lambda event: calls.append(f"{name} observer"))
        world.new_query(Transform3D, on_added=lambda ids: calls.append(f"{name} query"))

    def game(app):
        add("game", app.world)
        app.world.resources.add(Score())

    def frame():
        calls.clear()
        entity = app.world.spawn(Transform3D)
        app.step()
        app.world.despawn(entity)
        return {call.split()[0] for call in calls}, len(calls)

    with tecs.App(headless=True) as app:
        add("tool", app.world)
        for _ in range(2):
            additions = Additions(app.world)
            app.add_plugin(game)
            app.hud.text("note", "Soon gone", seconds=0.02)  # whose system is the engine's
            assert frame()[0] == {"tool", "game"} and app.hud.names == ("note",)
            additions.remove()
            assert frame() == ({"tool"}, 3) and Score not in app.world.resources
            assert app.hud.names == ()
        calls.clear()
    assert calls == ["tool shutdown"]


def test_a_games_error_handler_is_taken_out():
    world = tecs.World()
    world.add_system(lambda dt: 1 / 0)
    additions = Additions(world)
    world.catch_errors(lambda error: True)
    world.update(0)
    additions.remove()
    with pytest.raises(ZeroDivisionError):
        world.update(0)
