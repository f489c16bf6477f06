"""`SceneNode`: ordinary Panda3D content in the scene, moved by its entity."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ..ecs import Archetype, RowTracker, Transform3D, component, drawn_type
from ..gfx import DrawOptions, Extent, Floats, Hit, Ray, Tint, View
from ..support.quaternion import affine
from ._content import prepare_content
from ._stage import SHADOW_PASSES, Layer, Stage, report_as

# Panda3D content is Z-up: (x, y, z) becomes (x, z, -y).
_UPRIGHT = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
# Panda3D takes a matrix whose determinant is near 1e-12 for singular. So a great change of size is
# shared among several nodes, each of which scales by this, or by its inverse.
_SHRINK = 1 / 256


@component(requires=[Transform3D], transient=True, eq=False)
class SceneNode:
    """Draws a Z-up `NodePath` (an `Actor` too) upright at the entity, lit like everything else.

    The node is instanced, not moved, so one may serve many entities. Its colour textures are
    marked as sRGB. After changing its textures, transparency or geometry, mark the component dirty.
    Snapshots leave it out.
    """

    node_path: Any

    def __post_init__(self) -> None:
        if not isinstance(self.node_path, p3d.NodePath) or self.node_path.is_empty():
            raise TypeError(f"SceneNode takes a NodePath that is not empty, not {self.node_path!r}")


@dataclass
class _Holder:
    """The node that carries one entity's transform, and an instance of its content."""

    node: Any
    inner: Any  # the content's parent: `node`, or the last of the shrinkers beneath it
    content: Any = None
    glows: bool = False
    casts: bool = True
    pickable: bool = True
    shrinkers: int = 0  # negative if they enlarge
    matrix: Any = None  # the whole transform, while it has shrinkers and is shown

    def set_shrinkers(self, count: int) -> None:
        contents = self.inner.get_children()
        contents.detach()
        self.node.node().remove_all_children()
        self.inner, self.shrinkers = self.node, count
        for _ in range(abs(count)):
            self.inner = self.inner.attach_new_node("shrinker")
            self.inner.set_scale(_SHRINK if count > 0 else 1 / _SHRINK)
        if count:
            self.inner = self.inner.attach_new_node("content")
        contents.reparent_to(self.inner)


class _Seen:
    """What one archetype's rows hold, and where and how they are drawn."""

    def __init__(self, archetype: Archetype) -> None:
        watched = (SceneNode, drawn_type(archetype), Tint, DrawOptions)
        self.contents = RowTracker(archetype, SceneNode)
        self.places = RowTracker(archetype, *filter(archetype.has, watched))
        self.marks = -1


