"""Trees, bushes and rocks. Shades lie in broad patches, lighter upwards, so that quads merge."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from ..model import Entity, Role
from ._canvas import LARGEST, Canvas, rounded, shades
from ._checks import choose, whole

Foliage = Literal["summer", "autumn", "blossom"]
Clump = tuple[Sequence[float], float]

_BARK = shades("bark", "#5b3f2b #75523a")
_LEAVES = {
    "summer": shades("leaf", "#38702f #4f9138 #72ae45"),
    "autumn": shades("leaf", "#b2482a #dc7a2e #f0ae3f"),
    "blossom": shades("leaf", "#cf7798 #eca0b9 #facfdb"),
}
_NEEDLES = shades("needle", "#1f4d3a #2c6846 #448653")
_BERRY = Role("berry", "#d8453e")
_STONE = shades("stone", "#6b6f78 #858991 #a0a3a6")
_MOSS = Role("moss", "#6b9143")


def broadleaf_tree(seed: int = 0, *, height: int = 16, foliage: Foliage = "summer") -> Entity:
    """A tree with a forked trunk and a billowing crown, about `height` cells tall (5 to 128)."""
    h = whole("height", height, 5, LARGEST)
    roles = _BARK + choose("foliage", foliage, _LEAVES)
    canvas = Canvas("tree.broadleaf", seed, h * 6 // 10 + 2, h, roles)
    between = canvas.between
    girth = h * 0.052
    lean = h * 0.04 if h >= 14 else 0
    fork = (between(-lean, lean), h * between(0.3, 0.36), between(-lean, lean))
    top_radius = h * 0.24 + 0.6
    top = (fork[0] * 1.5, h - 0.6 - top_radius * 0.8, fork[2] * 1.5)
    wood = canvas.limb((0, 0, 0), fork, (girth * 1.15, girth))
    wood |= canvas.limb(fork, top, (girth, girth * 0.4))
    clumps: list[Clump] = [(top, top_radius)]
    count = 3 + (h >= 10) + (h >= 20)
    turn = between(0, math.tau)
    for index in range(count):
        angle = turn + (index + between(-0.2, 0.2)) * math.tau / count
        x, z = math.cos(angle), math.sin(angle)
        out = h * between(0.22, 0.3) - 0.5
        center = (fork[0] + x * out, h * between(0.53, 0.68), fork[2] + z * out)
        clumps.append((center, h * between(0.15, 0.19) + 0.7))
        if h >= 12:
            wood |= canvas.limb(fork, center, (girth * 0.65, girth * 0.3))
            root = (x * girth * 2.1, -girth * 0.2, z * girth * 2.1)
            wood |= canvas.limb((0, girth * 1.3, 0), root, (girth * 0.7, girth * 0.4))
    canvas.shade(wood, "bark", canvas.patches(max(2, h / 10))[:, :1] + canvas.y / h, [0.1])
    _leaves(canvas, clumps, h)
    return canvas.entity("broadleaf_tree", {"height": h, "foliage": foliage})


def conifer_tree(seed: int = 0, *, height: int = 20) -> Entity:
    """A fir with tiers of boughs, `height` cells tall (5 to 128)."""
    h = whole("height", height, 5, LARGEST)
    canvas = Canvas("tree.conifer", seed, h * 4 // 10 + 2, h, _BARK + _NEEDLES)
    between = canvas.between
    trunk = canvas.limb((0, 0, 0), (0, h - 2, 0), (h * 0.055, 0))
    canvas.shade(trunk, "bark", canvas.patches(2)[:, :1], [0])
    widest = h * between(0.23, 0.28) + 0.9
    tiers = max(2, round(math.sqrt(h) * between(0.85, 1)))
    bottom = max(1, round(h * between(0.14, 0.22)))
    floors = np.rint(np.linspace(bottom, h, tiers + 1)).astype(int)
    distance, angle = np.hypot(canvas.x, canvas.z), np.arctan2(canvas.z, canvas.x)
    patches = canvas.patches(max(2.5, h / 7))
    for tier in range(tiers):
        low, high = floors[tier], floors[tier + 1]
        rim = widest * (1 - tier / (tiers + 0.7))
        neck = rim * 0.42 if tier < tiers - 1 else 0
        rise = (canvas.y - low) / max(1, high - low - 1)
        boughs = 1 + 0.1 * np.cos(angle * (7 - tier % 3) + between(0, math.tau)) * (rim > 3)
        reach = (rim + (neck - rim) * rise) * boughs
        mask = (canvas.y >= low) & (canvas.y < high) & (distance <= reach + 0.05)
        light = 0.75 - rise * 0.9 + tier / tiers * 0.45 + patches * 0.3
        canvas.shade(mask, "needle", light, [0.3, 0.85])
    return canvas.entity("conifer_tree", {"height": h})


def bush(seed: int = 0, *, width: int = 7, foliage: Foliage = "summer") -> Entity:
    """A low shrub about `width` cells across (3 to 128). Larger ones may bear berries."""
    w = whole("width", width, 3, LARGEST)
    roles = (*choose("foliage", foliage, _LEAVES), _BERRY)
    canvas = Canvas("bush", seed, w * 6 // 10 + 1, w, roles)
    between = canvas.between
    clumps: list[Clump] = [((0, w * 0.17, 0), w * 0.32 + 0.5)]
    turn = between(0, math.tau)
    for index in range(3):
        angle, out = turn + index * 2.1 + between(-0.4, 0.4), w * between(0.2, 0.28)
        center = (math.cos(angle) * out, w * 0.08, math.sin(angle) * out)
        clumps.append((center, w * between(0.17, 0.23) + 0.5))
    _leaves(canvas, clumps, w * 2)
    if w >= 6 and between(0, 1) < 0.6:
        solid = canvas.cells != 0
        tops = np.argwhere(solid & ~np.roll(solid, -1, axis=1))
        berries = np.zeros_like(solid)
        berries[tuple(tops[[int(between(0, len(tops) - 1)) for _ in range(w * 2 // 3)]].T)] = True
        canvas.paint(berries, "berry")
    return canvas.entity("bush", {"width": w, "foliage": foliage})


def rock(seed: int = 0, *, width: int = 7, moss: bool = True) -> Entity:
    """A faceted boulder about `width` cells across (3 to 128)."""
    w = whole("width", width, 3, LARGEST)
    canvas = Canvas("rock", seed, w * 6 // 10 + 1, w, (*_STONE, _MOSS))
    between = canvas.between
    middle = w * 0.15
    mask = canvas.ball((between(-0.4, 0.4), middle, between(-0.4, 0.4)), w * 0.56, 0.85) <= 1
    for index in range(9):  # chip off facets all round
        angle, slope = index * 2.4 + between(-0.5, 0.5), between(0.1, 1.3)
        outwards = canvas.x * math.cos(angle) + canvas.z * math.sin(angle)
        depth = outwards * math.cos(slope) + (canvas.y - middle) * math.sin(slope)
        mask &= depth <= w * between(0.33, 0.46) + 0.1
    mask = rounded(mask)
    light = canvas.y / w + canvas.patches(max(2, w / 3)) * 0.2
    canvas.shade(mask, "stone", light, [0.07, 0.33])
    if moss:
        damp = canvas.patches(max(2, w / 2.5)) + canvas.y / w > 0.55
        canvas.paint(mask & ~np.roll(mask, -1, axis=1) & damp, "moss")
    return canvas.entity("rock", {"width": w, "moss": bool(moss)})


def _leaves(canvas: Canvas, clumps: list[Clump], size: int) -> None:
    """Paint flat-bottomed clumps, each dark beneath and light on top."""
    lumps, patches = canvas.patches(max(2, size / 9)), canvas.patches(max(2.5, size / 7))
    nearest, light = np.full(lumps.shape, np.inf), np.zeros(lumps.shape)
    for center, radius in clumps:
        rise = (canvas.y - center[1]) / radius
        distance = np.where(rise > -0.6, canvas.ball(center, radius, 0.85), np.inf)
        light = np.where(distance < nearest, rise, light)
        nearest = np.minimum(nearest, distance)
    mask = rounded(nearest <= 1 + lumps * 0.13)
    canvas.shade(mask, "leaf", light + patches * 0.25, [-0.15, 0.42])
