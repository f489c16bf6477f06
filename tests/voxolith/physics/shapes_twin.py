"""Random colliders of every kind, and rays and overlaps against them worked out the plain way."""

from itertools import combinations, product

import numpy as np

from tecs import Transform3D
from voxolith import Character, Collider, EntityModel, RigidBody, Role

CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
KINDS = ("box", "sphere", "capsule", "convex", "mesh", "voxels")


class Polytope:
    """The hull of a few points, by trying every three of them as a face."""

    def __init__(self, points):
        self.points = points
        triangles = points[list(combinations(range(len(points)), 3))]
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        normals /= np.linalg.norm(normals, axis=1)[:, None]
        normals, triangles = np.vstack([normals, -normals]), np.vstack([triangles, triangles])
        levels = (normals * triangles[:, 0]).sum(axis=1)
        outer = (points @ normals.T).max(axis=0) <= levels + 1e-7
        self.normals, self.levels, self.triangles = normals[outer], levels[outer], triangles[outer]
        self.edges = (np.roll(self.triangles, 1, axis=1) - self.triangles).reshape(-1, 3)

    def holds(self, point):
        return len(self.points) > 3 and (self.normals @ point < self.levels).all()

    def _within_faces(self, points):
        a, b = self.triangles, np.roll(self.triangles, 1, axis=1)
        sides = (np.cross(b - a, points[:, None] - a) * self.normals[:, None]).sum(axis=2)
        return (sides >= 0).all(axis=1) | (sides <= 0).all(axis=1)

    def ray(self, origin, heading):
        if self.holds(origin):
            return 0.0, np.zeros(3)
        speeds = self.normals @ heading
        times = (self.levels - self.normals @ origin) / speeds
        good = (speeds < 0) & (times >= 0) & self._within_faces(origin + times[:, None] * heading)
        times = np.where(good, times, np.inf)
        return times.min(), self.normals[times.argmin()]

    def distance(self, point):
        if self.holds(point):
            return 0.0
        heights = self.normals @ point - self.levels
        faces = np.abs(heights[self._within_faces(point - heights[:, None] * self.normals)])
        offsets = point - self.triangles.reshape(-1, 3)
        shares = np.clip((offsets * self.edges).sum(axis=1) / (self.edges**2).sum(axis=1), 0, 1)
        return min(
            np.linalg.norm(offsets - shares[:, None] * self.edges, axis=1).min(), *faces, 1e9
        )

    def meets_box(self, center, half):
        crossed = np.cross(self.edges[:, None], np.eye(3)).reshape(-1, 3)
        axes = np.vstack([np.eye(3), self.normals, crossed])
        spans, reach = (self.points - center) @ axes.T, np.abs(axes) @ half
        return not (
            (spans.min(axis=0) > reach + 1e-12) | (spans.max(axis=0) < -reach - 1e-12)
        ).any()


class Rounded:
    """All within a radius of a line."""

    def __init__(self, a, b, radius):
        self.a, self.line, self.radius = a, b - a, radius
        self.points = np.vstack([a + CORNERS * radius, b + CORNERS * radius])

    def _away(self, point):
        share = np.clip((point - self.a) @ self.line / max(self.line @ self.line, 1e-30), 0, 1)
        return point - self.a - share * self.line

    def distance(self, point):
        return np.linalg.norm(self._away(point)) - self.radius

    def ray(self, origin, heading):
        if self.distance(origin) < 0:
            return 0.0, np.zeros(3)
        axis = self.line / max(np.linalg.norm(self.line), 1e-30)
        flat = np.eye(3) - np.outer(axis, axis)
        quadrics = [(self.a, np.eye(3)), (self.a + self.line, np.eye(3)), (self.a, flat)]
        times = [np.inf]
        for center, keep in quadrics:
            o, d = keep @ (origin - center), keep @ heading
            if (square := (o @ d) ** 2 - (d @ d) * (o @ o - self.radius**2)) >= 0:
                time = (-(o @ d) - square**0.5) / (d @ d)
                if time >= 0 and self.distance(origin + time * heading) < 1e-9:
                    times.append(time)
        if (time := min(times)) == np.inf:
            return time, None
        return time, self._away(origin + time * heading) / self.radius

    def meets_box(self, center, half):
        points = self.a + np.linspace(0, 1, 2001)[:, None] * self.line
        gaps = np.maximum(np.abs(points - center) - half, 0)
        return np.linalg.norm(gaps, axis=1).min() < self.radius


