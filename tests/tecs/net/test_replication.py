"""Entities on their way from a server to its clients."""

import cProfile
import dataclasses
import gc
import pstats
import shutil
from typing import Annotated, Any

import numpy as np
import pytest

import tecs
from tecs import ChildOf, EntityKey, EntityRef, Name, RelativeTransform3D, Transform3D, gfx, net
from tecs.gfx import JointAttachment, Mesh, ModelNode, models, shapes
from tecs.net.replication import _frames
from tecs.support import AssetFolder
from tests.corpus import ROOT
from tests.tecs.net.sessions import DT, Session, copies, mirrored, positions


@tecs.component(name="net.Health")
class Health:
    points: float = 100.0
    lives: int = 3
    stunned: bool = False

    def __post_init__(self):
        if np.any(np.asarray(self.lives) < 0):
            raise ValueError("lives are not negative")


@tecs.component(name="net.Chases")
class Chases:
    prey: EntityRef = 0
    zeal: float = 0.0


@tecs.component(name="net.Bag")
class Bag:
    items: list[str] = dataclasses.field(default_factory=list)
    owner: EntityRef = 0


@tecs.component(name="net.Hot")
class Hot:
    pass


@tecs.relationship(name="net.Likes", cascade=True)
class Likes:
    target: int
    much: float = 0.0


GAME = [Health, Chases, Bag, Hot, Likes]


def state(world, entities, server_id):
    """Return all that is replicated, exactly, with the server's ids."""

    def described(entity):
        found = {}
        for cls in (Transform3D, RelativeTransform3D, Health):
            if (value := world.get(entity, cls)) is not None:
                fields = tecs.component_fields(cls)
                found[cls] = [np.asarray(getattr(value, f.name)).tobytes() for f in fields]
        if (chases := world.get(entity, Chases)) is not None:
            found[Chases] = server_id(chases.prey), chases.zeal
        if (bag := world.get(entity, Bag)) is not None:
            found[Bag] = bag.items, server_id(bag.owner)
        found[Likes] = sorted((server_id(e.target), e.much) for e in world.edges(entity, Likes))
        found[ChildOf] = [server_id(parent) for parent in world.targets(entity, ChildOf)]
        found[Name] = world.get(entity, Name), world.get(entity, EntityKey)
        return found | {tag: world.has(entity, tag) for tag in (Hot, tecs.Disabled)}

    return {server_id(entity): described(entity) for entity in entities.tolist()}


def play(world, random):
    everyone = world.new_query(net.Replicated, include_disabled=True).entities().tolist()
    if len(everyone) < 12:
        world.batch_spawn(4, net.Replicated, Transform3D(random.normal(size=(4, 3))), Health)
        return
    one, other = random.choice(everyone, 2, replace=False).tolist()
    value = float(random.normal())
    match random.integers(12):
        case 0:
            world.despawn(one)
        case 1:
            world.remove(one, [Health, Chases, Bag, Hot, Name, ChildOf][random.integers(6)])
        case 2 if not world.children(one).size:
            world.set(one, ChildOf(other), RelativeTransform3D((value, 1, 0)))
        case 3:
            world.set(one, Chases(other, value), Name(f"{value}"))
        case 4:
            world.set(one, Bag(["a"], other), Hot)
        case 5 if world.has(one, Bag):
            world.get_mut(one, Bag).items.append(f"{value}")
        case 6:
            world.set(one, Health([value, np.nan, np.inf, 1e30][random.integers(4)], 2**50, True))
        case 7 if one > other:
            world.set(one, Likes(other, value))
        case 8:
            key = f"key {random.integers(3)}"
            if (holder := world.by_key(key)) is not None:
                world.remove(holder, EntityKey)
            world.set(one, EntityKey(key))
        case 9:
            world.remove(one, tecs.Disabled) if value > -0.5 else world.set(one, tecs.Disabled)
        case 10:
            world.spawn(net.Replicated, Transform3D, Chases(one), Bag([], other))
    for archetype in world.new_query(Transform3D, Health, exclude=[Hot]):
        archetype.get_mut(Transform3D).position[:, 0] += 0.013
        archetype.get_mut(Health).points[:] -= 0.0371


