"""Khronos's test models draw a tick where a renderer is right, and a cross where it is wrong."""

import numpy as np
import pytest

from tecs.gfx import ModelNode, models
from tests.corpus import CORPUS, expected, needs_corpus
from tests.drawing import look

pytestmark = [needs_corpus, pytest.mark.voxolith(size=(600, 400), quality="low")]
RED, GREEN = 0, 1


class Picture:
    def __init__(self, app, name, eye, target):
        app.world.spawn(ModelNode(models.load(CORPUS / "gltf" / expected("gltf")[name]["path"])))
        app.lighting.sun_direction = (0, 0.3, 1)
        self.camera = look(app, eye, target, fov=20)
        self.color = app.capture().color.astype(int)

    def around(self, point, reach):
        """The pixels within `reach` of a point, across and up."""
        top, left = self.camera.at(np.add(point, (-reach, reach, 0)))
        bottom, right = self.camera.at(np.add(point, (reach, -reach, 0)))
        return self.color[top : bottom + 1, left : right + 1]


def share(pixels, channel):
    """The part of the pixels in which one channel far outweighs both others."""
    return (pixels[..., channel] > 1.6 * np.delete(pixels, channel, -1).max(-1) + 20).mean()


def assert_ticks(picture, points, reach):
    assert [p for p in points if share(picture.around(p, reach), GREEN) < 0.04] == []
    assert share(picture.color, RED) == 0


def test_texture_settings(voxolith_app):
    picture = Picture(voxolith_app, "TextureSettingsTest", (0, -0.6, 30), (0, -0.6, 0))
    assert_ticks(
        picture, [(x, 2.54 - 1.036 * row, 0) for x in (0.45, 2.6) for row in range(8)], 0.4
    )


def test_negative_scale(voxolith_app):
    picture = Picture(voxolith_app, "NegativeScaleTest", (0, 0, 27), (0, 0, 0))
    assert_ticks(picture, [(x, y, 0) for x in (0, 1.9, 3.83) for y in (1.52, 2.68)], 0.4)
    for y in (-1, -2.25, -3.5):  # a mirrored sphere is lit like the plain one beside it
        plain, mirrored = (picture.around((x, y, 0.4), 0.25).mean((0, 1)) for x in (1, 3))
        assert np.abs(plain - mirrored).max() < 12


def test_texture_transform(voxolith_app):
    picture = Picture(voxolith_app, "TextureTransformTest", (0, 0, 7), (0, 0, 0))
    offsets = [picture.around((x - 0.4, 0.95, 0), 0.03).mean((0, 1)) > 100 for x in (-1.1, 0, 1.1)]
    assert np.array_equal(offsets, [(0, 1, 0), (0, 0, 1), (0, 1, 1)])
    for tip in ((-1.27, -0.83), (-0.12, -0.43), (0.965, -0.64)):  # next to each green mark
        assert picture.around((*tip, 0), 0.005).max() < 70
    for tip in ((-0.97, -0.68), (-0.82, -0.37), (0.13, -0.68)):  # next to the others
        assert picture.around((*tip, 0), 0.005).min() > 150


def test_alpha_marks(voxolith_app):
    picture = Picture(voxolith_app, "AlphaBlendModeTest", (-1.85, 3, 3.4), (-1.85, 0, 0.4))
    assert_ticks(picture, [(-2.6, 0.01, 0.42), (-1.1, 0.01, 0.42)], 0.1)


def test_alpha_cutoffs_meet_their_arrows_and_blending_fades(voxolith_app):
    picture = Picture(voxolith_app, "AlphaBlendModeTest", (0, 1, 17), (0, 1, 0))

    def stripes(x, y):
        return np.ptp(picture.around((x, y, 0), 0.05), axis=-1).mean()

    for x, arrow in ((0, 1.47), (1.5, 1.07), (3, 0.67)):
        assert stripes(x, arrow - 0.12) > 90 and stripes(x, arrow + 0.12) < 50
    assert stripes(-3, 1.7) > 90
    assert stripes(-1.5, 0.35) > stripes(-1.5, 1.07) + 15 > stripes(-1.5, 1.75) + 30


def test_vertex_colours(voxolith_app):
    picture = Picture(voxolith_app, "VertexColorTest", (0, 0, 6), (0, 0, 0))
    for channel, x in enumerate((-0.55, 0, 0.55)):
        test, sample = (picture.around((x, y, 0.04), 0.18) for y in (0.38, -0.48))
        assert share(test, channel) == pytest.approx(share(sample, channel), abs=0.03)
        assert share(test, channel) > 0.1 and np.delete(test, channel, -1).max() < 90
