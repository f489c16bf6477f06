"""What the physics tests share: a headless app with a floor, and cells worked out the plain way."""

import numpy as np

from tecs import Transform3D
from tecs.gfx import shapes
from voxolith import App, Box, Entity, EntityModel, Role, VoxelInstance

FACES = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]


class Sandbox(App):
    """A slab one cell thick whose top is y = 0."""

    def __init__(self, half=32, at=(0, 0, 0)):
        super().__init__(headless=True)
        self.world.set(self.camera, Transform3D())
        self.stone = self.voxels.palette.add("#888")
        self.fill(np.add(at, (-half, -1, -half)), np.add(at, (half, 0, half)))

    def fill(self, lo, hi, value=None):
        self.voxels.fill(Box(lo, hi), self.stone if value is None else value)

    def play(self, seconds):
        for _ in range(round(seconds * 60)):
            self.world.update(1 / 60)

    def position(self, entity):
        return self.world.get(entity, Transform3D).position

    def events(self, kind):
        seen = []
        self.world.observe(kind, seen.append)
        return seen


def every_shape(blocks):
    """Add a block of each built-in shape and each kind of own shape. Returns all their values."""
    names = ("cube", "slab", "stairs", "cross", "fence", "pane", "door", "ladder")
    added = [blocks.add(name, shape=name) for name in names]
    chair = np.zeros((4, 4, 4), int)
    chair[:, 0], chair[:, :3, 0], chair[0, :2] = 1, 1, 1
    own = {
        "boxes": [((0, 0, 0), (0.7, 0.3, 1)), ((0, 0.3, 0.7), (0.3, 0.9, 1))],
        "voxels": Entity("chair", "prop", EntityModel.from_array(chair, [Role("wood", "#a73")])),
        "mesh": shapes.box(),
    }
    facings = {"facing": ("+x", "-x", "+y", "-y", "+z", "-z")}
    added += [blocks.add(name, shape=shape, states=facings) for name, shape in own.items()]
    return [value for block in added for value in block.values]


def world_cells(voxels):
    """{cell: value} for all but air."""
    if (box := voxels.bounds()) is None:
        return {}
    array = voxels.read(box)
    cells = map(tuple, (np.argwhere(array) + box.lo).tolist())
    return dict(zip(cells, array[array != 0].tolist(), strict=True))


def middles(world, entity):
    """The world positions of an instance's voxels, and their roles."""
    model = world.get(entity, VoxelInstance).entity.model
    array, matrix = model.to_array(), world.get(entity, Transform3D).matrix()
    points = (np.argwhere(array) + 0.5 - model.anchor) @ matrix[:3, :3].T + matrix[:3, 3]
    return points, [model.roles[value - 1] for value in array[array != 0]]


def piece_cells(world, entity):
    """{cell: role} for an instance that lies on the grid."""
    points, roles = middles(world, entity)
    assert np.abs(points % 1 - 0.5).max() < 1e-6
    return dict(zip(map(tuple, np.floor(points).astype(int).tolist()), roles, strict=True))


def neighbours(cell):
    return [(cell[0] + x, cell[1] + y, cell[2] + z) for x, y, z in FACES]


def flood_fill(cells):
    """The groups of cells that are joined through faces."""
    left, groups = set(cells), []
    while left:
        group = [left.pop()]
        for cell in group:
            near = left.intersection(neighbours(cell))
            left -= near
            group += near
        groups.append(frozenset(group))
    return groups
