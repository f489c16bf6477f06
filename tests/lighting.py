"""A plain NumPy flood from nothing, and a world of every kind of block to try it on."""

import numpy as np

import voxolith as vx
from voxolith import Box, Role, RoleMaterial

STEPS = [(0, 1), (0, -1), (1, 1), (1, -1), (2, 1), (2, -1)]  # +x, -x, +y, -y, +z, -z
DOWN = 3


class Kit:
    """Defines blocks in a world, and writes down beside each what it should do to light."""

    def __init__(self, voxels):
        self.closed = np.full(65536, 63, np.uint8)
        self.filter, self.emission = np.zeros((2, 65536, 4), np.int8)
        self.values = []
        add, palette, note = voxels.blocks.add, voxels.palette, self.note
        note(0, 0)
        self.stone = note(palette.add("#808080"), 63)
        self.clear = note(palette.add(Role("clear", "#fff", "", RoleMaterial(opacity=0.5))), 0)
        glowing = Role("glowing", (1, 0.4, 0), "", RoleMaterial(emission=2))
        self.glowing = note(palette.add(glowing), 63, light=(15, 6, 0))
        torch = add("torch", shape="cross", light=(14, 12, 9))
        self.torch = note(torch, 0, light=(14, 12, 9))
        self.lamp = note(add("lamp", light=(2, 7, 15)), 63, light=(2, 7, 15))
        red = add("red glass", opacity=0.5, light_filter=(0, 6, 15))
        self.red_glass = note(red, 0, absorbs=(0, 0, 6, 15))
        water = add("water", opacity=0.6, liquid=vx.Liquid(), light_filter=(3, 2, 1))
        self.water = note(water, 0, absorbs=(1, 3, 2, 1))
        for value in water.values:
            self.closed[value], self.filter[value] = 0, (1, 3, 2, 1)
        note(add("leaves", cutout=True, light_filter=1), 0, absorbs=(1, 1, 1, 1))
        slab = add("slab", shape="slab", floods=water)
        self.slab = note(slab(half="bottom"), 8)
        note(slab(half="top"), 4)
        note(slab(half="top", flooded=True), 4, absorbs=(1, 3, 2, 1))
        stairs = add("stairs", shape="stairs")
        note(stairs(facing="+x"), 1 | 8)
        note(stairs(facing="-z", half="top"), 32 | 4)
        note(add("door", shape="door")(facing="-x"), 2)
        note(add("embers", shape="slab", light=(6, 3, 0)), 8, light=(6, 3, 0))
        note(add("fence", shape="fence"), 0)

    def note(self, value, closed, light=(0, 0, 0), absorbs=(0, 0, 0, 0)):
        self.closed[value], self.filter[value] = closed, absorbs
        self.emission[value] = 0, *light
        self.values.append(int(value))
        return int(value)

    def flood(self, cells):
        return flood(self.closed[cells], self.filter[cells], self.emission[cells])


def flood(closed, absorbed, emission):
    """Light a box under the open sky, with nothing coming through its other sides."""
    closed = closed[..., None]
    light = emission.copy()
    entered = (closed[..., 0] & 4 == 0) & (absorbed[..., 0] == 0)
    entered[:, :-1] &= closed[:, 1:, :, 0] & 8 == 0
    direct = np.logical_and.accumulate(entered[:, ::-1], axis=1)[:, ::-1]
    light[..., 0][direct] = 15
    exits = [closed >> side & 1 == 0 for side in range(6)]
    losses = [np.where(exits[side ^ 1], absorbed + 1, 32).astype(np.int8) for side in range(6)]
    while True:
        before = light.copy()
        for side, (axis, step) in enumerate(STEPS):
            offered = np.maximum(light * exits[side], emission)
            if side == DOWN:
                offered[..., 0] += offered[..., 0] == 15
            source, target = ([slice(None)] * 3 for _ in range(2))
            source[axis], target[axis] = (slice(None, -1), slice(1, None))[::step]
            source, target = tuple(source), tuple(target)
            np.maximum(light[target], offered[source] - losses[side][target], out=light[target])
        if np.array_equal(light, before):
            return light.astype(np.uint8)


def grown(box, margin):
    return Box([c - margin for c in box.lo], [c + margin for c in box.hi])


def assert_same_light(found, expected, box):
    wrong = np.argwhere((found != expected).any(axis=-1))
    first = tuple(wrong[0]) if len(wrong) else None
    assert first is None, (len(wrong), wrong[0] + box.lo, found[first], expected[first])


def assert_flooded(voxels, kit, box):
    """For a world whose cells all lie in the box. Light can go round them in its rim."""
    wide = grown(box, 1)
    assert_same_light(voxels.read_light(wide), kit.flood(voxels.read(wide)), wide)
