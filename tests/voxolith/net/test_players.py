"""The server moves each player by that player's input, and the client foresees it."""

import math

import numpy as np
import pytest
from pytest import approx

import voxolith as vx
from tecs import Phase, Time, Transform3D
from tecs.cameras import FirstPersonController
from tests.multiplayer import START, connection, mirrored, peer_of, place, player, yard
from voxolith import net
from voxolith.net._frames import Frame, encode_frames
from voxolith.net._protocol import Up

clean = pytest.mark.voxolith_network(loss=0)


def test_a_player_moves_in_the_frame_of_the_press_and_ends_where_the_server_says(voxolith_network):
    network = voxolith_network
    host = network.host(yard)
    one, two = network.join(mirrored), network.join(mirrored)
    network.run(0.3)
    one.input.press("move_forward")
    network.step()
    assert place(one, player(one))[2] < START[2] == place(host, peer_of(host, one).entity)[2]
    network.run(0.5)
    one.input.release("move_forward")
    network.run(1)
    there = place(host, peer_of(host, one).entity)
    assert there == approx((0.5, 0, 0.5 - 4.5 * 31 / 60), abs=0.25)
    assert place(one, player(one)) == approx(there, abs=1e-9)
    assert place(host, peer_of(host, two).entity).tolist() == list(START)
    others = set(two.world.new_query(vx.Player).entities().tolist()) - {player(two)}
    assert [place(two, other) for other in others] == [approx(there, abs=0.02)]


@clean
def test_the_prediction_is_the_game_played_alone_step_for_step(voxolith_network):
    network, rng = voxolith_network, np.random.default_rng(4)
    host, alone = network.host(yard), network.app()
    yard(alone)
    own = alone.world.spawn(vx.Player(can_crouch=True, can_fly=True), Transform3D(START))
    app = network.join(mirrored)
    network.run(0.5)
    before = net.client_of(app).corrections
    actions = ["move_right", "move_right", "move_forward", "move_back", "jump", "crouch", "fly"]
    highest = 0
    for _ in range(24):
        action, value = str(rng.choice(actions)), float(rng.random() < 0.7)
        for each in (app, alone):
            each.input.press(action, value)
        for _ in range(6):
            network.step()
            assert place(app, player(app)) == approx(place(alone, own), abs=1e-9)
        highest = max(highest, place(alone, own)[1])
    assert highest > 1 and net.client_of(app).corrections == before
    assert peer_of(host, app).connected


def test_a_correction_is_gradual_and_a_teleport_is_not(voxolith_network):
    network = voxolith_network
    host = network.host(yard)
    app = network.join(mirrored)
    entity = peer_of(host, app).entity

    def strides(to):
        host.world.get_mut(entity, Transform3D).position = to
        places = []
        for _ in range(70):
            places.append(place(app, player(app)))
            network.step()
        assert places[-1] == approx(to, abs=1e-9)
        return np.linalg.norm(np.diff(places, axis=0), axis=1)

    network.run(0.3)
    assert strides((-1.0, 0, 0.5)).max() < 0.11
    assert np.count_nonzero(strides((-15.0, 0, 9.5))) == 1


def test_the_server_sees_each_press_once_with_the_look(voxolith_network):
    network, seen = voxolith_network, {Phase.FIXED_UPDATE: [], Phase.UPDATE: []}

    def build(app):
        for phase, looks in seen.items():

            def watch(dt, looks=looks):
                looks += [it.input.look for it in server.peers if it.input.pressed("use")]

            app.world.add_system(watch, phase=phase)
        yard(app)
        server = net.server_of(app)

    network.link.loss, network.link.jitter = 0.2, 0.03
    host = network.host(build)
    app = network.join(mirrored)
    app.world.set(app.camera, Transform3D.looking_at((0, 0, 0), (2, -1, 2)))
    network.run(0.3)
    for _ in range(10):
        app.input.tap("use")
        network.step(9)
    network.run(0.7)
    for looks in seen.values():
        assert looks == [approx((2 / 3, -1 / 3, 2 / 3), abs=1e-4)] * 10
    assert not host.input.pressed("use")


@clean
def test_an_action_that_is_bound_later_travels_and_a_key_warns(voxolith_network, caplog):
    network = voxolith_network
    host = network.host(yard)
    app = network.join(mirrored)
    app.input.bind("wave", "q")
    app.input.press("wave", 0.6)
    network.run(0.4)
    input = peer_of(host, app).input
    assert input.value("wave") == approx(0.6, abs=0.01) and not caplog.records
    assert not input.down("q") and "Keys do not travel" in caplog.text


@clean
def test_forged_and_hurried_inputs_are_no_faster(voxolith_network):
    network = voxolith_network
    host = network.host(yard)
    app = network.join(mirrored)
    peer, wire = peer_of(host, app), connection(app)
    wire._recorder.datagram = lambda: None
    wire._recorder.acknowledge = lambda state: None  # of what it never recorded
    forward, left = (peer.input.names.index(name) for name in ("move_forward", "move_left"))
    frame = Frame(0, -32768, bytes([forward, 255, 3, forward, 255, 3, left, 255, 3, 254, 9, 9]))
    for step in range(40):
        wire.send_datagram(Up.INPUTS, encode_frames(1000 + 8 * step, [frame] * 8))
        network.step()
    assert 1.5 < math.dist(place(host, peer.entity), START) <= 4.5 * 40 / 60


@clean
def test_a_client_that_falls_silent_stops_walking_and_then_leaves(voxolith_network):
    network = voxolith_network
    host = network.host(yard, limits=net.Limits(timeout=2))
    app = network.join(mirrored)
    peer = peer_of(host, app)
    app.input.press("move_left")
    network.run(0.3)
    network.freeze(app)
    network.run(1)
    assert peer.connected and not host.world.get(peer.entity, vx.Character).velocity.any()
    network.run_until(lambda: not peer.connected, 3)


@clean
def test_tuning_the_clock_and_a_new_entity_reach_the_prediction(voxolith_network):
    network = voxolith_network
    host = network.host(yard)
    host.world.resources[Time].fixed_step = 1 / 30
    app = network.join(mirrored)
    app.world.set(app.camera, FirstPersonController())
    peer, first = peer_of(host, app), player(app)
    old = peer.entity
    peer.entity = host.world.spawn(vx.Player(speed=7.3), Transform3D((-5.5, 0, 0.5)))
    network.run(0.6)
    assert app.world.get(app.camera, FirstPersonController).target == player(app) != first
    before = net.client_of(app).corrections
    app.input.press("move_left")
    host.input.press("move_right")
    network.run(0.6)
    assert app.world.get(player(app), vx.Character).velocity[0] == approx(-7.3)
    assert net.client_of(app).corrections == before
    assert place(host, old).tolist() == list(START)


@clean
def test_a_peer_may_steer_something_else_or_nothing(voxolith_network):
    network = voxolith_network
    host = network.host(mirrored)
    watcher = network.join(mirrored)
    assert player(watcher) is None
    net.server_of(host).on_join = lambda peer: host.world.spawn(Transform3D((1, 2, 3)))
    app = network.join(mirrored)
    host.world.get_mut(peer_of(host, app).entity, Transform3D).position = (2, 2, 3)
    network.run(0.6)
    assert place(app, player(app)) == approx((2, 2, 3), abs=0.02)
