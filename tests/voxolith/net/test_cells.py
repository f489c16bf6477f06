"""Clients come to hold the server's cells, under their own numbers."""

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tests.multiplayer import (
    Purse,
    Put,
    define,
    hills,
    mirrored,
    names,
    peer_of,
    place,
    player,
    same_cells,
    serve,
    yard,
)
from voxolith import generators, net

clean = pytest.mark.voxolith_network(loss=0)


def streamed(app):
    define(app)
    serve(app)
    hills(app)


def streaming(app):
    mirrored(app)
    hills(app)


def put(app, cell, value):
    app.voxels.set(*cell, value)
    net.client_of(app).send(Put(cell, value))


def entities(app):
    """Return what is replicated, in an order and a form that both sides share."""
    world, found = app.world, []
    for entity in world.new_query(net.Replicated).entities().tolist():
        kinds = [kind.__name__ for kind in (vx.Player, vx.BlockEntity) if world.has(entity, kind)]
        purse, instance = world.get(entity, Purse), world.get(entity, vx.VoxelInstance)
        model = instance and instance.entity.model.to_array().tobytes()
        found.append((kinds, purse.coins if purse else -1, model or b"", place(app, entity)))
    return found


def same_entities(one, other):
    left = entities(other)
    for *same, at in entities(one):
        twins = [i for i, it in enumerate(left) if it[:3] == tuple(same)]
        twins = [i for i in twins if np.abs(left[i][3] - at).max() < 0.03]
        if not twins:
            return False
        del left[twins[0]]
    return not left


def random_play(network, seed, steps):
    rng = np.random.default_rng(seed)
    host = network.host(streamed, radius=32)
    host.physics.settle_after = 0.2
    apps = [network.join(streaming), network.join(mirrored)]
    for step in range(steps):
        app = apps[rng.integers(2)]
        cell = tuple(rng.integers((-5, -3, -5), (5, 3, 5)).tolist())
        blocks = [0, 0, *(int(app.blocks[n]) for n in ("stone", "sand", "water", "chest"))]
        blocks += [app.blocks["stairs"](facing="-z"), app.voxels.palette.add("#aa3311")]
        roll = rng.random()
        if roll < 0.2:
            put(app, cell, blocks[rng.integers(len(blocks))])
        elif roll < 0.25:
            app.voxels.fill(vx.Box(cell, np.add(cell, 3)), blocks[2])  # which nobody asked for
        elif roll < 0.35:
            action = rng.choice(["move_left", "move_right", "move_back", "move_forward", "jump"])
            app.input.press(str(action), float(rng.random() < 0.5))
        elif roll < 0.38:
            host.voxels.set(*cell, host.voxels.palette.add(rng.random(3)))
        if step == steps // 2:
            host.voxels.fill(vx.Box((12, -2, 12), (14, 6, 14)), host.blocks["stone"])
            assert vx.blast(host, (13, 1, 13), 1.8, push=1)
        network.step()
    for app in apps:
        app.input.release_all()
    apps.append(network.join(streaming))

    def agree():
        network.step(20)
        return all(same_cells(host, app) and same_entities(host, app) for app in apps)

    assert any(agree() and agree() for _ in range(40))
    return host


def test_after_random_play_everyone_has_the_servers_world(voxolith_network):
    host = random_play(voxolith_network, 1, 150)
    assert host.world.new_query(vx.BlockEntity).count() and len(entities(host)) > 3


def test_an_edit_shows_at_once_and_is_undone_unless_the_server_makes_it(voxolith_network):
    network = voxolith_network
    host = network.host(yard)
    app = network.join(mirrored)
    put(app, (3, -1, 3), 0)
    put(app, (0, -1, 0), int(app.blocks["stairs"]))
    app.voxels.set(100, 50, 0, app.blocks["stone"])
    assert app.voxels.get(0, -1, 0) == app.blocks["stairs"]
    for _ in range(60):
        network.step()
        assert app.voxels.get(3, -1, 3) == 0  # with no flicker
    assert host.voxels.get(3, -1, 3) == 0 == app.voxels.get(100, 50, 0)
    assert app.voxels.get(0, -1, 0) == app.blocks["stone"]


def test_an_edit_that_the_server_makes_from_the_input_does_not_flicker(voxolith_network):
    network = voxolith_network
    host = network.host(yard)
    app = network.join(mirrored)
    peer = peer_of(host, app)
    host.world.add_system(lambda dt: peer.input.pressed("use") and host.voxels.set(3, -1, 3, 0))
    app.world.add_system(lambda dt: app.input.pressed("use") and app.voxels.set(3, -1, 3, 0))
    app.input.tap("use")
    for _ in range(60):
        network.step()
        assert app.voxels.get(3, -1, 3) == 0


