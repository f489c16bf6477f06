"""The loops of voxelising: which cells a triangle touches, and which lie inside a surface."""

import math
from typing import Any

from tecs.support.jit import helper, kernel


@helper
def _apart(a: Any, b: Any, au: float, av: float, bu: float, bv: float, cu: float, cv: float) -> Any:
    """Return whether the axis (a, b) separates a flat triangle from the unit square at 0."""
    p, q, r = a * au + b * av, a * bu + b * bv, a * cu + b * cv
    reach = 0.5 * (abs(a) + abs(b)) * (1 + 1e-9)
    return min(p, q, r) > reach or max(p, q, r) < -reach


@helper
def _touches(corners: Any, cell: Any) -> bool:
    """Test the nine axes across an edge of the triangle and one of the cell."""
    for axis in range(3):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        mu, mv = cell[u] + 0.5, cell[v] + 0.5
        au, av = corners[0, u] - mu, corners[0, v] - mv
        bu, bv = corners[1, u] - mu, corners[1, v] - mv
        cu, cv = corners[2, u] - mu, corners[2, v] - mv
        if (
            _apart(bv - av, au - bu, au, av, bu, bv, cu, cv)
            or _apart(cv - bv, bu - cu, au, av, bu, bv, cu, cv)
            or _apart(av - cv, cu - au, au, av, bu, bv, cu, cv)
        ):
            return False
    return True


@kernel
def touch(triangles: Any, normals: Any, spans: Any, first: int, cell: Any, out: Any) -> Any:
    """Write (triangle, x, y, z) for each cell touched, from triangle `first` until `out` may fill.

    `spans` has each triangle's lowest and highest cell, and its unit normal's longest axis. A
    triangle touches at most four cells in a column along that. Returns (next triangle, rows).
    """
    count = 0
    for index in range(first, len(triangles)):
        corners, normal, span = triangles[index], normals[index], spans[index]
        w = span[6]
        u, v = (w + 1) % 3, (w + 2) % 3
        if count + 5 * (span[3 + u] - span[u] + 1) * (span[3 + v] - span[v] + 1) > len(out):
            return index, count
        slope_u, slope_v = normal[u] / normal[w], normal[v] / normal[w]
        reach = 0.5 * (abs(slope_u) + abs(slope_v)) + 1e-9
        for i in range(span[u], span[3 + u] + 1):
            for j in range(span[v], span[3 + v] + 1):
                across = slope_u * (i + 0.5 - corners[0, u]) + slope_v * (j + 0.5 - corners[0, v])
                height = corners[0, w] - across
                low = max(span[w], math.floor(height - reach))
                for k in range(low, min(span[3 + w], math.floor(height + reach)) + 1):
                    cell[u], cell[v], cell[w] = i, j, k
                    if _touches(corners, cell):
                        out[count, 0] = index
                        for axis in range(3):
                            out[count, 1 + axis] = cell[axis]
                        count += 1
    return len(triangles), count


@kernel
def fill(cells: Any, outside: Any) -> None:
    """Give enclosed air the value before it on the last axis. `outside` starts true on its rim."""
    nx, ny, nz = cells.shape
    forwards, changed = True, True
    while changed:
        changed = False
        for a in range(1, nx - 1):
            x = a if forwards else nx - 1 - a
            for b in range(1, ny - 1):
                y = b if forwards else ny - 1 - b
                for c in range(1, nz - 1):
                    z = c if forwards else nz - 1 - c
                    if cells[x, y, z] or outside[x, y, z]:
                        continue
                    near = outside[x - 1, y, z] | outside[x + 1, y, z] | outside[x, y - 1, z]
                    if near | outside[x, y + 1, z] | outside[x, y, z - 1] | outside[x, y, z + 1]:
                        outside[x, y, z] = changed = True
        forwards = not forwards
    for x in range(nx):
        for y in range(ny):
            for z in range(1, nz):
                if not (cells[x, y, z] or outside[x, y, z]):
                    cells[x, y, z] = cells[x, y, z - 1]
