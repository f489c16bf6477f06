"""Random land, a plain search of it, and a plain way to make characters follow paths."""

import heapq
import math
from functools import cache

import numpy as np

import voxolith as vx
from tecs import Transform3D
from voxolith.navigation import Move, Profile
from voxolith.physics.characters import WAIST

SIDE, TOP = 14, 12
SOURCE_LEVEL = 0.875  # of its cell that still water fills
AWAY = {(1, 0): "-x", (-1, 0): "+x", (0, 1): "-z", (0, -1): "+z"}
CHARACTERS = {
    "usual": {},
    "small": {"width": 0.3, "height": 0.45, "step_height": 0.5, "jump_speed": 8.0},
    "wide": {"width": 1.4, "height": 0.9},
    "tall": {"height": 2.9, "step_height": 0.6},
    "giant": {"width": 2.3, "height": 3.4, "step_height": 2, "jump_speed": 13.5},
    "no step": {"height": 2.0, "step_height": 0},
    "no jump": {"step_height": 0.5, "jump_speed": 0},
}


def add_blocks(blocks):
    for shape in ("slab", "stairs", "fence", "pane", "door"):
        blocks.add(shape, shape=shape)
    blocks.add("ladder", shape="ladder", climbable=True)
    blocks.add("flower", shape="cross", solid=False)
    blocks.add("water", liquid=vx.Liquid())


def random_land(voxels, seed, *, shapes=False, aids=False, origin=(0, 0, 0)):
    """Fill an empty world with terraces, pillars and roofs, and return the values.

    `shapes` adds slabs, stairs, fences, panes and doors, and `aids` ladders and still water.
    """
    random = np.random.default_rng(seed)
    stone = voxels.palette.add("#888888")
    if (shapes or aids) and "slab" not in voxels.blocks:
        add_blocks(voxels.blocks)
    patch = int(random.integers(2, 5))
    coarse = random.choice([1, 2, 3, 4, 6], (SIDE, SIDE), p=[0.2, 0.35, 0.25, 0.1, 0.1])
    heights = np.kron(coarse, np.ones((patch, patch), int))[:SIDE, :SIDE]
    heights = heights + (random.random((SIDE, SIDE)) < 0.08) * random.integers(1, 4, (SIDE, SIDE))
    cells = (np.arange(TOP)[:, None] < heights[:, None, :]) * stone
    for x, z in random.integers(0, SIDE, (6, 2)):
        cells[x : x + 3, heights[x, z] + random.integers(1, 4) - 1, z : z + 2] = stone
    if shapes:
        blocks = voxels.blocks
        for x, z in random.integers(0, SIDE, (45, 2)):
            block = blocks[
                str(random.choice(["slab", "stairs", "fence", "pane", "door", "flower"]))
            ]
            value, y = int(random.choice(block.values)), heights[x, z]
            if block.name == "door":
                halves = [blocks.with_state(value, half=half) for half in ("bottom", "top")]
                cells[x, y : y + 2, z] = halves
            else:
                cells[x : x + random.integers(1, 3), y + (random.random() < 0.15), z] = value
    if aids:
        for x, z in random.integers(1, SIDE - 1, (40, 2)):
            facing, dx, dz = [("-x", 1, 0), ("+x", -1, 0), ("-z", 0, 1), ("+z", 0, -1)][(x + z) % 4]
            if heights[x + dx, z + dz] > heights[x, z] + 1:
                top = heights[x + dx, z + dz] - (random.random() < 0.3)
                cells[x, heights[x, z] : top, z] = voxels.blocks["ladder"](facing=facing)
        pool = cells[:, : random.integers(2, 5)]
        pool[pool == 0] = voxels.blocks["water"]
    voxels.write(origin, cells)
    return cells


