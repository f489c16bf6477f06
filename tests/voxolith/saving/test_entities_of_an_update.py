"""The tutorial's way to add an entity to a game that already has saves."""

import voxolith as vx
from tecs import EntityKey, Name, Phase


def test_a_startup_system_adds_what_the_save_lacks_once(tmp_path):
    path = tmp_path / "world.vxw"
    with vx.App(headless=True) as app:
        hero = app.world.spawn(EntityKey("hero"))
        app.save(path)

    for _ in range(2):
        with vx.App(headless=True) as app:
            world = app.world

            def open_shop(dt, world=world):
                if not world.by_key("shop"):
                    world.spawn(EntityKey("shop"), Name("shop"))

            world.spawn(Name("replaced by the load"))
            assert world.spawn(EntityKey("hero")) != hero
            world.add_system(open_shop, phase=Phase.STARTUP)
            app.load(path, remap=True)
            app.step()
            assert world.by_key("hero") == hero
            assert world.new_query(Name).entities().tolist() == [world.by_key("shop")]
            app.save(path)
