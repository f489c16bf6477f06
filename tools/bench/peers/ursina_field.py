"""Builds and draws a field of blocks in Ursina, an entity each, and prints the seconds as JSON."""

import json
import sys
import time

import numpy as np
from panda3d.core import load_prc_file_data

load_prc_file_data("", "load-display p3headlessgl\naudio-library-name null\nsync-video false")

from ursina import Entity, Ursina, Vec3, camera, color  # noqa: E402

SIZE, FRAMES = (1280, 720), 10
cells_file, eye, target = (json.loads(argument) for argument in sys.argv[1:])
app = Ursina(window_type="offscreen", size=SIZE, development_mode=False, vsync=False)
app.camLens.set_min_fov(60)
camera.position = Vec3(*eye)
camera.look_at(Vec3(*target))


def frame_time():
    """Return the best seconds a frame, and the share of the picture that the field covers."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        for _ in range(FRAMES):
            app.step()
        shot = app.win.get_screenshot()
        times.append((time.perf_counter() - start) / FRAMES)
    assert (shot.get_x_size(), shot.get_y_size()) == SIZE
    red, green, _ = np.frombuffer(shot.get_ram_image_as("RGB"), np.uint8).reshape(-1, 3).T
    return min(times), float((green > red + 40.0).mean())


cells = np.load(cells_file).tolist()
Entity(model="cube", enabled=False)  # so that loading the model is not timed
start = time.perf_counter()
field = Entity()
for cell in cells:
    Entity(
        parent=field, model="cube", color=color.green, position=Vec3(*cell) + Vec3(0.5, 0.5, 0.5)
    )
build = time.perf_counter() - start
draw, covered = frame_time()
start = time.perf_counter()
field.combine()
combine = time.perf_counter() - start
print(json.dumps([build, draw, covered, build + combine, frame_time()[0]]))
