"""Joining, leaving, returning and saving, and one game in each of its roles."""

import pytest

import voxolith as vx
from tecs import ChildOf, Disabled, EntityRef, Name, RelativeTransform3D, Transform3D
from tests.multiplayer import (
    Purse,
    Put,
    Say,
    define,
    mirrored,
    peer_of,
    place,
    player,
    same_cells,
    yard,
)
from voxolith import net

pytestmark = pytest.mark.voxolith_network(loss=0, delay=0.01)


@net.message
class Gift:
    block: vx.Block
    values: list[vx.CellValue]
    to: EntityRef


def refusal(network, build=mirrored, **options):
    app = network.join(build, wait=False, **options)
    client = net.client_of(app)
    network.run_until(lambda: client.error)
    assert not client.connected and client.player is None
    return app, client.error


def test_a_refusal_is_a_sentence_and_leaves_the_game_as_it_was(voxolith_network):
    network = voxolith_network
    host = network.host(yard, password="sesame", version="2")
    right = {"password": "sesame", "version": "2"}
    assert "password" in refusal(network, **right | {"password": "barley"})[1]
    assert "version" in refusal(network, **right | {"version": "1"})[1]
    assert "fingerprint" in refusal(network, **right, fingerprint="ab" * 32)[1]

    def lacking(app):
        app.voxels.set(1, 2, 3, app.blocks.add("stone"))

    app, error = refusal(network, lacking, **right)
    assert (
        error == "This game lacks blocks that the server has: 'chest', 'sand', 'stairs', 'water'."
    )
    assert app.voxels.get(1, 2, 3) and not net.server_of(host).peers
    for name in ("chest", "sand", "stairs", "water"):
        app.blocks.add(name)
    _, error = refusal(network, None, app=app, **right)
    assert error == "These blocks have other states or shapes on the server: 'stairs', 'water'."
    assert not host.world.new_query(vx.Player, include_disabled=True).count()


def test_messages_go_both_ways_with_their_values_mapped(voxolith_network):
    network, heard = voxolith_network, []
    host = network.host(yard)
    server = net.server_of(host)
    server.on(Gift, lambda peer, gift: (heard.append(gift), server.send(gift, to=peer)))
    other, app = network.join(mirrored), network.join(mirrored, wait=False)
    net.client_of(app).send(Put((1, 1, 1), app.blocks["stairs"](half="top")))  # before it is in
    for each in (app, other):
        net.client_of(each).on(Gift, heard.append)
    network.run_until(lambda: player(app))

    def gift(app, to):
        return Gift(app.blocks["sand"], [0, app.voxels.palette.add("#aa3311"), -1], to)

    net.client_of(app).send(gift(app, player(app)))
    network.run(0.3)
    assert heard == [gift(host, peer_of(host, app).entity), gift(app, player(app))]
    assert host.voxels.get(1, 1, 1) == host.blocks["stairs"](half="top")
    for wrong in ("text", Say):
        with pytest.raises(TypeError, match="send takes"):
            server.send(wrong)


def test_a_player_returns_to_their_entity_and_nobody_else_does(voxolith_network, tmp_path):
    network, events = voxolith_network, []
    host = network.host(yard, identity=tmp_path / "server")
    host.world.observe(net.PeerJoined, lambda it: events.append(it.returning))
    host.world.observe(net.PeerLeft, lambda it: events.append(it.peer.name))
    ada = network.join(mirrored, name="Ada", identity=tmp_path / "ada")
    own = peer_of(host, ada).entity
    host.world.set(own, Purse(41))
    hat = host.world.spawn(ChildOf(own), RelativeTransform3D, Name("hat"), net.Replicated)
    net.client_of(ada).close()
    network.run(0.2)
    assert host.world.has(own, Disabled) and host.world.has(hat, Disabled)

    thief = network.join(mirrored, name="Ada", identity=tmp_path / "thief")
    assert thief.world.get(player(thief), Purse).coins == 0
    assert thief.world.new_query(net.Replicated, include_disabled=True).count() == 1
    with pytest.raises(ValueError, match="it is 'Ada''s"):
        peer_of(host, thief).entity = own
    peer_of(host, thief).kick("Not you.")
    network.run(0.2)
    assert net.client_of(thief).error == "Not you."

    network.join(app=ada, name="Ada", identity=tmp_path / "ada")
    assert peer_of(host, ada).entity == own and ada.world.get(player(ada), Purse).coins == 41
    assert [ada.world.get(it, Name) for it in ada.world.children(player(ada))] == ["hat"]
    assert events == [False, "Ada", False, "Ada", True]


