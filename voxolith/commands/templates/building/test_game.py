"""Plays the game with no window."""

from game import build

from tecs import Transform3D


def test_the_player_digs_a_hole_and_falls_in(voxolith_app):
    app = voxolith_app
    player = build(app)
    app.streamer.settle()  # wait for the land
    start = app.world.get(player, Transform3D).position

    app.input.move_pointer(0, 1000)  # look down
    app.step()
    app.input.tap("dig")
    for _ in range(60):
        app.world.update(1 / 60)  # a step that draws nothing

    assert app.world.get(player, Transform3D).position[1] == start[1] - 1