def random_collider(rng, kind):
    if kind == "box":
        return Collider.box(rng.uniform(0.3, 3, 3))
    if kind == "sphere":
        return Collider.sphere(rng.uniform(0.2, 1.5))
    if kind == "capsule":
        return Collider.capsule(rng.uniform(0.2, 0.6), rng.uniform(1.3, 4))
    if kind == "convex":
        return Collider.convex(rng.uniform(-1, 2, (7, 3)))
    if kind == "mesh":
        return Collider.mesh(rng.uniform(-1.5, 2.5, (6, 3)), [0, 1, 2, 1, 2, 3, 3, 4, 5, 0, 4, 2])
    cells = (rng.random((3, 2, 2)) < 0.5).astype(int)
    cells[0, 0, 0] = 1
    return Collider.voxels(EntityModel.from_array(cells, [Role("wood", "#a73")]))


def random_transform(rng, place, turned=True):
    rotation = rng.normal(size=4) if turned else np.array([0, 0, 0, 1.0])
    scale = rng.uniform(0.5, 1.6, 3) * rng.choice([1, 1, -1], 3)
    return Transform3D(place, rotation / np.linalg.norm(rotation), scale)


def parts_of(world, entity, origin=(0, 0, 0), hull=False):
    """The convex parts of an entity's hitbox, collider or own box, measured from `origin`."""
    at, collider = world.get(entity, Transform3D), world.get(entity, Collider)
    character, body = world.get(entity, Character), world.get(entity, RigidBody)
    place, scale = at.position - origin, np.array(at.scale, float)
    if character and (collider is None or collider.kind in KINDS[:3]):
        place = place + (0, character.height / 2, 0)
    if collider is None:
        return [
            Polytope(place + CORNERS * (character.width, character.height, character.width) / 2)
        ]
    *axis, w = np.array(at.rotation, float) / np.linalg.norm(np.array(at.rotation, float))

    def placed(points):
        return place + points + 2 * np.cross(axis, np.cross(axis, points) + w * points)

    half = np.abs(scale) * collider.size / 2
    if collider.kind == "box":
        return [Polytope(placed(CORNERS * half))]
    if collider.kind in ("sphere", "capsule"):
        radius = half.max() if collider.kind == "sphere" else half[::2].max()
        end = np.array([0, max(half[1] - radius, 0), 0])
        return [Rounded(placed(end), placed(-end), radius)]
    if collider.kind == "voxels":
        model = collider.entity.model
        middles = np.argwhere(model.to_array()) + 0.5 - model.anchor
        return [Polytope(placed((middle + CORNERS / 2) * scale)) for middle in middles]
    points = placed(collider.points * scale)
    if collider.kind == "convex" or hull or (body and not body.kinematic):
        return [Polytope(points)]
    return [Polytope(points[corners]) for corners in collider.triangles]


def _near(parts, center, reach):
    return [
        part
        for part in parts
        if (part.points.min(axis=0) <= center + reach).all()
        and (part.points.max(axis=0) >= center - reach).all()
    ]


def meets_box(parts, center, half):
    return any(part.meets_box(center, half) for part in _near(parts, center, half))


def meets_sphere(parts, center, radius):
    return any(part.distance(center) < radius for part in _near(parts, center, radius))


def nearest_hit(shapes, origin, heading):
    """(distance, entity, normal) among {entity: parts}."""
    hits = [(np.inf, 0, None)]
    for entity, parts in shapes.items():
        for part in parts:
            middle = part.points.mean(axis=0)
            reach = np.linalg.norm(part.points - middle, axis=1).max()
            offset = middle - origin
            if offset @ offset - (offset @ heading) ** 2 <= reach**2:
                distance, normal = part.ray(origin, heading)
                hits.append((distance, entity, normal))
    return min(hits, key=lambda hit: hit[:2])
