"""The rules for meshing blocks, one cell at a time, and a set of blocks that tries them all."""

from collections import Counter
from itertools import product

import numpy as np

from voxolith import BrickWorld, Liquid, Role, RoleMaterial
from voxolith.blocks import CUBE, CUTOUT, SHAPE
from voxolith.meshing import FULL_HEIGHT, U_AXES, V_AXES

from .reference import UNIT, faces_of

NORMALS = [UNIT[side // 2] * (1 - 2 * (side % 2)) for side in range(6)]
UP = UNIT[1]


def block_world():
    """Return an empty world, and its kinds of cells by name, each as a list of values."""
    world = BrickWorld()
    add, gray = world.blocks.add, "#888888"
    water = add("water", color="#2040ff", opacity=0.5, liquid=Liquid())
    add("lava", color="#ff4000", liquid=Liquid(reach=2))
    add("stone", color=gray)
    add("log", color=gray, states={"axis": ("y", "x", "z")})
    add("glass", color=gray, opacity=0.4)
    add("leaves", color=gray, cutout=True)
    add("slab", color=gray, shape="slab", floods=water)
    add("glass slab", color=gray, shape="slab", opacity=0.4)
    add("stairs", color=gray, shape="stairs", floods=water)
    add("fence", color=gray, shape="fence", floods=water)
    add("pane", color=gray, shape="pane", cutout=True)
    add("door", color=gray, shape="door")
    add("wheat", color=gray, shape="cross", cutout=True)
    add("wedge", color=gray, shape=[((0, 0, 0), (1, 0.3, 1)), ((0, 0, 0), (0.45, 1, 1))])
    kinds = {block.name: [int(value) for value in block.values] for block in world.blocks}
    pool = Role("pool", "#00ffff", material=RoleMaterial(opacity=0.5, liquid=True))
    return world, kinds | {"plain": [world.palette.add(gray)], "pool": [world.palette.add(pool)]}


def jumble(seed, shape, kinds):
    """Return boxes and specks of a few kinds, so that each often meets itself and the others."""
    rng = np.random.default_rng(seed)
    names = [*rng.choice(sorted(kinds), 4), sorted(kinds)[seed % len(kinds)], "water", "stone"]
    groups = [[0], [0], *(kinds[name] for name in names)]

    def pick():
        return rng.choice(groups[rng.integers(len(groups))])

    cells = np.zeros(shape, np.uint16)
    for _ in range(12):
        ends = np.sort(rng.integers(-1, np.add(shape, 2), (2, 3)), axis=0).clip(0)
        cells[tuple(map(slice, *ends))] = pick()
    specks = rng.random(shape) < rng.choice([0.1, 0.7])
    cells[specks] = [pick() for _ in range(specks.sum())]
    return cells


def _bits(words):
    return int.from_bytes(words.tobytes(), "little")


def _byte(height):
    return int(height * FULL_HEIGHT + 0.5)


class Reference:
    """The faces of an array: `cubes` as rows like `faces_of`'s, and `shapes` and `liquids`."""

    def __init__(self, cells, tables, media, origin=(0, 0, 0)):
        self.t, self.media = tables, media
        self.cells = {tuple(p + origin): int(cells[tuple(p)]) for p in np.argwhere(cells)}
        self.cubes, self.shapes, self.liquids = [], {}, Counter()
        for cell, value in self.cells.items():
            cell, kind = np.array(cell), tables.shapes.kind[value]
            if kind in (CUBE, CUTOUT):
                self.add_cube(cell, value)
            if kind == SHAPE:
                self.add_shape(cell, value)
            if tables.liquids.liquid[value]:
                self.add_liquid(cell, value)

    def at(self, cell):
        return self.cells.get(tuple(cell.tolist()), 0)

    def form(self, cell):
        shapes, value = self.t.shapes, self.at(cell)
        form = int(shapes.form[value])
        for bit, side in enumerate((0, 1, 4, 5) if shapes.joins[value] else ()):
            other = self.at(cell + NORMALS[side])
            wall = (
                shapes.solid[other]
                and self.t.faces.full_sides[shapes.form[other]] >> (side ^ 1) & 1
            )
            if wall or shapes.joins[other] == shapes.joins[value]:
                form += 1 << bit
        return form

    def hidden(self, cell, value, side):
        """Return the bits of a cell's side that its neighbor hides from faces of this value."""
        other = self.at(cell + NORMALS[side])
        same_medium = self.media[other] and self.media[other] == self.media[value]
        same_shape = other == value and self.t.cutout[value] and self.t.shapes.kind[value] == SHAPE
        if self.t.opaque[other] or same_medium or same_shape:
            return _bits(self.t.faces.cover[self.form(cell + NORMALS[side]), side ^ 1])
        return 0

    def shade(self, cell, axis):
        """Return the four corners' occlusion from the layer of cells around this one."""
        levels = []
        for corner in range(4):
            u = UNIT[U_AXES[axis]] * (1 if corner & 1 else -1)
            v = UNIT[V_AXES[axis]] * (1 if corner & 2 else -1)
            near = [self.at(cell + step) for step in (u, v, u + v)]
            a, b, c = (int(self.t.opaque[n] and self.t.shapes.kind[n] == CUBE) for n in near)
            levels.append(3 if a and b else a + b + c)
        return levels

    def add_cube(self, cell, value):
        blended = self.media[value] != 0
        for side in range(6):
            if self.hidden(cell, value, side) != 2**256 - 1:
                levels = [0] * 4 if blended else self.shade(cell + NORMALS[side], side // 2)
                self.cubes.append((*cell.tolist(), side, value, int(blended), *levels))

    def add_shape(self, cell, value):
        faces, form = self.t.faces, self.form(cell)
        for row in range(faces.start[form], faces.start[form + 1]):
            side = int(faces.side[row])
            if side >= 0 and not _bits(faces.footprint[row]) & ~self.hidden(cell, value, side):
                continue
            blended, levels = bool(self.media[value] or faces.colors[row, 3] < 1), np.zeros(4)
            for axis in () if blended else np.flatnonzero(faces.normals[row]):
                layer = cell + NORMALS[side] if side >= 0 else cell
                u, v = faces.corners[row][:, [U_AXES[axis], V_AXES[axis]]].T
                weights = np.array([(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v])
                levels += faces.normals[row, axis] ** 2 * (self.shade(layer, axis) @ weights)
            self.shapes[(*cell.tolist(), value, row, blended)] = levels

    def liquid(self, cell):
        return int(self.t.liquids.liquid[self.at(cell)])

    def borrowed(self, cell, group):
        """Return the height at a corner where only the flooded cells of `group` meet."""
        liquids = self.t.liquids
        around = [cell + (i, 0, k) for i, k in product((-1, 0, 1), repeat=2)]
        wet = [c for c in around if self.liquid(c) == self.liquid(cell)]
        wet = [c for c in wet if not liquids.flooded[self.at(c)]]
        shared = [c for c in wet if np.abs(np.subtract(group, c)).max() <= 1]
        heights = [min(liquids.height[self.at(c)], 0.875) for c in shared or wet]
        return _byte(np.mean(heights or 0.875))

    def corner(self, cell, x, z, borrow=True):
        """Return the height of a cell's liquid at its corner (x, z), each of them 0 or 1."""
        dx, dz, liquid = UNIT[0] * (2 * x - 1), UNIT[2] * (2 * z - 1), self.liquid(cell)
        group = [c for c in (cell, cell + dx, cell + dz) if self.liquid(c) == liquid]
        if len(group) > 1 and self.liquid(cell + dx + dz) == liquid:
            group.append(cell + dx + dz)
        heights = [
            _byte(1 if self.liquid(c + UP) == liquid else self.t.liquids.height[self.at(c)])
            for c in group
            if self.liquid(c + UP) == liquid or not self.t.liquids.flooded[self.at(c)]
        ]
        if not heights:
            return self.borrowed(cell, group) if borrow else 0
        return max(heights) if max(heights) >= _byte(0.875) else int(np.mean(heights) + 0.5)

    def add_liquid(self, cell, value):
        flooded = self.t.shapes.kind[value] == SHAPE
        shown = self.liquid(cell) if flooded else value
        for side in range(6):
            beside, axis = cell + NORMALS[side], side // 2
            if self.liquid(beside) == self.liquid(cell):
                continue
            covered = self.hidden(cell, shown, side)
            if self.t.opaque[value]:
                covered |= _bits(self.t.faces.cover[self.form(cell), side])
            rows = [v for v in range(16) if covered >> 16 * v & 0xFFFF != 0xFFFF]
            edge = [(x, z) for x, z in product((0, 1), repeat=2) if (x, 0, z)[axis] == 1 - side % 2]
            points = set()
            for x, z in product((0, 1), repeat=2):
                top = self.corner(cell, x, z)
                if axis == 1:
                    points.add((x, top if side == 2 else 0, z))
                elif rows and (x, z) in edge:
                    low, high = _byte(rows[0] / 16), _byte((rows[-1] + 1) / 16)
                    if all(self.corner(cell, *end) >= high for end in edge):
                        top = high
                    if self.t.opaque[self.liquid(beside)]:
                        there = (np.array([x, 0, z]) - NORMALS[side])[::2]
                        low = max(low, self.corner(beside, *there, borrow=False))
                    points |= {(x, min(low, top), z), (x, top, z)}
            on_the_side = side != 2 or all(y == FULL_HEIGHT for _, y, _ in points)
            if len(points) > 2 and (rows or not on_the_side):
                self.liquids[
                    (*cell.tolist(), shown, bool(self.media[shown]), frozenset(points))
                ] += 1

    def check(self, meshes):
        """Compare with meshes, each given with its origin."""
        cubes, shapes, liquids = [], {}, Counter()
        for mesh, origin in meshes:
            cubes += map(tuple, faces_of(mesh, origin).tolist())
            cut_out = mesh.unpack().value[: len(mesh.opaque) + len(mesh.cutout)]
            assert self.t.cutout[cut_out].tolist() == [False] * len(mesh.opaque) + [True] * len(
                mesh.cutout
            )
            f = mesh.unpack_faces()
            for i, row in enumerate(f.row.tolist()):
                cell, value, blended = f.cell[i] + origin, int(f.value[i]), bool(f.blended[i])
                if row >= 0:
                    key = (*cell.tolist(), value, row, blended)
                    assert key not in shapes
                    shapes[key] = f.occlusion[i]
                    continue
                points = np.rint((f.corners[i] - f.cell[i]) * (1, FULL_HEIGHT, 1)).astype(int)
                width, _, depth = np.maximum(points.max(axis=0), 1)
                points = frozenset(map(tuple, (points // (width, 1, depth)).tolist()))
                for x, z in product(range(width), range(depth)):
                    liquids[(*(cell + np.array([x, 0, z])).tolist(), value, blended, points)] += 1
        assert sorted(cubes) == sorted(self.cubes)
        assert shapes.keys() == self.shapes.keys()
        if shapes:
            expected = [self.shapes[key] for key in shapes]
            np.testing.assert_allclose(list(shapes.values()), expected, atol=0.007)
        assert liquids == self.liquids