def test_after_random_play_on_a_poor_link_every_client_is_exact(seed=1):
    session = Session(delay=0.05, jitter=0.04, loss=0.1, seed=seed, replicate=GAME)
    world, random = session.world, np.random.default_rng(seed)
    session.start().world.batch_spawn(5, Hot)
    for frame in range(240):
        play(world, random)
        session.step()
        if frame == 150:
            session.start()
    everyone = world.new_query(net.Replicated, include_disabled=True).entities()
    wanted = state(world, everyone, lambda entity: entity * world.is_alive(entity))

    def seen(client):
        return state(client.world, copies(client), client.server_id)

    for _ in range(12):
        session.step(30)
        if all(seen(client) == wanted for client in session.clients):
            break
    assert len(wanted) >= 8 and [seen(client) for client in session.clients] == [wanted] * 2


def test_others_move_smoothly_through_loss_and_jitter():
    session = Session(delay=0.05, jitter=0.02, loss=0.05)
    runner = session.world.spawn(net.Replicated, Transform3D)
    client, seen = session.join(), []
    for frame in range(420):
        angle = frame * 0.02
        turn = (0, np.sin(angle), 0, np.cos(angle)) * np.array((-1) ** (frame // 7))
        session.world.set(runner, Transform3D((frame * 0.1, 0.123456, 0), turn))
        session.step()
        if frame >= 120:
            pose = mirrored(client, runner, Transform3D)
            seen.append([*pose.position, *pose.rotation, frame * 0.1])
    seen = np.array(seen)
    steps, behind = np.diff(seen[:, 0]), (seen[:, 7] - seen[:, 0]) / 6
    assert np.mean(np.abs(steps - 0.1) < 0.03) > 0.96 and steps.min() >= 0 and steps.max() < 0.3
    assert behind.min() > 0.05 and behind.max() < 0.3
    assert np.abs(seen[:, 1] - 0.123456).max() <= 2**-10
    assert np.abs(np.abs(seen[:, 4]) - np.abs(np.sin(seen[:, 0] / 5))).max() < 0.004


def test_a_teleport_is_a_jump():
    session = Session()
    entity = session.world.spawn(net.Replicated, Transform3D)
    client, seen = session.join(), set()
    session.step(5)
    session.world.set(entity, Transform3D((100, 0, 0)))
    for _ in range(40):
        session.step(dt=DT / 2)
        seen.add(float(mirrored(client, entity, Transform3D).position[0]))
    assert seen == {0, 100}


def test_each_client_has_what_is_near_it_and_children_follow():
    session = Session(radius=50, replicate=GAME)
    world = session.world
    cart = world.spawn(net.Replicated, Transform3D((40, 0, 0)))
    mast = world.spawn(net.Replicated, ChildOf(cart), RelativeTransform3D((30, 0, 0)))
    score = world.spawn(net.Replicated, Chases(cart), Bag([], mast), Likes(cart))
    world.spawn(Transform3D)
    here, there = session.join(), session.join()
    own = session.peer(there).entity = world.spawn(Transform3D((1000, 0, 0)))

    def has(client):
        session.step(4)
        return {client.server_id(entity) for entity in copies(client).tolist()}

    assert has(here) == {cart, mast, score} and has(there) == {own, score}
    assert there.player == there.local_id(own) != 0 == here.player
    for x, is_there in [(54, True), (56, False), (51, False), (49, True)]:
        world.set(cart, Transform3D((x, 0, 0)))
        assert has(here) == ({cart, mast, score} if is_there else {score})
        assert session.peer(here).knows(mast) == is_there
        assert mirrored(here, score, Chases).prey == here.local_id(cart)
        assert mirrored(here, score, Bag).owner == here.local_id(mast)
        assert here.world.has(here.local_id(score), Likes) == is_there
    assert mirrored(here, mast, Transform3D).position[0] == 79
    world.remove(cart, net.Replicated)
    assert has(here) == {score}
    there.close()
    assert not len(copies(there))


def test_every_kind_of_storage_arrives():
    def declared(name, fields, decorate=tecs.component):
        return decorate(type(name, (), {"__annotations__": fields}))

    grid = Annotated[Any, tecs.Numeric(np.int16, (2, 2))]
    wide = declared("Wide", {"grid": grid, "big": np.uint64, "half": np.float16})
    score = declared("Score", {"value": int}, tecs.component(scalar=True))
    team = declared("Team", {"number": int}, tecs.component(frozen=True))
    holds = declared("Holds", {"item": int, "grip": float}, tecs.relationship(exclusive=True))
    names = declared("Names", {"item": int, "word": str}, tecs.relationship(exclusive=True))
    session = Session(replicate=[wide, score, team, holds, names])
    client = session.join()
    client.world.spawn(EntityKey("owner"))
    owner, item = session.world.batch_spawn(2, net.Replicated).tolist()
    for n in range(9):
        values = wide([[n, -n], [1, 2]], 2**64 - 1 - n, n / 3), score(n), team(n)
        session.world.set(owner, *values, holds(item, n), names(item, f"{n}"), EntityKey("owner"))
        session.step()
    session.step(16)
    local = client.local_id(item)
    arrived = [mirrored(client, owner, cls) for cls in (wide, score, team, holds, names)]
    assert arrived == [values[0], 8, team(8), holds(local, 8), names(local, "8")]
    assert client.world.by_key("owner") == client.local_id(owner)


def test_callbacks_meet_an_entity_whole():
    session, met = Session(replicate=GAME), []
    client = session.start()
    local = client.world
    local.observe(tecs.Spawned, lambda e: met.extend(local.components_of(int(e.entities[0]))))
    session.world.spawn(net.Replicated, Transform3D, Health, Bag, Hot, tecs.TTL(9))
    session.until(lambda: met)
    assert set(met) == {net.Replicated, net.Remote, Transform3D, Health, Bag, Hot}


def test_a_predicted_component_is_left_alone_until_it_is_given_back():
    session = Session(replicate=GAME)
    entity = session.world.spawn(net.Replicated, Transform3D((1, 0, 0)), Health)
    client = session.join()
    session.step(4)
    client.predict(client.local_id(entity), Transform3D)
    session.world.set(entity, Transform3D((2, 0, 0)), Health(7.3))
    session.step(3)
    assert mirrored(client, entity, Health) == Health(7.3)
    session.step(30)
    assert mirrored(client, entity, Transform3D).position[0] == 1
    client.predict(client.local_id(entity))
    assert mirrored(client, entity, Transform3D).position[0] == 2


def test_precision_coarsens_a_field_or_leaves_it_out():
    session = Session(replicate=GAME, precision={Health: {"points": 0.5, "lives": None}})
    entity = session.world.spawn(net.Replicated, Health(lives=9))
    client = session.join()
    session.step(4)
    client.world.get_mut(client.local_id(entity), Health).lives += 1
    for frame in range(20):
        session.world.get_mut(entity, Health).points = frame + 0.3
        session.step()
    assert mirrored(client, entity, Health).points % 1 == 0.5
    session.step(20)
    assert mirrored(client, entity, Health) == Health(19.3, 4)


def test_what_cannot_be_sent_or_taken_is_left_out_with_a_warning(caplog):
    session = Session(replicate=GAME)
    good, bad = session.world.batch_spawn(2, net.Replicated, Health).tolist()
    session.world.get_mut(bad, Health).lives = -1
    session.world.set(bad, gfx.PickTag(object()))
    client = session.join()
    session.step(4)
    assert mirrored(client, good, Health) == Health()
    assert set(client.world.components_of(client.local_id(bad))) == {net.Replicated, net.Remote}
    assert "lives are not negative" in caplog.text and "PickTag cannot be sent" in caplog.text


def test_games_with_other_components_are_told_so():
    first = tecs.component(type("Mana", (), {"__annotations__": {"amount": float}}))
    session = Session(replicate=[first])
    assert "Mana, which is not in replicate" in session.join(replicate=[]).error
    tecs.component(type("Mana", (), {"__annotations__": {"amount": int}}))
    assert "Mana has other fields" in session.join().error


def test_a_load_on_the_server_replaces_every_copy():
    session = Session()
    entity = session.world.spawn(net.Replicated, Name("then"), Transform3D)
    saved, client = session.world.save_snapshot(), session.join()
    session.world.set(entity, Name("now"))
    session.world.spawn(net.Replicated)
    session.step(4)
    session.world.load_snapshot(saved)
    session.step(4)
    assert len(copies(client)) == 1 and mirrored(client, entity, Name) == "then"


def test_a_mesh_is_sent_once_shared_and_forgotten():
    session = Session()
    client, sphere = session.join(), shapes.sphere()
    mesh = dataclasses.replace(sphere, name="own", positions=sphere.positions * 2)
    first = session.world.spawn(net.Replicated, mesh, gfx.Renderable3D)
    session.step(10)
    before = session.server.bytes_sent
    second = session.world.spawn(net.Replicated, mesh, gfx.Renderable3D)
    session.step(4)
    assert session.server.bytes_sent - before < 400
    assert mirrored(client, first, Mesh) is mirrored(client, second, Mesh)
    assert np.array_equal(mirrored(client, first, Mesh).positions, mesh.positions)
    session.world.batch_despawn([first, second])
    del mesh
    gc.collect(1)
    session.step(6)
    assert not client._receiver.copies._assets and abs(client._receiver.copies._held) < 1e-6


def test_a_named_asset_is_the_clients_own_or_else_arrives_whole(monkeypatch):
    session = Session()
    paint = models.new_material(name="net paint", base_color=(0.25, 0.5, 0.75, 1))
    entity = session.world.spawn(net.Replicated, shapes.box(), paint)
    knowing = session.join()
    session.step(4)
    for lookup in ("named_mesh", "named_material"):
        monkeypatch.setattr(f"tecs.gfx.models._saving.{lookup}", lambda name: None)
    other = session.join()
    session.step(4)
    assert mirrored(knowing, entity, gfx.MeshMaterial) is paint
    arrived = mirrored(other, entity, gfx.MeshMaterial)
    assert arrived is not paint and tuple(arrived.base_color) == (0.25, 0.5, 0.75, 1)
    assert np.array_equal(mirrored(other, entity, Mesh).positions, shapes.box().positions)


def test_a_child_that_is_let_go_stays_where_it_was_carried():
    session = Session(delay=0.03)
    world = session.world
    cart = world.spawn(net.Replicated, Transform3D)
    load = world.spawn(net.Replicated, ChildOf(cart), RelativeTransform3D((0, 1, 0)))
    client = session.join()
    session.step(8)
    world.set(cart, Transform3D((5, 0, 0)))
    session.step(30)
    world.remove(load, ChildOf)
    for _ in range(20):
        session.step()
        assert mirrored(client, load, Transform3D).position.tolist() == [5, 1, 0]
    assert not client.world.has(client.local_id(load), ChildOf)


def _with_assets(world, folder):
    world.resources.add(AssetFolder(folder))
    gfx.plugin(world)
    return world


def test_models_play_as_on_the_server_from_the_clients_own_files(tmp_path):
    shutil.copy(ROOT / "assets" / "hero.glb", tmp_path)
    session, model = Session(), models.load(ROOT / "assets" / "hero.glb")
    world = _with_assets(session.world, ROOT / "assets")
    first, second = (clip.name for clip in model.animations[:2])
    hero = world.spawn(net.Replicated, ModelNode(model, first))
    hat = world.spawn(net.Replicated, JointAttachment(hero, model.node_names[-1]))
    session.step(20)
    client = session.join(world=_with_assets(tecs.World(), tmp_path))
    client.world.batch_spawn(3, Hot)

    def agree():
        session.step(16)
        ours, theirs = world.get(hero, ModelNode), mirrored(client, hero, ModelNode)
        assert ours.playback()[:4] == theirs.playback()[:4]
        assert abs(ours.instance.time - theirs.instance.time) < 0.1
        return theirs

    assert agree().model.source == str((tmp_path / "hero.glb").resolve())
    assert mirrored(client, hat, JointAttachment).node == client.local_id(hero)
    world.get(hero, ModelNode).instance.play(second, fade=0.1)
    node = agree()
    assert node.clip == second
    world.get(hero, ModelNode).instance.speed = 0.7
    assert agree() is node
    gfx.Crowd(world, [hero]).play({first: 0, second: 1})
    node = agree()
    gfx.Crowd(world, [hero]).set_blend(0.25)
    assert agree() is node and node.playback().setup["value"] == 0.25


@pytest.mark.parametrize("path", ["../hero.glb", "{}/hero.glb", "a/../../hero.glb", "..\\hero.glb"])
def test_no_file_outside_the_assets_is_named_or_opened(path, tmp_path, monkeypatch, caplog):
    (tmp_path / "assets" / "a").mkdir(parents=True)
    model = models.load(shutil.copy(ROOT / "assets" / "hero.glb", tmp_path))
    session = Session()
    world = _with_assets(session.world, tmp_path / "assets")
    client = session.join(world=_with_assets(tecs.World(), tmp_path / "assets"))
    entities = [world.spawn(net.Replicated, ModelNode(model))]
    session.step(4)
    assert "lies outside the game's assets" in caplog.text
    forged = dict.fromkeys(("source", "path", "asset"), path.format(tmp_path))
    monkeypatch.setattr("tecs.gfx.models._saving_nodes.saved_paths", lambda source: forged)
    entities.append(world.spawn(net.Replicated, ModelNode(model)))
    session.step(4)
    assert "is not among the game's assets" in caplog.text and len(copies(client)) == 2
    assert [mirrored(client, entity, ModelNode) for entity in entities] == [None, None]


def _crowd(count, clients):
    session, random = Session(delay=0.03), np.random.default_rng(0)
    entities = session.world.batch_spawn(count, net.Replicated, Transform3D)
    start, phase = random.uniform(-40, 40, (count, 3)), random.uniform(0, 6, count)
    for _ in range(clients):
        session.start()

    def move(dt):
        angle = phase + session.link.time
        ring = np.column_stack([np.cos(angle), np.sin(2 * angle) / 4, np.sin(angle)])
        turn = np.column_stack([0 * angle, np.sin(angle / 2), 0 * angle, np.cos(angle / 2)])
        session.world.batch_set(entities, Transform3D(start + 5 * ring, turn))

    session.world.add_system(move)
    session.step(40, dt=1 / 30)
    return session, entities, move


def test_a_moving_entity_costs_a_few_bytes_and_a_still_one_none():
    session, entities, move = _crowd(1000, 1)
    before = session.server.bytes_sent
    session.step(10, dt=1 / 30)
    assert (session.server.bytes_sent - before) / 10 / 1000 < 3
    truth = session.world.gather(entities, Transform3D).position
    assert np.abs(positions(session.clients[0], entities) - truth).max() < 1
    session.world.remove_system(move)
    session.step(30, dt=1 / 30)
    assert np.array_equal(positions(session.clients[0], entities), truth)
    before = session.server.bytes_sent
    session.step(30, dt=1 / 30)
    assert session.server.bytes_sent - before < 200


def test_frames_shrink_for_a_path_that_drops_bursts_and_grow_again(monkeypatch):
    session, entities, _ = _crowd(600, 0)
    client, socket = session.join(), session.server._listener.socket
    send, frames = socket.send, session.peer(client)._view.frames
    session.until(lambda: len(copies(client)))
    with monkeypatch.context() as patch:
        patch.setattr(socket, "send", lambda packets: send(packets[:1]))
        session.step(170, dt=1 / 30)
        before = positions(client, entities)
        session.step(30, dt=1 / 30)
    assert frames.sections > 1 and (positions(client, entities) != before).any(axis=1).all()
    session.until(lambda: frames.sections == 1, dt=1 / 30)


def test_python_does_no_more_for_more_entities():
    def calls(count):
        session, profile = _crowd(count, 1)[0], cProfile.Profile()
        profile.runcall(session.step, 5, 1 / 30)
        return pstats.Stats(profile).total_calls

    assert calls(1500) < calls(50) * 1.3


def test_a_great_crowd_arrives_in_parts_with_the_player_first(monkeypatch, caplog):
    monkeypatch.setattr("tecs.net.replication._sender._SPAWNS", 40)
    monkeypatch.setattr("tecs.net.replication._sender.MAX_NUMBERS", 1000)
    session = Session(limits=net.Limits(entities=200))
    entities = session.world.batch_spawn(210, net.Replicated, Transform3D)
    session.world.observe(net.PeerJoined, lambda e: setattr(e.peer, "entity", entities[199]))
    client = session.start()
    session.until(lambda: client.player)
    assert len(copies(client)) == 41
    for frame in range(40):
        session.world.batch_set(entities, Transform3D((frame / 10, 0, 0)))
        session.step()
    assert len(copies(client)) == 200 and positions(client, entities[:200])[:, 0].min() > 2
    assert "Only 200 entities" in caplog.text and "take turns" in caplog.text


def test_frames_decode_to_what_was_encoded():
    random, writer, history = np.random.default_rng(3), _frames.FrameWriter(), {}
    for tick in range(1, 150):
        slots = np.flatnonzero(random.random(70) < random.choice([0.1, 0.9, 1])) * 3
        spread = 2 ** random.integers(0, 41, 4) - 1
        lanes = random.integers(-spread, spread + 1, (len(slots), 4))
        lanes[:, 1] = slots * tick
        frame = _frames.Frame(tick, tick / 30, {1: _frames.Block(slots, lanes)})
        ticks = sorted(random.permutation(list(history))[: random.integers(3)], reverse=True)
        base, older = [*(history[at] for at in ticks), None, None][:2]
        data = writer.write(frame, base, older, False)
        found = _frames.read_frame(tick, data, history, [0, 3], 256)[0].blocks[1]
        assert np.array_equal(found.slots, slots) and np.array_equal(found.lanes, lanes)
        history[tick] = frame
