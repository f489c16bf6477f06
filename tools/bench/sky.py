"""What the sky's options, the view under water and the shadows of streamed caves cost."""

import time
from collections.abc import Iterator

import numpy as np

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import Clouds, Moon, Stars
from voxolith.render._shadow_caps import ShadowCaps

from ._harness import Row, race, show

SIZE = (640, 360)
DT = 1 / 60
RADIUS = 256
WALK = 300  # frames, at a quarter of a cell each


def _frame(app: vx.App) -> float:
    """A capture, since a driver may drop a frame that nobody reads."""
    return race(app.capture, rounds=7)[0]


def _sky_rows(quality: str) -> Iterator[Row]:
    with vx.App(SIZE, offscreen=True, quality=quality) as app:
        lighting = app.lighting
        app.world.set(app.camera, Transform3D.looking_at((0, 0, 0), (1, 0, 0)))
        lighting.time_of_day = 20
        plain = _frame(app)
        options = {"stars": Stars(), "moon": Moon(), "clouds": Clouds()}
        added = []
        for name, option in options.items():
            setattr(lighting, name, option)
            added.append(f"{show(_frame(app))} with {name}")
            setattr(lighting, name, None)
        yield Row(f"A frame of night sky at {quality}", f"{show(plain)}; {', '.join(added)}")
        if quality == "low":
            for name, option in options.items():
                setattr(lighting, name, option)

            def pass_the_day() -> None:
                lighting.time_of_day = 20
                app.world.update(DT)

            still, turning = race(lambda: app.world.update(DT), pass_the_day, calls=50)
            yield Row("An update with all three", f"{show(still)}; {show(turning)} in a cycle")


def _water_row() -> Row:
    with vx.App(SIZE, offscreen=True, quality="low") as app:
        water = app.blocks.add("water", opacity=0.6, liquid=vx.Liquid())
        app.voxels.fill(vx.Box((-64, -7, -64), (64, -6, 64)), app.voxels.palette.add("#decc94"))
        app.voxels.fill(vx.Box((-64, -6, -64), (64, 0, 64)), water)
        app.voxels.enable_light()
        results = []
        for place, y in (("above", 3), ("under", -3)):
            app.world.set(app.camera, Transform3D.looking_at((0, y, 0), (20, y, 0)))
            frame, (update,) = _frame(app), race(lambda: app.world.update(DT), calls=50)
            results.append(f"{place}: {show(frame)} a frame, {show(update)} an update")
        return Row("A lake with voxel light", "; ".join(results))


def _cave_row(place: str, y: int) -> Row:
    with vx.App((160, 90), offscreen=True, quality="medium") as app:
        app.world.set(app.camera, Transform3D((0, y, 0)))
        app.stream(vx.generators.Terrain(app.voxels.palette, seed=7), radius=RADIUS)
        app.capture()
        [layer] = [it for it in app.renderer.layers if isinstance(it, ShadowCaps)]
        sync, times = layer.sync, []

        def timed(*arguments: object, **options: object) -> None:
            start = time.thread_time()
            sync(*arguments, **options)  # type: ignore[arg-type]
            times.append(time.thread_time() - start)

        layer.sync = timed  # type: ignore[method-assign]
        for _ in range(WALK):
            app.world.get_mut(app.camera, Transform3D).position[0] += 0.25
            app.world.update(DT)
            time.sleep(DT)  # the workers' share of a frame
        median, worst = (show(part) for part in np.percentile(times, (50, 99)))
        result = f"median {median} an update, 99th percentile {worst}"
        return Row(f"Shadow caps on a walk {place}, at radius {RADIUS}", result)


def rows() -> Iterator[Row]:
    for quality in ("low", "medium"):
        yield from _sky_rows(quality)
    yield _water_row()
    yield _cave_row("above ground", 90)
    yield _cave_row("underground", -30)