def test_a_save_holds_the_players_and_a_load_reaches_the_clients(voxolith_network, tmp_path):
    network, save = voxolith_network, tmp_path / "world.vxw"
    first = network.host(yard, identity=tmp_path / "server")
    ada = network.join(mirrored, name="Ada", identity=tmp_path / "ada")
    first.world.set(peer_of(first, ada).entity, Purse(5), Transform3D((-7.5, 0, 2.5)))
    first.voxels.set(2, 0, 2, first.blocks["chest"])
    network.run(0.1)
    first.save(save)
    first.close()
    network.run(0.2)
    assert net.client_of(ada).error

    second = network.host(yard, identity=tmp_path / "server")
    bob = network.join(mirrored, name="Bob")
    second.voxels.set(3, 3, 3, second.blocks["stone"])
    network.run(0.2)
    second.load(save)
    network.run(0.5)
    assert same_cells(second, bob) and not bob.voxels.get(3, 3, 3)
    assert bob.world.new_query(vx.Player).entities().tolist() == [player(bob)]
    network.join(app=ada, name="Ada", identity=tmp_path / "ada")
    network.run(0.2)
    assert ada.world.get(player(ada), Purse).coins == 5 and ada.blocks.entity_at(2, 0, 2)
    assert place(ada, player(ada)).tolist() == [-7.5, 0, 2.5]


def test_a_client_neither_loads_nor_saves_over_its_own_game(voxolith_network, tmp_path):
    network, save = voxolith_network, tmp_path / "own.vxw"
    network.host(yard)
    app = network.app()
    define(app)
    app.save(save)
    app.autosave(save)
    before = save.read_bytes()
    network.join(app=app)
    with pytest.raises(RuntimeError, match="cannot load"):
        app.load(save)
    with pytest.raises(RuntimeError, match="cannot save"):
        app.save(save)
    app.close()
    assert save.read_bytes() == before


def test_one_build_runs_in_every_role(voxolith_network):
    network, heard = voxolith_network, {}

    def build(app):
        define(app)
        app.world.spawn(Name("tree"), Transform3D(), net.Replicated)
        if server := net.server_of(app):
            app.voxels.fill(vx.Box((-9, -1, -9), (9, 0, 9)), app.blocks["stone"])
            server.on_join = lambda peer: app.world.spawn(vx.Player, Transform3D((0.5, 0, 0.5)))
            server.on(Say, lambda peer, it: server.send(Say(f"{peer.name}: {it.text}")))
        if client := net.client_of(app):
            client.on(Say, lambda it: heard.setdefault(net.role(app), []).append(it.text))

    alone = network.app()
    build(alone)
    dedicated, host = network.host(build), network.host(build, plays=True)
    guest = network.join(build, name="guest")
    apps = alone, dedicated, host, guest
    assert [net.role(app) for app in apps] == ["alone", "dedicated", "host", "client"]
    assert [net.is_server(app) for app in apps] == [True, True, True, False]
    assert guest.world.new_query(Name).count() == 1 and net.client_of(dedicated) is None
    for app in (alone, host, guest):
        net.client_of(app).send(Say("hello"))
    host.input.press("move_left")
    network.run(0.4)
    both = ["host: hello", "guest: hello"]
    assert heard == {"alone": ["host: hello"], "host": both, "client": both}
    own, other = net.server_of(host).peers
    assert own.input.down("move_left") and not other.input.down("move_left")
    assert place(host, own.entity)[0] < -0.5 and place(host, other.entity)[0] == 0.5
    assert "already playing" in refusal(network, name="host")[1]
    with pytest.raises(RuntimeError, match=r"call net\.join before"):
        net.join(alone, net.server_of(host).address)
    net.server_of(host).close()
    network.run(0.2)
    assert net.role(host) == "alone" and net.client_of(host).connected
    assert net.client_of(guest).error == "The server has closed."


def test_a_fault_in_a_callback_drops_that_player_alone(voxolith_network, caplog):
    network = voxolith_network
    host = network.host(yard)
    good, bad = network.join(mirrored), network.join(mirrored)
    net.client_of(bad).send(Put((2**40, 0, 0), 0))
    network.run_until(lambda: net.client_of(bad).error)
    net.server_of(host).on_join = lambda peer: "nobody"
    assert "could not make a place" in refusal(network)[1]
    assert "beyond the world" in caplog.text and "A peer's entity is an id" in caplog.text
    assert net.server_of(host).peers == [peer_of(host, good)] and net.client_of(good).connected


def test_a_client_that_replaces_its_voxels_is_told(voxolith_network):
    voxolith_network.host(yard)
    app = voxolith_network.join(mirrored)
    app.voxels = vx.BrickWorld()
    app.step(0)
    assert "replaced its voxels" in net.client_of(app).error
