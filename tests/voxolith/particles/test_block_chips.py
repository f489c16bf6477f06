"""Particles among shaped blocks, and the chips of those."""

import numpy as np
import pytest

import voxolith as vx
from tecs.gfx import particles_of
from tests.drawing import look

headless = pytest.mark.voxolith(headless=True)


@headless
def test_chips_fall_through_plants_and_rest_on_slabs(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    slab = voxels.blocks.add("slab", shape="slab")
    voxels.fill(vx.Box((-40, -2, -8), (-24, -1, 8)), slab)
    voxels.fill(vx.Box((-40, -1, -8), (-24, 0, 8)), voxels.blocks.add("grass", shape="cross"))
    vx.emit_chips(app, (-32, 0, 0), slab, life=9, speed=1)
    for _ in range(150):
        app.step()
    heights = particles_of(app).positions()[:, 1]
    assert len(heights) == 24 and heights.min() >= -1.5 and heights.max() < -1.35


@headless
def test_chips_start_within_the_shape(voxolith_app):
    app = voxolith_app
    slab = app.voxels.blocks.add("slab", shape="slab")
    vx.emit_chips(app, (0, 0, 0), slab(half="top"), burst=99, speed=0, gravity=(0, 0, 0))
    app.step()
    places = particles_of(app).positions()
    assert places[:, 1].min() > 0.5 and places[:, 1].max() < 1 and np.ptp(places[:, 0]) > 0.6


@pytest.mark.voxolith(size=(64, 64), quality="low")
@pytest.mark.parametrize("kind", ["sparse", "animated", "voxels"])
def test_chips_show_what_is_seen_of_their_block(voxolith_app, kind):
    app = voxolith_app
    app.lighting.sky_color = app.lighting.horizon_color = app.lighting.ground_color = (0, 0, 0)
    app.lighting.sun_intensity = 0
    sparse = np.full((16, 16, 4), (255, 0, 0, 0))
    sparse[15, 0] = (0, 255, 0, 255)
    frames = np.repeat([[(0, 255, 0)] * 4, [(255, 0, 0)] * 4], 4, axis=0)
    options = {
        "sparse": {"shape": "cross", "texture": sparse},
        "animated": {"texture": vx.RoleTexture(frames, frames=2)},
        "voxels": {"shape": vx.EntityModel.from_array([[[1]]], [vx.Role("moss", "#0f0")])},
    }
    block = app.voxels.blocks.add(kind, unlit=True, **options[kind])
    look(app, (0.5, 0.5, 2), (0.5, 0.5, 0))
    vx.emit_chips(app, (0, 0, 0), block, speed=0)
    app.step()
    color = app.capture().color
    assert (color[..., 1] > 200).sum() > 200 and color[..., 0].max() == 0