@clean
def test_only_the_same_generator_is_spared_the_land(voxolith_network):
    network = voxolith_network
    host = network.host(streamed, radius=32)
    host.voxels.set(1, -9, 1, 0)
    server, costs = net.server_of(host), []
    others = (lambda app: hills(app, seed=4), lambda app: hills(app, height=3), lambda app: None)
    for land in (hills, *others):
        before = server.bytes_sent
        app = network.join(lambda app, land=land: (mirrored(app), land(app)))
        network.run(0.5)
        costs.append(server.bytes_sent - before)
        assert same_cells(host, app, vx.Box((-40, -40, -40), (40, 40, 40)))
        assert (app.streamer is not None) == (land is hills)
        net.client_of(app).close()
    assert 3 * costs[0] < min(costs[1:])


@clean
def test_chunks_come_nearest_first_and_leave_with_the_player(voxolith_network):
    network, rng = voxolith_network, np.random.default_rng(0)
    host = network.host(yard, radius=100)
    for x in range(1, 10):
        host.voxels.write((32 * x, 0, 0), rng.integers(0, 3, (32, 32, 32)))
    app, order = network.join(mirrored, wait=False), []
    watcher = app.voxels.watch()

    def has_five():
        order.extend(sorted(key[0] for key in watcher.take() if key[0] > 0))
        return len(order) == 5

    network.run_until(has_five)
    network.run(0.5)
    assert order == [1, 2, 3, 4, 5] and not app.voxels.has_chunk((6, 0, 0))
    host.world.get_mut(peer_of(host, app).entity, Transform3D).position = (300, 32, 9)
    network.run_until(lambda: app.voxels.has_chunk((6, 0, 0)) and app.voxels.has_chunk((7, 0, 0)))
    assert not app.voxels.has_chunk((0, -1, 0))
    assert same_cells(host, app, vx.Box((256, 0, 0), (320, 32, 32)))


@clean
def test_edits_reach_a_chunk_that_the_client_has_not_loaded(voxolith_network):
    network = voxolith_network
    host = network.host(streamed, radius=160)
    net.server_of(host).on_join = lambda peer: host.world.spawn(vx.Player, vx.ChunkViewer(8))
    app = network.join(streaming)
    for y in (-5, -6):
        host.voxels.set(170, y, 3, host.blocks["stairs"](half="top"))
        network.run(0.3)
    far = vx.Box((160, -32, 0), (192, 0, 32))
    assert not app.voxels.is_loaded(far) and same_cells(host, app, far)


@clean
def test_colors_and_blocks_that_come_or_change_later(voxolith_network):
    network = voxolith_network
    host = network.host(yard)
    app = network.join(mirrored)
    host.voxels.stamp(generators.broadleaf_tree(1, height=6), (-9, 0, 9))
    host.voxels.set(1, 5, 1, host.blocks.add("late", color="#123456", shape="slab"))
    host.voxels.palette.set_color(host.blocks["stone"], "#00ff00")
    green = host.voxels.palette.add("#00aa00")
    host.world.get_mut(peer_of(host, app).entity, Purse).holding = green
    network.run(0.5)
    assert same_cells(host, app) and app.blocks[app.voxels.get(1, 5, 1)].name == "late"
    assert app.voxels.palette[app.blocks["stone"]].color == (0, 1, 0)
    assert app.world.get(player(app), Purse).holding == app.voxels.palette.add("#00aa00")
    with pytest.raises(ValueError, match="server's palette lacks '#010203'"):
        net.client_of(app).send(Put((0, 0, 0), app.voxels.palette.add("#010203")))


@clean
def test_rules_bodies_and_paths_run_on_the_server_alone(voxolith_network):
    network, placed = voxolith_network, []
    host = network.host(yard)
    app = network.join(mirrored)
    app.blocks.on_placed(app.blocks["water"], placed.append)
    target = peer_of(host, app).entity
    host.world.spawn(vx.NavAgent(target=target), Transform3D((-9.5, 0, 9.5)), net.Replicated)
    host.voxels.set(-3, 0, -3, host.blocks["chest"])
    network.run(0.4)
    [agent] = app.world.new_query(vx.NavAgent).entities().tolist()
    assert app.world.get(agent, vx.NavAgent).target == player(app)
    assert app.world.get(app.blocks.entity_at(-3, 0, -3), Purse).coins == 7
    network.freeze(host)
    network.run(0.5)
    app.voxels.set(-9, 0, -9, app.blocks["water"])
    before = names(app), place(app, agent)
    network.run(0.3)
    assert np.array_equal(names(app), before[0]) and (place(app, agent) == before[1]).all()
    assert not placed
    with pytest.raises(RuntimeError, match="client cannot blast"):
        vx.blast(app, (0, 0, 0), 2)


@clean
def test_a_client_that_reads_nothing_costs_a_bounded_backlog_and_catches_up(voxolith_network):
    network, rng = voxolith_network, np.random.default_rng(0)
    host = network.host(yard)
    app = network.join(mirrored)
    link = peer_of(host, app).link
    network.freeze(app)
    for _ in range(100):
        host.voxels.write((8, 8, 8), rng.integers(0, 3, (16, 16, 16)))
        network.step(2)
    assert link.connected and 30_000 < link.backlog() < 60_000
    network.apps.append(app)
    network.run_until(lambda: network.step(10) or same_cells(host, app), 1)
