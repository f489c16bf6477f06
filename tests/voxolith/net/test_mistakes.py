"""What a game's author gets wrong is told, and what they would expect to work does."""

import pytest

import voxolith as vx
from tecs import ChildOf, Time, Transform3D
from tecs.ecs.snapshots import Packer
from tecs.gfx import Label3D
from tecs.ui import Label
from tests.multiplayer import Say, mirrored, place, player, yard
from voxolith import net

pytestmark = pytest.mark.voxolith_network(loss=0, delay=0)


def test_a_client_that_joins_again_keeps_its_callbacks_and_can_still_send(voxolith_network):
    network, heard = voxolith_network, []
    server = net.server_of(network.host(yard))
    server.on(Say, lambda peer, it: peer.send(it))
    app = network.join(mirrored)
    client = net.client_of(app)
    client.on(Say, lambda it: heard.append(it.text))

    def rejoin_and_say(text):
        server.peers[0].kick()
        network.run_until(lambda: client.error)
        network.join(app=app)
        client.send(Say(text))

    rejoin_and_say("kept")
    network.step(8)
    rejoin_and_say("replaced")
    net.client_of(app).on(Say, lambda it: heard.append(it.text.upper()))
    network.step(8)
    assert heard == ["kept", "REPLACED"] and client.connected and client.error is None


@pytest.mark.parametrize("password", ["right", "wrong"])
def test_a_client_that_leaves_can_play_alone(voxolith_network, password):
    network = voxolith_network
    network.host(yard, password="right")
    app = network.join(mirrored, password=password, wait=False)
    client = net.client_of(app)
    network.run_until(lambda: client.connected or client.error)
    net.leave(app)
    assert net.role(app) == "alone" and not client.connected
    net.server_of(app).on_join = lambda peer: app.world.spawn(vx.Player)
    own = net.client_of(app)
    net.leave(app)
    network.step()
    assert app.world.new_query(vx.Player).entities().tolist() == [own.player]


def test_only_the_server_can_pause_and_not_beyond_the_connection(voxolith_network):
    network = voxolith_network
    host = network.host(yard)
    app = network.join(mirrored)
    time = app.world.resources[Time]
    with app.ui.show(Label("Paused"), modal=True, pause=True):
        [peer] = net.server_of(host).peers
        host.world.get_mut(peer.entity, Transform3D).position = (-9.5, 0, 0.5)
        network.step(12)
        assert time.scale == 1 and place(app, player(app))[0] == -9.5
    host.world.resources[Time].scale = 0
    network.run_until(lambda: time.scale == 0)
    net.server_of(host).close()
    network.run_until(lambda: net.client_of(app).error)
    assert time.scale == 1


def test_a_callback_of_the_wrong_shape_is_refused_at_once(voxolith_network):
    app = voxolith_network.app()
    server, client = net.server_of(app), net.client_of(app)
    with pytest.raises(TypeError, match=r"takes \(peer, message\)"):
        server.on(Say, lambda message: None)
    with pytest.raises(TypeError, match=r"takes \(message\)"):
        client.on(Say, lambda peer, message: None)
    with pytest.raises(TypeError, match="function of a Peer"):
        server.on_join = lambda: 0
    with pytest.raises(AttributeError, match="on_leave"):
        server.on_leave = print


@pytest.mark.parametrize("returned", [None, 0])
def test_an_on_join_that_forgets_to_return_warns(voxolith_network, caplog, returned):
    app = voxolith_network.app()
    net.server_of(app).on_join = lambda peer: returned
    net.client_of(app)
    app.step()
    assert ("nothing to steer" in caplog.text) == (returned is None)


def test_what_only_one_side_would_see_is_warned_of(voxolith_network, caplog):
    network = voxolith_network
    host = network.host(yard)
    app = network.join(mirrored)
    [peer] = net.server_of(host).peers
    host.world.spawn(Label3D("sent"), ChildOf(peer.entity), net.Replicated)
    network.step()
    assert not caplog.text
    for _ in range(2):
        host.world.spawn(Label3D("unsent"), ChildOf(peer.entity))
    network.step()
    net.client_of(app).close()
    app.world.spawn(vx.Player, Transform3D())
    network.join(app=app)
    assert caplog.text.count("no client will see it") == 1
    assert caplog.text.count("a Player that the server does not know") == 1


def test_an_unknown_clip_ends_the_connection_with_a_sentence(voxolith_network, monkeypatch):
    network, unpack = voxolith_network, Packer.unpack

    def altered(packer, data, info, *rest):
        if info is not None and info.cls is vx.VoxelAnimation:
            data = data.replace(b"Walk", b"Flap")
        return unpack(packer, data, info, *rest)

    monkeypatch.setattr(Packer, "unpack", altered)
    host = network.host(yard)
    app = network.join(mirrored)
    sheep = vx.VoxelInstance(vx.generators.animal())
    grazing = host.world.spawn(sheep, vx.VoxelAnimation("Idle"), Transform3D(), net.Replicated)
    network.run_until(app.world.new_query(vx.VoxelInstance).count)
    host.world.get(grazing, vx.VoxelAnimation).play("Walk")
    network.run_until(lambda: net.client_of(app).error, 1)
    assert "could not show the server's world" in net.client_of(app).error
    assert "no clip 'Flap'" in net.client_of(app).error
    network.step(2)
    assert not app.world.new_query(vx.VoxelInstance).count()


@pytest.mark.voxolith_network(assets="assets")
def test_the_fixtures_apps_have_its_asset_folder(voxolith_network):
    assert voxolith_network.host().assets.samefile("assets")
