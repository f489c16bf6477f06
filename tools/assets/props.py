"""Small voxel models: a street lamp, and a helmet and a sword for the characters."""

import numpy as np

from voxolith.generators._canvas import Canvas, shades
from voxolith.model import Entity, Role, RoleMaterial

METAL = RoleMaterial(metallic=0.7, roughness=0.35)
STEEL = (Role("steel.0", "#a9b4c4", material=METAL), Role("steel.1", "#e4eaf2", material=METAL))
GOLD = Role("gold", "#efbb4a", material=METAL)


def lamp() -> Entity:
    roles = (
        *shades("stone", "#74767e #94959a"),
        Role("iron", "#353842", material=RoleMaterial(metallic=0.6, roughness=0.5)),
        Role("flame", "#ffcd70", material=RoleMaterial(emission=3)),
        GOLD,
    )
    c = Canvas("prop.lamp", 0, 2, 15, roles)
    diamond = abs(c.x) + abs(c.z)
    c.shade(c.box((-1, 1), 0, (-1, 1)) | ((diamond <= 1) & (c.y == 1)), "stone", c.y, [1])
    c.paint(c.box(0, (2, 13), 0) | ((diamond <= 1) & (c.y == 8)), "iron")
    c.paint(c.box((-1, 1), (9, 12), (-1, 1)), "iron")
    c.paint(c.box((-1, 1), (10, 11), (-1, 1)), "flame")
    c.paint(((diamond <= 1) & (c.y == 13)) | ((diamond <= 3) & (c.y == 12)), "iron")
    c.paint(c.box(0, 14, 0), "gold")
    return c.entity("lamp", {})


def helmet() -> Entity:
    """Horned, and open towards +Z. It fits the hero's head at a scale of 0.25."""
    c = Canvas("prop.helmet", 0, 11, 15, (*STEEL, GOLD, *shades("horn", "#d9c8a0 #f7efd9")))
    across = (abs(c.x) ** 2.5 + abs(c.z) ** 2.5) ** 0.4
    up = np.maximum(c.y - 5, 0)
    outside = (across / 6.9) ** 2 + (up / 5.6) ** 2 <= 1
    hollow = (across / 5.3) ** 2 + (up / 3.9) ** 2 <= 1
    shell = outside & ~hollow & ((c.y >= 4) | (c.z <= np.minimum(c.y, 2) - 1))
    c.shade(shell, "steel", c.y, [4])
    c.paint(shell & ((c.y == 4) | ((c.x == 0) & (c.y > 4))), "gold")
    c.paint(c.box(0, (2, 4), 6), "gold")
    for sign in (1, -1):
        horn = c.limb((sign * 6, 7, 0), (sign * 9, 8, 0), (1.6, 1.3))
        horn |= c.limb((sign * 9, 8, 0), (sign * 10, 13, 0), (1.3, 0.3))
        c.shade(horn & ~outside, "horn", c.y, [9])
    return c.entity("helmet", {})


def sword() -> Entity:
    """Points up, with its edges along x. The middle of the grip is 3.5 cells above its base."""
    gem = Role("gem", "#4fd0ff", material=RoleMaterial(emission=1.5))
    c = Canvas("prop.sword", 0, 4, 26, (*STEEL, GOLD, gem, *shades("grip", "#5d3720 #7d4c2b")))
    c.shade(c.box((-1, 1), (7, 24), 0) | c.box(0, 25, 0), "steel", (c.x != 0) | (c.y > 21), [1])
    c.shade(c.box(0, (2, 5), 0), "grip", c.y % 2, [1])
    c.paint(c.box((-3, 3), 6, 0) | c.box((-1, 1), 1, 0) | c.box(0, (0, 1), 0), "gold")
    c.paint((abs(c.x) == 3) & (c.y == 7) & (c.z == 0), "gold")
    c.paint(c.box(0, 6, (-1, 1)), "gem")
    return c.entity("sword", {})
