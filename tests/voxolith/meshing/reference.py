"""The mesher's rules, one face at a time, and a mesh taken apart to compare with them."""

import numpy as np

from voxolith.meshing._quads import U_AXES, V_AXES

UNIT = np.eye(3, dtype=int)


def in_order(rows):
    rows = np.concatenate([np.empty((0, 10), int), *rows])
    return rows[np.lexsort(rows.T[3::-1])]


def expected_faces(array, media=(), occlusion=True, origin=(0, 0, 0)):
    """Return a row for each face: x, y, z, face, value, blended, and four occlusions."""
    cells = np.pad(np.asarray(array).astype(int), 1)
    table = np.zeros(65536, int)
    table[: len(media)] = media
    medium = np.where(cells == 0, -1, table[cells])
    solid = np.argwhere(cells)

    def at(points):
        return medium[tuple(points.T)]

    rows = []
    for face in range(6):
        normal = UNIT[face // 2] * (1 - 2 * (face % 2))
        here, front = at(solid), at(solid + normal)
        shown = solid[(front != 0) & (front != here)]
        blended = at(shown) > 0
        corners = []
        for corner in range(4):
            u = UNIT[U_AXES[face // 2]] * (1 if corner & 1 else -1)
            v = UNIT[V_AXES[face // 2]] * (1 if corner & 2 else -1)
            a, b, c = (1 * (at(shown + normal + step) == 0) for step in (u, v, u + v))
            corners.append(np.where(a & b, 3, a + b + c) * ~blended * occlusion)
        columns = [np.full(len(shown), face), cells[tuple(shown.T)], blended, *corners]
        rows.append(np.column_stack([shown - 1 + origin, *columns]))
    return in_order(rows)


def faces_of(mesh, origin=(0, 0, 0)):
    """Return the same rows from a mesh, having checked that no merge changes the shading."""
    q = mesh.unpack()
    wide, tall = q.occlusion[q.width > 1], q.occlusion[q.height > 1]
    assert (wide[:, [0, 2]] == wide[:, [1, 3]]).all()
    assert (tall[:, [0, 1]] == tall[:, [2, 3]]).all()
    areas = q.width * q.height
    quad = np.repeat(np.arange(len(areas)), areas)
    v, u = np.divmod(np.arange(len(quad)) - (np.cumsum(areas) - areas)[quad], q.width[quad])
    axis = q.face[quad] // 2
    cells = q.cell[quad] + UNIT[list(U_AXES)][axis] * u[:, None] + origin
    cells += UNIT[list(V_AXES)][axis] * v[:, None]
    columns = [column[quad] for column in (q.face, q.value, q.blended, q.occlusion)]
    return in_order([np.column_stack([cells, *columns])])


def lumpy(seed, shape, values=(0, 0, 1, 2, 3), dtype=np.uint16):
    """Return boxes and specks, so that there is both much to merge and much to stop a merge."""
    rng = np.random.default_rng(seed)
    array = np.zeros(shape, dtype)
    for _ in range(14):
        ends = np.sort(rng.integers(-2, np.add(shape, 3), (2, 3)), axis=0).clip(0)
        array[tuple(map(slice, *ends))] = rng.choice(values)
    specks = rng.random(shape) < rng.choice([0.002, 0.03, 0.5])
    array[specks] = rng.choice(values, specks.sum())
    return array
