"""Posing a crowd of glTF characters, and loading one, against panda3d-gltf and `Actor`."""

import gc
import logging
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import tecs
from tecs import gfx
from tecs.gfx import Crowd, MarkerReached, ModelNode, models
from tecs.gfx.models.gltf import read_gltf

from ._harness import CORPUS, Row, faster, race, show

FILES = CORPUS / "gltf" / "files"
FOX = FILES / "Fox" / "Fox.glb"
COUNT = 1000
DT = 1 / 60


def _panda_model(path: Path) -> Any:
    import gltf
    from panda3d.core import Filename, NodePath

    return NodePath(gltf.load_model(Filename.from_os_specific(str(path))))


def _spawn_foxes(world: tecs.World, count: int) -> list[models.Instance]:
    fox = models.load(FOX)
    places = np.zeros((count, 3))
    places[:, 0], places[:, 2] = np.divmod(np.arange(count), 32)
    entities = world.batch_spawn(count, ModelNode(fox, "Walk"), tecs.Transform3D(places * 160))
    instances = [node.instance for node in world.gather(entities, ModelNode)]
    for i, instance in enumerate(instances):
        instance.sample("Walk", i * 0.013, loop=True)
    return instances


def _check_same_pose(actor: Any, instance: models.Instance) -> None:
    """Compare where a paw is. The peer does not interpolate, and shows each key a step early."""
    joint = "b_LeftHand_011"
    marker = actor.expose_joint(None, "modelRoot", joint)
    actor.pose("Walk", 0)
    actor.update(force=True)
    x, y, z = marker.get_pos(actor)
    instance.sample("Walk", 1 / 24)
    error = np.linalg.norm(instance.joint_matrix(joint)[:3, 3] - (x, z, -y))
    assert error < 0.01, error


def _batch() -> Row:
    from direct.actor.Actor import Actor
    from panda3d.core import ClockObject

    original = Actor(_panda_model(FOX))
    _check_same_pose(Actor(other=original), models.load(FOX).new_instance())
    actors = [Actor(other=original) for _ in range(COUNT)]
    frames = original.get_num_frames("Walk")
    for i, actor in enumerate(actors):
        actor.pose("Walk", i % frames)
        actor.loop("Walk", restart=False)
    clock = ClockObject.get_global_clock()
    mode = clock.mode
    clock.mode, clock.dt = ClockObject.M_non_real_time, DT
    world = tecs.World()
    gfx.plugin(world)
    _spawn_foxes(world, COUNT)

    def theirs() -> None:
        clock.tick()
        for actor in actors:
            actor.update(force=True)

    try:
        ours, peer = race(lambda: world.update(DT), theirs)
    finally:
        clock.mode = mode
        for actor in actors:
            actor.cleanup()
    return faster(f"{COUNT:,} Foxes posed", ours, "Actor", peer, 12)


def _draw_calls() -> Row:
    calls = []
    for count in (1, COUNT):
        with tecs.App((320, 180), offscreen=True, quality="low") as app:
            _spawn_foxes(app.world, count)
            app.frame_all()
            app.step()
            calls.append((app.stats.draw_calls, app.stats.triangles))
    (one, few), (many, triangles) = calls
    result = f"{many} for {triangles:,} triangles; one Fox takes {one} for {few:,}"
    return Row(f"draw calls of {COUNT:,} Foxes", result, many == one and triangles > few)


def _driven() -> Row:
    """A crowd that uses everything, against one that plays a clip."""
    plain, world = tecs.World(), tecs.World()
    gfx.plugin(plain)
    gfx.plugin(world)
    _spawn_foxes(plain, COUNT)
    fox = read_gltf(FOX, FOX.name)[0]  # a model of its own, so that the other stays plain
    crowd = Crowd(world, world.batch_spawn(COUNT, ModelNode(fox, {"Walk": 0, "Run": 1})))
    speeds, steps = np.linspace(0.1, 0.9, COUNT), []
    crowd.set_time(speeds)
    crowd.add_layer("neck", "b_Neck_04")
    crowd.play("Survey", layer="neck")
    for clip in ("Walk", "Run"):
        crowd.mark(clip, 0, "step")
    world.observe(MarkerReached, lambda event: steps.append(len(event.entities)))

    def driven() -> None:
        crowd.set_blend(speeds)
        crowd.look_at("b_Head_05", (0, 50, 300), limit=1)
        world.update(DT)

    for _ in range(70):
        driven()
    assert sum(steps) >= COUNT
    ours, simple = race(driven, lambda: plain.update(DT))
    result = f"{show(ours)}, {ours / simple:.1f}x the time of one clip"
    return Row(f"{COUNT:,} Foxes with a blend, a layer, markers and a look", result)


def _borrowing() -> Row:
    (path,) = (FILES / "KayKit_Knight").glob("*.gl[bt]*")
    knight = models.load(path)
    log = logging.getLogger("tecs")
    log.disabled = True  # every name clashes
    try:
        ours, loading = race(
            lambda: knight.with_clips(knight), lambda: read_gltf(path, ""), rounds=3
        )
    finally:
        log.disabled = False
    return Row(
        "with_clips of KayKit_Knight's 76 clips", f"{show(ours)}; loading takes {show(loading)}"
    )


def _loading() -> Row:
    from panda3d.core import TexturePool

    (path,) = (FILES / "KayKit_Knight").glob("*.gl[bt]*")

    def ours() -> models.Model:
        return read_gltf(path, path.name)[0]  # all that `models.load` does on a cache miss

    def theirs() -> Any:
        TexturePool.release_all_textures()
        return _panda_model(path)

    geoms = [g for n in theirs().find_all_matches("**/+GeomNode") for g in n.node().get_geoms()]
    faces = sum(primitive.get_num_faces() for geom in geoms for primitive in geom.get_primitives())
    assert faces == len(ours().new_instance().posed_triangles())
    mine, peer = race(ours, theirs, rounds=3)
    return faster("loading KayKit_Knight", mine, "panda3d-gltf", peer, 10)


def _memory() -> Row:
    instance = models.load(FOX).new_instance()
    tracemalloc.start()
    for count in (100, 10_000):
        gc.collect()
        before = tracemalloc.get_traced_memory()[0]
        for i in range(count):
            instance.sample("Run", i / 997, loop=True)
    gc.collect()
    growth = tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()
    return Row("memory after 10,000 samples", f"{growth:+} bytes", growth < 1024)


def rows() -> Iterator[Row]:
    if not FILES.is_dir():
        yield Row("glTF models", "skipped, as the corpus of public files is absent")
        return
    yield _batch()
    yield _driven()
    yield _loading()
    yield _borrowing()
    yield _memory()
    yield _draw_calls()