class PlainSearch:
    """Dijkstra over dry land at the origin, which moves a box across in small steps."""

    def __init__(self, voxels, character, max_drop=3):
        self.character, self.max_drop = character, max_drop
        self.jump = Profile.of(character).jump_height
        self.half, self.height = character.width / 2, character.height
        self.center = math.ceil(character.width + 0.01) % 2 / 2
        self.columns = {}
        cells = voxels.read(vx.Box((0, 0, 0), (SIDE, TOP, SIDE)))
        for x, y, z in np.argwhere(voxels.palette.solid[cells]).tolist():
            block = voxels.blocks.get(int(cells[x, y, z]))
            is_railing = block is not None and block.name in ("fence", "pane")
            for lo, hi in (voxels.blocks.boxes_at(x, y, z) + (x, y, z)).tolist():
                self.columns.setdefault((x, z), []).append((*lo, *hi, is_railing))
        self.under = cache(self.under)
        self.neighbors = cache(self.neighbors)

    def under(self, x, z):
        """Return the bottom, top and kind of each box that the body covers, seen from above."""
        half, found = self.half + 0.005, []
        for i in range(math.floor(x - half), math.ceil(x + half)):
            for k in range(math.floor(z - half), math.ceil(z + half)):
                for x0, y0, z0, x1, y1, z1, is_railing in self.columns.get((i, k), ()):
                    if x0 < x + half and x1 > x - half and z0 < z + half and z1 > z - half:
                        found.append((y0, y1, is_railing))
        return frozenset(found)

    def room(self, boxes, y):
        """Return how much more height there is than the body needs."""
        return min((lo for lo, hi, _ in boxes if hi > y), default=math.inf) - y - self.height + 1e-9

    def places(self):
        for x in np.arange(-2, SIDE + 2) + self.center:
            for z in np.arange(-2, SIDE + 2) + self.center:
                boxes = self.under(x, z)
                tops = sorted({hi for _, hi, _ in boxes})
                yield from ((float(x), y, float(z)) for y in tops if self.room(boxes, y) >= 0)

    def cross(self, place, dx, dz):
        (x, y, z), step = place, self.character.step_height
        before, falls, left = self.under(x, z), [0], -math.inf
        for part in np.arange(1, 65) / 64:
            boxes = self.under(x + dx * part, z + dz * part)
            if boxes == before:
                continue
            if self.room(boxes, y) < 0:
                ledge = min(hi for _, hi, _ in boxes if hi > y and self.room(boxes, hi) >= 0)
                rise, window = ledge - y, self.room(boxes, ledge)
                roof = self.room(before, y) - rise
                is_railing = all(railing for _, hi, railing in boxes if hi == ledge)
                speed = math.sqrt(2 * self.character.gravity * max(self.jump - rise + 0.05, 0))
                jumps = rise <= self.jump and (roof <= window + 1e-9 or window >= 1.05 * speed / 60)
                if roof < 0 or not ((jumps and window > 1e-4) or rise * (1 + is_railing) <= step):
                    return None
                y = ledge
            ground = max((hi for _, hi, _ in boxes if hi <= y), default=None)
            if ground is None or any(y < hi <= left for _, hi, _ in boxes):
                return None
            if ground < y:
                falls.append(y - ground)
                left = max(left, y)
            y, before = ground, boxes
        drop = max(falls) if max(falls) <= step else left - y
        return (x + dx, y, z + dz) if drop <= self.max_drop else None

    def neighbors(self, place):
        ends = (self.cross(place, dx, dz) for dx, dz in ((1, 0), (-1, 0), (0, 1), (0, -1)))
        return [end for end in ends if end is not None]

    def distances(self, start):
        """Return the number of moves along the axes to each place that can be reached."""
        found, queue = {}, [(0, start)]
        while queue:
            distance, place = heapq.heappop(queue)
            if place not in found:
                found[place] = distance
                for end in self.neighbors(place):
                    heapq.heappush(queue, (distance + 1, end))
        return found


class CellSearch:
    """A flood over cubes, ladders and still water, a cell at a time, by the manual's rules.

    It is for a character that stands in the middle of a cell without touching a ladder's box.
    """

    def __init__(self, voxels, character, max_drop=3):
        self.character, self.max_drop = character, max_drop
        self.jump = Profile.of(character).jump_height
        self.tall, self.waist = math.ceil(character.height), WAIST * character.height
        self.blocks = voxels.blocks
        self.cells = cells = voxels.read(vx.Box((0, 0, 0), (SIDE, 2 * TOP, SIDE)))
        self.ladder, self.water = (voxels.blocks[it].mask(cells) for it in ("ladder", "water"))
        self.rock = (cells != 0) & ~self.ladder & ~self.water
        self.neighbors = cache(self.neighbors)

    def fits(self, x, y, z):
        return not self.rock[x, y : y + self.tall, z].any()

    def climbs(self, x, y, z):
        return self.ladder[x, y : y + self.tall, z].any()

    def swims(self, x, y, z):
        return self.water[x, math.floor(y + self.waist), z]

    def stays(self, x, y, z):
        return self.rock[x, y - 1, z] or self.climbs(x, y, z) or self.swims(x, y, z)

    def places(self):
        """Return the cells in which it stands on rock."""
        tops = np.argwhere(self.rock).tolist()
        return [(x, y + 1, z) for x, y, z in tops if self.fits(x, y + 1, z)]

    def highest_ledge(self, place, to_x, to_z):
        (x, y, z), step = place, self.character.step_height
        rungs = np.flatnonzero(self.ladder[[x, to_x], : y + self.tall, [z, to_z]].any(axis=0))
        if len(rungs) and rungs[-1] >= y:
            top, away = rungs[-1] + 1, AWAY[to_x - x, to_z - z]
            is_sill = self.cells[x, top - 1, z] == self.blocks["ladder"](facing=away)
            return top + (max(step, self.jump) if is_sill else step)  # it can jump from its top
        if self.swims(x, y, z):
            return np.flatnonzero(self.water[x, :, z])[-1] + 1 + step
        return y + max(step, self.jump) if self.rock[x, y - 1, z] else y

    def cross(self, place, x, z):
        y = end = place[1]
        while not self.fits(x, end, z):
            end += 1
            if end > self.highest_ledge(place, x, z) or not self.fits(place[0], end, place[2]):
                return None
        while not self.stays(x, end, z):
            end -= 1
        fall, splash = y - end, max(self.waist + 0.2, 1)
        if self.swims(x, end, z):
            surface = np.flatnonzero(self.water[x, :, z])[-1] + SOURCE_LEVEL
            fall = y - max(end, surface - self.waist) - splash
        elif not self.rock[x, end - 1, z]:
            fall -= splash
        return (x, end, z) if fall <= self.max_drop else None

    def neighbors(self, place):
        x, y, z = place
        sides = ((x + 1, z), (x - 1, z), (x, z + 1), (x, z - 1))
        ends = [self.cross(place, *side) for side in sides if 0 <= min(side) <= max(side) < SIDE]
        for end in ((x, y + 1, z), (x, y - 1, z)):
            if self.fits(*end) and self.stays(*end) and not self.rock[x, max(y, end[1]) - 1, z]:
                ends.append(end)
        return [end for end in ends if end is not None]

    def reached(self, start):
        found, queue = {start}, [start]
        while queue:
            new = set(self.neighbors(queue.pop())) - found
            found |= new
            queue.extend(new)
        return found