class SceneNodes(Layer):
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._query = stage.world.new_query(SceneNode, Transform3D)
        self._root = stage.root.attach_new_node("scene nodes")
        plain = p3d.Material()
        plain.base_color, plain.roughness, plain.metallic = (1, 1, 1, 1), 1, 0
        self._root.set_material(plain)
        self._root.set_shader_input("u_geom", p3d.LVecBase4f(0, 0, 0, 0))
        self._root.set_attrib(p3d.ColorAttrib.make_vertex())
        self._casters, self._others = (self._root.attach_new_node(n) for n in ("casters", "others"))
        self._others.hide(SHADOW_PASSES)
        self._holders: dict[int, _Holder] = {}
        self._seen: dict[Archetype, _Seen] = {}
        self._origin = stage.origin
        self._bounds: tuple[Any, Extent | None] = (None, None)

    def sync(self, view: View, *, settle: bool) -> None:
        if not self._query.archetypes:
            self.opaque = True
            return
        archetypes = list(self._query)
        self.opaque = not archetypes  # content may blend, or have shaders of its own
        if not archetypes and not self._holders:
            return
        if self._stage.origin is not self._origin:
            self._origin, self._seen = self._stage.origin, {}
        regrouped = len(archetypes) != len(self._seen)
        self._seen = {a: self._seen.get(a) or _Seen(a) for a in archetypes}
        for archetype, seen in self._seen.items():
            if seen.contents.is_stale:
                regrouped = True
                self._hold(archetype, seen)
            if seen.places.is_stale:
                self._move(archetype, seen.places.take().rows)
        if regrouped:
            for entity in self._holders.keys() - set(self._query.entities().tolist()):
                self._holders.pop(entity).node.remove_node()
            self.glows = any(holder.glows for holder in self._holders.values())

    def _hold(self, archetype: Archetype, seen: _Seen) -> None:
        """Look through the content of rows that are new here, or of all if one was marked."""
        rows = seen.contents.take().rows
        marks = archetype.write_count(SceneNode) - archetype.structure_count
        if marks != seen.marks:
            seen.marks, rows = marks, np.arange(len(archetype))
        entities, values = archetype.entities[rows], archetype.objects(SceneNode)[rows]
        for entity, given in zip(entities.tolist(), values, strict=True):
            holder = self._holders.get(entity)
            if holder is None:
                node = self._casters.attach_new_node("entity")
                holder = self._holders[entity] = _Holder(node, node)
                report_as(holder.node, entity)
            holder.inner.node().remove_all_children()
            holder.content = given.node_path
            if not holder.content.is_empty():
                holder.content.instance_to(holder.inner)
                holder.glows = prepare_content(self._stage, holder.node)

    def _move(self, archetype: Archetype, changed: NDArray[np.intp]) -> None:
        at: Any = archetype.get(drawn_type(archetype))
        values = np.ones((len(archetype), 16))
        values[:, :10] = np.hstack([at.position - self._origin, at.rotation, at.scale])
        if archetype.has(Tint):
            values[:, 10:14] = archetype.get(Tint).color
        if archetype.has(DrawOptions):
            options = archetype.get(DrawOptions)
            values[:, 14], values[:, 15] = options.casts_shadow, options.is_pickable
        entities, rows = archetype.entities, values[changed]
        matrices = affine(rows[:, :3], rows[:, 3:7], rows[:, 7:10]) @ _UPRIGHT
        sizes = np.nan_to_num(rows[:, 7:10].prod(axis=1) * np.isfinite(rows[:, :10]).all(axis=1))
        flat = matrices.transpose(0, 2, 1).reshape(-1, 16).tolist()
        for entity, matrix, size, row in zip(
            entities[changed].tolist(), flat, sizes, rows.tolist(), strict=True
        ):
            self._place(self._holders[entity], matrix, size, row[10:])

    def _place(self, holder: _Holder, matrix: list[float], size: float, look: list[float]) -> None:
        *tint, casts, pickable = look
        node = holder.node
        holder.pickable = bool(pickable)
        if bool(casts) != holder.casts:
            holder.casts = not holder.casts
            node.reparent_to(self._casters if holder.casts else self._others)
        if not size:  # Panda3D cannot cull under a matrix with no inverse
            node.stash()
            holder.matrix = None
            return
        if node.is_stashed():
            node.unstash()
        shrinkers = 0 if 1e-10 < abs(size) < 1e10 else round(math.log(abs(size), _SHRINK**3))
        if shrinkers != holder.shrinkers:
            holder.set_shrinkers(shrinkers)
        if shrinkers:
            holder.matrix = np.reshape(matrix, (4, 4))
            matrix = [part / _SHRINK**shrinkers for part in matrix[:12]] + matrix[12:]
        node.set_mat(p3d.LMatrix4f(*matrix))
        node.set_color_scale(*tint)
        if size < 0:
            node.set_attrib(p3d.CullFaceAttrib.make_reverse())
        else:
            node.clear_attrib(p3d.CullFaceAttrib)

    def _extent(self, corners: Any) -> Extent | None:
        return Extent(*(np.array(corner) + self._origin for corner in corners)) if corners else None

    def extent(self) -> Extent | None:
        return self._extent(self._root.get_tight_bounds())

    def caster_extent(self) -> Extent | None:
        if not self._holders:
            return None
        bounds = self._casters.get_bounds()
        if bounds != self._bounds[0]:
            finite = not bounds.is_empty() and not bounds.is_infinite()
            corners = None
            if finite:  # they are those of the rest pose, so leave room for limbs to swing
                middle, size = bounds.get_approx_center(), bounds.get_max() - bounds.get_min()
                corners = (middle - size * 0.6, middle + size * 0.6)
            self._bounds = bounds, self._extent(corners)
        return self._bounds[1]

    def cast(self, ray: Ray) -> Hit | None:
        if not self._holders:
            return None
        start = ray.origin - self._origin + ray.direction * ray.near
        pickable = {entity: holder for entity, holder in self._holders.items() if holder.pickable}
        extreme = {e: h for e, h in self._holders.items() if h.shrinkers and h.matrix is not None}
        for holder in extreme.values():
            holder.node.stash()
        owners = {holder.node.node(): entity for entity, holder in pickable.items()}
        hits = _hits(self._root, np.eye(4), start, ray.direction, owners)
        for entity, holder in extreme.items():
            holder.node.unstash()
            if holder.pickable:
                owners = {holder.inner.node(): entity}
                hits += _hits(holder.inner, holder.matrix, start, ray.direction, owners)
        if not hits:
            return None
        along, entity, normal = min(hits, key=lambda hit: hit[0])
        if (distance := ray.near + along) > ray.far:
            return None
        normal *= -1 if normal @ ray.direction > 0 else 1
        return Hit(entity, ray.origin + ray.direction * distance, normal, distance)


def _hits(
    root: Any, matrix: Any, start: Floats, direction: Floats, owners: dict[Any, int]
) -> list[tuple[float, int, Floats]]:
    """Return the distance, entity and normal of a ray's first hit under `root`, if there is one.

    `matrix` takes row vectors from the space of `root` to that of the ray.
    """
    inverse = np.linalg.inv(matrix[:3, :3])
    way = direction @ inverse
    probe = p3d.CollisionNode("ray")
    probe.add_solid(p3d.CollisionRay(*(start - matrix[3, :3]) @ inverse, *way / math.hypot(*way)))
    probe.from_collide_mask = p3d.GeomNode.get_default_collide_mask()
    probe.into_collide_mask = 0
    path = root.attach_new_node(probe)
    traverser, found = p3d.CollisionTraverser(), p3d.CollisionHandlerQueue()
    traverser.add_collider(path, found)
    traverser.traverse(root)
    path.remove_node()
    found.sort_entries()
    for entry in found.entries:
        entity = next((owners[n] for n in entry.get_into_node_path().nodes if n in owners), 0)
        if entity and not entry.get_into_node_path().is_hidden():
            point = np.array(entry.get_surface_point(root)) @ matrix[:3, :3] + matrix[3, :3]
            normal = inverse @ np.array(entry.get_surface_normal(root), float)
            normal /= math.hypot(*normal) or 1.0
            return [(float((point - start) @ direction), entity, normal)]
    return []
