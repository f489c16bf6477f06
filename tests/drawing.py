"""Helpers for pixel tests, and pinhole-camera maths that owes nothing to the engine."""

import math

import numpy as np

from tecs import Transform3D
from tecs.gfx import Camera3D, Renderable3D, models, shapes


def look(app, eye, target=(0, 0, 0), fov=60, near=0.1, far=2000):
    """Aim the camera. Returns a Pinhole with the same view."""
    lens = Camera3D(math.radians(fov), near, far)
    app.world.set(app.camera, Transform3D.looking_at(eye, target), lens)
    return Pinhole(eye, target, fov, app.size)


class Pinhole:
    def __init__(self, eye, target, fov, size):
        self.eye, (self.width, self.height) = np.array(eye, float), size
        self.forward = (target - self.eye) / np.linalg.norm(target - self.eye)
        right = np.cross(self.forward, (0, 1, 0))
        self.right = right / np.linalg.norm(right) if right.any() else np.array([1.0, 0, 0])
        self.up = np.cross(self.right, self.forward)
        self.focal = self.height / 2 / math.tan(math.radians(fov) / 2)

    def at(self, point):
        """The (row, column) of the pixel that a point falls in."""
        offset = point - self.eye
        scale = self.focal / (offset @ self.forward)
        return int(self.height / 2 - offset @ self.up * scale), int(
            self.width / 2 + offset @ self.right * scale
        )

    def rays(self):
        """A direction through each pixel's centre, one unit long along the view axis."""
        y, x = np.indices((self.height, self.width)) + 0.5
        across, above = (x - self.width / 2) / self.focal, (self.height / 2 - y) / self.focal
        return self.forward + across[..., None] * self.right + above[..., None] * self.up

    def box_depth(self, lo, hi):
        """The depth image of an axis-aligned box."""
        with np.errstate(divide="ignore", invalid="ignore"):
            a, b = (lo - self.eye) / self.rays(), (hi - self.eye) / self.rays()
        enter, leave = np.minimum(a, b).max(-1), np.maximum(a, b).min(-1)
        return np.where((enter < leave) & (enter > 0), enter, np.inf)

    def triangle_depth(self, triangles):
        """The depth image of (n, 3, 3) triangles, seen from either side."""
        all_rays, depth = self.rays(), np.full((self.height, self.width), np.inf)
        corners = triangles - self.eye
        edges = np.cross(corners, np.roll(corners, -1, axis=1))
        ahead = corners @ self.forward
        across = corners @ np.transpose([-self.up, self.right]) / ahead[..., None]
        pixels = (across * self.focal + (self.height / 2, self.width / 2)).clip(0, 1e6).astype(int)
        for i, ((y0, x0), (y1, x1)) in enumerate(
            zip(pixels.min(1), pixels.max(1) + 1, strict=True)
        ):
            window = np.s_[y0:y1, x0:x1] if ahead[i].min() > 0 else np.s_[:, :]
            sides = all_rays[window] @ edges[i].T
            inside = (sides > 0).all(-1) | (sides < 0).all(-1)
            distance = corners[i, 0] @ edges[i].sum(0) / sides[inside].sum(-1)
            nearer = np.where(distance > 0, distance, np.inf)
            depth[window][inside] = np.minimum(depth[window][inside], nearer)
        return depth


def wrong_depths(actual, expected, tolerance=2e-3):
    """The number of pixels whose depths differ."""
    return int((~np.isclose(actual, expected, rtol=tolerance)).sum())


def srgb(linear):
    """Linear light as 8-bit sRGB."""
    c = np.clip(np.asarray(linear, float), 0, 1)
    return 255 * np.where(c <= 0.0031308, 12.92 * c, 1.055 * c ** (1 / 2.4) - 0.055)


def assert_shows(pixel, linear, within=1.0):
    assert np.abs(pixel - srgb(linear)).max() <= within, f"{pixel} is not {srgb(linear)}"


def unlit(*color, **options):
    rgba = (*color, 1)[:4]
    return models.new_material(
        name="unlit", model=models.MATERIAL_UNLIT, base_color=rgba, **options
    )


def spawn_box(app, position=(0, 0, 0), *components, scale=(1, 1, 1)):
    return app.world.spawn(
        shapes.box(), Renderable3D, Transform3D(position, scale=scale), *components
    )


def sun_only(app, direction=(0, 0, 1), color=(1, 1, 1)):
    """Light the scene with the sun alone, and develop it linearly."""
    lighting = app.lighting
    lighting.sun_direction, lighting.sun_color, lighting.ambient_intensity = direction, color, 0
    lighting.tone_mapping = False


def square(**options):
    """A mesh from -1 to 1 in x and y that faces +Z, with the image upright on it."""
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    vertices = [(x, y, 0, 0, 0, 1, 1, 0, 0, 1, (x + 1) / 2, (1 - y) / 2) for x, y in corners]
    return models.new_mesh(name="square", vertices=vertices, indices=[0, 1, 2, 0, 2, 3], **options)[
        0
    ]
