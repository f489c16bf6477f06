import numpy as np
import pytest
from pytest import approx

from tecs import ChildOf, Transform3D
from voxolith import Box, Character, Sensor


def steps(s, count):
    for _ in range(count):
        s.app.step(0.1)


@pytest.fixture
def floor(s):
    s.fill_box(Box((-8, -1, -8), (8, 0, 8)), s.add_color("gray"))
    return s


def test_play_starts_at_the_first_start_in_view_and_a_fall_returns_there(floor):
    s, world = floor, floor.app.world
    s.add_player_start((-5, 0, -5), hidden=True)
    start = s.add_player_start((1, 0, 2), pitch_degrees=20)
    s.add_player_start((5, 0, 5))
    s.set_parent(start, group := s.add_group())
    s.set(group, position=(3, 0, -4), yaw_degrees=90)
    assert s.player_start == start
    at = 5, 0, -5
    s.play()
    for _ in range(2):
        steps(s, 2)
        assert world.get(s.player, Transform3D).position == approx(at, abs=0.01)
        assert world.get(s.app.camera, Transform3D).forward == approx((-1, 0, 0), abs=1e-5)
        world.get_mut(s.app.camera, Transform3D).rotation = (0, 0, 0, 1)
        world.get_mut(s.player, Transform3D).position = (20, -25, 0)
        steps(s, 2)
        assert world.get(s.player, Transform3D).position[1] < -25
        steps(s, 8)
    assert [message.text for message in s.messages] == ["The player fell out of the world"] * 2
    world.set(s.player, Transform3D((0, 9, 0)), Character(velocity=(9, 9, 9)))
    s.respawn()
    assert not world.get(s.player, Character).velocity.any()
    s.stop()
    with pytest.raises(ValueError, match="no player"):
        s.respawn()
    s.play((-2, 0, 6))
    assert world.get(s.player, Transform3D).position == approx((-2, 0, 6))


def test_sensors_notice_the_player_only_in_play(floor):
    s, world = floor, floor.app.world
    s.add_player_start((0, 0, 0))
    gate = s.add_sensor((4, 1, 0), (1, 2, 6), name="gate")
    s.add_sensor((5, 1, 2.9), 3, shape="sphere", tag="near")
    s.add_sensor((4, 1, 0), hidden=True)
    assert not world.new_query(Sensor).count()
    s.play()
    for place, entered in [((4, 0, -3.5), []), ((4, 0, -2.5), ["gate"]), ((6, 0, 2.9), ["near"])]:
        s.messages.clear()
        world.get_mut(s.player, Transform3D).position = place
        steps(s, 2)
        assert [m.text.removeprefix("The player entered ") for m in s.messages] == entered
    s.stop()
    assert not world.has(s.item(gate).entity, Sensor)


@pytest.mark.parametrize("spelling", ["RigidBody", "voxolith.RigidBody"])
def test_a_body_rests_while_it_is_edited_and_falls_out_of_its_group_in_play(
    floor, folder, spelling
):
    s, world = floor, floor.app.world
    crate = s.add_instance(folder / "a.vox", (0, 9, 0), components={spelling: {"mass": 2}})
    lamp = s.add_light((0, 14, 0))
    s.set_parent(lamp, crate)
    s.group(crate)
    s.set_field(crate, "RigidBody", "friction", 0.5)
    s.add_component(crate, "voxolith.RigidBody")
    assert s.item(crate).values["components"] == {spelling: {"mass": 2, "friction": 0.5}}

    def heights():
        return [world.get(entity, Transform3D).position[1] for entity in s.entities([crate, lamp])]

    steps(s, 4)
    assert heights() == [9, 14]
    s.play((6, 0, 6))
    steps(s, 4)
    assert heights()[0] < 8 and np.ptp(heights()) == approx(5, abs=0.01)
    s.stop()
    steps(s, 4)
    assert heights() == [9, 14] and not world.new_query(ChildOf).count()