def walk(app, batch, options, speed=3.0):
    """Have a character follow each path of a batch. Return the legs on which any gets stuck."""
    paths = np.flatnonzero(np.diff(batch.offsets))
    if not len(paths):
        return []
    points, first, last = batch.points, batch.offsets[paths], batch.offsets[paths + 1] - 1
    world = app.world
    ids = world.batch_spawn(len(paths), vx.Character(**options), Transform3D)
    (archetype,) = world.new_query(vx.Character, Transform3D).archetypes
    archetype.get_mut(Transform3D).position[:] = points[first]
    aim, waited = first + 1, np.zeros(len(paths))
    done, stopped = np.zeros(len(paths), bool), np.zeros(len(paths))
    while (busy := ~done & (waited < 90 + 50 * _lengths(points, aim))).any():
        body, feet = archetype.get_mut(vx.Character), archetype.get(Transform3D).position
        start, end, move = points[aim - 1], points[aim], batch.moves[aim]
        ahead = end - feet
        apart = np.hypot(ahead[:, 0], ahead[:, 2])
        is_held = body.in_liquid | body.climbing
        near = np.where(is_held, 0.04, 1e-3)
        there = busy & (apart < 0.01) & (np.abs(ahead[:, 1]) < near)
        line = (end - start) * (1, 0, 1)
        line /= np.maximum(np.linalg.norm(line, axis=1, keepdims=True), 1e-9)
        along = (ahead * line).sum(axis=1, keepdims=True)
        aside = ahead * (1, 0, 1) - along * line
        wish = line * np.clip(along * 12, -speed, speed) + np.clip(aside * 12, -speed, speed)
        is_upright = ~line.any(axis=1)
        is_blocked = (np.abs((body.velocity * line).sum(axis=1)) < 0.05) & (apart > 0.02)
        stopped = np.where(is_blocked & (body.on_ground | is_held), stopped + 1, 0)
        is_low = ahead[:, 1] > 1e-3
        is_crossing = (apart > 0.15) & (_lengths(points, aim) < 1.9) & (start[:, 1] > end[:, 1])
        rise = np.where(is_crossing, start[:, 1] - feet[:, 1], ahead[:, 1])
        wish[:, 1] = np.where(body.in_liquid | is_upright, np.clip(rise * 20 - 0.4, -3, 3), 0)
        body.walk[:] = wish * (busy & ~there)[:, None]
        climbs = np.isin(move, (Move.CLIMB, Move.DROP)) & is_low & ~is_upright
        body.jump[:] = busy & (
            ((move == Move.JUMP) & (stopped > 2))
            | ((move == Move.SWIM) & (stopped > 2))
            | (
                climbs
                & (body.climbing | is_blocked | (apart < 0.1))
                & ~(body.in_liquid & (apart < 0.1))
            )
        )
        done |= there & (aim == last)
        aim, waited = np.where(there & ~done, aim + 1, aim), np.where(there, 0, waited + 1)
        world.update(1 / 60)
    feet = archetype.get(Transform3D).position
    failures = [
        (
            points[k - 1].tolist(),
            Move(batch.moves[k]).name,
            points[k].tolist(),
            at.round(3).tolist(),
        )
        for k, at in zip(aim[~done], feet[~done], strict=True)
    ]
    world.batch_despawn(ids)
    return failures


def _lengths(points, aim):
    return np.linalg.norm(points[aim] - points[aim - 1], axis=1)
