"""The sync system and whole frames, against plain Panda3D nodes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import tecs
from tecs import Transform3D
from tecs.gfx import MeshInstances, MeshNode, Renderable3D, models, shapes

from ._harness import Row, at_most, faster, race, show

DT, FRAMES = 1 / 60, 10
CUBES_EYE = (0, 0, 130)


def frames_of(step: Callable[[], object], window: Any) -> Callable[[], None]:
    """Drawing is asynchronous, so several frames are timed together and end with a read-back."""

    def run() -> None:
        for _ in range(FRAMES):
            step()
        window.get_screenshot()

    return run


def _cubes(app: tecs.App, count: int) -> tuple[np.ndarray, Callable[[Any], None]]:
    """Spawn unlit cubes, all in view. Returns their places, and a function that moves some rows."""
    places = np.random.default_rng(0).uniform(-40, 40, (count, 3))
    material = models.new_material(name="flat", model=models.MATERIAL_UNLIT)
    app.world.batch_spawn(count, shapes.box(), material, Renderable3D, Transform3D(places))
    app.world.set(app.camera, Transform3D.looking_at(CUBES_EYE, (0, 0, 0)))
    cubes, step = app.world.new_query(Renderable3D, Transform3D), np.full((count, 3), 1e-3)

    def move(rows: Any) -> None:
        for archetype in cubes:
            archetype.get_mut(Transform3D).position[rows] += step[rows]

    return places, move


def _nodes(parent: Any, places: np.ndarray) -> Callable[[], None]:
    """Make a NodePath for each place, all sharing one cube. Returns a function that moves them."""
    from panda3d import core as p3d

    box, static = shapes.box(), p3d.GeomEnums.UH_static
    data = p3d.GeomVertexData("", p3d.GeomVertexFormat.get_v3(), static)
    data.modify_array_handle(0).copy_data_from(box.positions)
    triangles, geom = p3d.GeomTriangles(static), p3d.Geom(data)
    for corners in box.indices.reshape(-1, 3).tolist():
        triangles.add_vertices(*corners)
    geom.add_primitive(triangles)
    cube = p3d.GeomNode("cube")
    cube.add_geom(geom)
    nodes, places = [p3d.NodePath(cube).copy_to(parent) for _ in places], places.copy()

    def move() -> None:
        places[:] += 1e-3
        for node, (x, y, z) in zip(nodes, places.tolist(), strict=True):
            node.set_pos(x, y, z)

    return move


def _moving() -> Iterator[Row]:
    from direct.showbase.ShowBase import ShowBase
    from panda3d import core as p3d

    count, size = 10_000, (320, 180)
    with tecs.App(size, offscreen=True, quality="low") as app:
        places, move = _cubes(app, count)
        app.world.add_system(lambda dt: move(slice(None)))
        set_pos = _nodes(p3d.NodePath("nodes"), places)
        update, collect = partial(app.world.update, DT), p3d.TransformState.garbage_collect
        # A frame would collect Panda3D's old transforms. That is done, and not counted.
        ours, theirs, _ = race(update, set_pos, collect, rounds=41)
        (alone,) = race(update, rounds=41)
        yield faster("10,000 moving cubes, update with sync", ours, "set_pos", theirs, 30)
        yield Row("the same in a loop of its own", f"{show(alone)}, {theirs / alone:.1f}x")
        del set_pos
        collect()
        frame = race(frames_of(app.step, app.base.win), rounds=5)[0] / FRAMES
        stats, covered = app.stats, (app.capture().entity > 0).mean()
        assert stats.triangles == count * 12
        yield Row(
            "its frame",
            str(stats),
        )
    p3d.load_prc_file_data(
        "", "load-display p3headlessgl\nwin-size 320 180\naudio-library-name null"
    )
    base = ShowBase(windowType="offscreen")
    base.camLens.set_min_fov(60)
    base.camera.set_pos(0, -CUBES_EYE[2], 0)
    base.set_background_color(0, 0, 0)
    set_pos = _nodes(base.render, places[:, [0, 2, 1]] * (1, -1, 1))
    theirs = (
        race(frames_of(lambda: (set_pos(), base.task_mgr.step()), base.win), rounds=3)[0] / FRAMES
    )
    shown = np.frombuffer(base.win.get_screenshot().get_ram_image_as("R"), np.uint8)
    assert abs((shown > 0).mean() / covered - 1) < 0.05, ((shown > 0).mean(), covered)
    base.destroy()
    yield faster("the same, whole frame at 320x180", frame, "NodePaths", theirs, 5)


def _still() -> Iterator[Row]:
    from panda3d import core as p3d

    with tecs.App((320, 180), offscreen=True) as app:
        places, move = _cubes(app, 100_000)
        set_pos = _nodes(p3d.NodePath("nodes"), places[:100])
        (ours,) = race(lambda: app.world.update(DT), calls=20)
        theirs, _ = race(set_pos, p3d.TransformState.garbage_collect, rounds=101)
        yield at_most("100,000 still entities, update", ours, "set_pos on 100", theirs, 3)
        yield Row("its upload", f"{app.stats.uploaded_bytes} bytes", app.stats.uploaded_bytes == 0)
        results = []
        for rows in (slice(None), 54_321):
            (seconds,) = race(lambda rows=rows: (move(rows), app.world.update(DT)), calls=4)
            results.append((seconds, app.stats.uploaded_bytes))
    (every, every_bytes), (one, one_bytes) = results
    yield at_most("one of them moving", one, "all moving", every, 0.5)
    uploads = f"{one_bytes:,} bytes against {every_bytes:,}; at most a tenth"
    yield Row("its upload", uploads, one_bytes * 10 <= every_bytes)


def _levels() -> Iterator[Row]:
    count = 100_000
    with tecs.App((320, 180), offscreen=True) as app:
        node, rng = MeshNode(app.world, shapes.sphere()), np.random.default_rng(0)
        node.instances = copies = MeshInstances(count)
        copies.position[:, ::2] = rng.uniform(-300, 300, (count, 2))
        for mesh, distance in ((shapes.box(), 30), (shapes.plane(), 90)):
            node.levels_of_detail.add(mesh, distance)
        eye = np.array([0, 5, 0], np.float32)

        def walk(dt: float) -> None:
            eye[2] -= 0.2
            app.world.get_mut(app.camera, Transform3D).position = eye

        app.world.set(app.camera, Transform3D(eye))
        app.world.add_system(walk)
        ours, theirs = race(
            lambda: app.world.update(DT),
            lambda: np.linalg.norm(copies.position - eye, axis=1),
            calls=4,
        )
        app.quality = "low"
        app.step()
        assert app.stats.draw_calls == 3
    yield at_most(
        "100,000 copies, 3 levels, 3 cascades, camera moving", ours, "a distance pass", theirs, 1.5
    )


def rows() -> Iterator[Row]:
    for part in (_still, _levels, _moving):
        yield from part()
