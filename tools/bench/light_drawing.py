"""What drawing voxel light costs, against the same scene without it."""

import time
from collections.abc import Iterator

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import PointLight3D
from voxolith import generators

from ._harness import Row, race, show

RADIUS = 256
DT = 1 / 60
FLIGHT = 400  # frames, at half a cell each
REST = 40  # updates, after which the light that a flight changed is no longer sent with an edit


def _open_terrain(app: vx.App, *, light: bool) -> np.ndarray:
    """Show the standard view, and return the ground under the camera."""
    terrain = generators.Terrain(app.voxels.palette, seed=7)
    if light:
        app.voxels.enable_light()
    ground = np.array((0, terrain.height(0, 0), 0))
    app.world.set(app.camera, Transform3D.looking_at(ground + (0, 25, 0), ground + (100, 10, -100)))
    app.stream(terrain, radius=RADIUS)
    app.warm_up()
    app.capture()
    for _ in range(40):
        app.step(DT)
    return ground


def _fly(app: vx.App) -> tuple[np.ndarray, float]:
    """Return the main thread's time in each update, and the mean bytes uploaded."""
    times, uploaded = [], 0
    for _ in range(FLIGHT):
        app.world.get_mut(app.camera, Transform3D).position[0] += 0.5
        start = time.thread_time()
        app.world.update(DT)
        times.append(time.thread_time() - start)
        uploaded += app.stats.uploaded_bytes
        time.sleep(DT)  # the workers' share of a frame
    return np.array(times), uploaded / FLIGHT


def _torch_rows(app: vx.App, ground: np.ndarray) -> Iterator[Row]:
    torch = app.voxels.blocks.add("torch", color="#fc8", light=(14, 12, 9))
    stone = app.voxels.palette.add("#888")
    cell = (ground + (20, 4, -20)).tolist()

    def edit(value: int) -> None:
        app.voxels.set(*cell, value)
        app.world.update(DT)

    def place_and_remove(value: int) -> None:
        edit(value)
        edit(0)

    place_and_remove(stone)
    for _ in range(REST):
        app.world.update(DT)
    uploads = []
    for value in (torch, 0) * 5:
        edit(value)
        uploads.append(app.stats.uploaded_bytes)
    sent = int(np.median(uploads))  # now and then an edit sends the whole volume
    lit, plain = race(lambda: place_and_remove(torch), lambda: place_and_remove(stone))
    result = f"{show(lit / 2)} an update, {lit / plain:.1f}x a stone's"
    yield Row("A torch placed or removed, and drawn", result)
    share = sent / app.renderer.stage.volume.pool.settled.array.nbytes
    result = f"{sent:,} bytes, {share:.2f}x the light volume; at most 0.15x"
    yield Row("Its median upload", result, 0 < share <= 0.15)

    app.world.spawn(PointLight3D(range=14, occluded=True), Transform3D(cell))
    app.step(DT)
    (seconds,) = race(lambda: app.step(DT), rounds=5)
    yield Row("A frame of that view with an occluded light too", show(seconds))


def rows() -> Iterator[Row]:
    for light in (False, True):
        name = f"Terrain at radius {RADIUS}, voxel light {'on' if light else 'off'}"
        with vx.App((640, 360), offscreen=True, quality="low") as app:
            ground = _open_terrain(app, light=light)
            (frame,) = race(lambda app=app: app.step(DT), rounds=5)
            (update,) = race(lambda app=app: app.world.update(DT), calls=20)
            draws = app.stats.draw_calls
            yield Row(name, f"{show(frame)} a frame, {show(update)} an update, {draws} draws")
            if light:
                pool = app.renderer.stage.volume.pool
                size, cells = pool.settled.array.nbytes, app.voxels.nbytes
                result = f"{pool.page_count:,} pages in {size / 2**20:.1f} MiB"
                yield Row("Its light volume", f"{result}; the cells take {cells / 2**20:.1f} MiB")
            times, uploaded = _fly(app)
            median, worst = (show(part) for part in np.percentile(times, (50, 99)))
            result = f"{median} an update, {worst} at the 99th percentile, {uploaded:,.0f} bytes"
            yield Row("In flight", result)
            if light:
                app.capture()
                yield from _torch_rows(app, ground + (FLIGHT // 2, 0, 0))
