"""`MeshNode`: one mesh entity as an object with properties."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..ecs import Transform3D, World
from ._components import DrawOptions, MorphNormals, PickTag, Renderable3D, UvTransform
from ._instances import LevelsOfDetail, MeshInstances
from ._material import DEFAULT_MATERIAL, MeshMaterial
from ._mesh import Bounds3D, Extent, Mesh
from ._pose import MeshMorph, MeshSkin

T = TypeVar("T")


def _expect(value: Any, kind: type, name: str) -> None:
    if value is not None and not isinstance(value, kind):
        raise TypeError(f"MeshNode.{name} takes a {kind.__name__} or None, not {value!r:.60}")


def _check_joints(mesh: Mesh | None, skin: MeshSkin | None) -> None:
    if mesh is not None and skin and mesh.joint_count > len(skin):
        raise ValueError(f"{mesh!r} uses {mesh.joint_count} joints, and the skin has {len(skin)}")


class _Field(Generic[T]):
    """A property kept in one field of a numeric component, which is added when first needed."""

    def __init__(self, component: type, field: str, *, distance: bool = False) -> None:
        self._component, self._field, self._distance = component, field, distance

    def __get__(self, node: "MeshNode | None", owner: type | None = None) -> T:
        if node is None:
            return cast(T, self)
        return getattr(node._get(self._component) or self._component(), self._field)

    def __set__(self, node: "MeshNode", value: Any) -> None:
        changed = self._component(**{self._field: value})
        given = getattr(changed, self._field)
        if np.shape(given) != np.shape(getattr(self._component(), self._field)):
            raise ValueError(f"{self._field} takes one value, not shape {np.shape(given)}")
        if not np.all(given >= 0 if self._distance else np.isfinite(given)):
            rule = "zero or more" if self._distance else "finite"
            raise ValueError(f"{self._field} must be {rule}, not {value}")
        if (old := node._get(self._component)) is not None:
            for name in self._component.__annotations__.keys() - {self._field}:
                setattr(changed, name, getattr(old, name))
        node._put(self._component, changed)


class _Levels:
    """A node's levels of detail, nearest first, as (mesh, distance) pairs."""

    def __init__(self, node: "MeshNode") -> None:
        self._node = node

    def add(self, mesh: Mesh, distance: float) -> None:
        """Draw `mesh` for the copies that are `distance` or further from the camera."""
        if not isinstance(mesh, Mesh):
            raise TypeError(f"A level of detail takes a Mesh, not {mesh!r:.60}")
        self._node._put(LevelsOfDetail, LevelsOfDetail((*self, (mesh, distance))))

    def clear(self) -> None:
        self._node._put(LevelsOfDetail, None)

    def __iter__(self) -> Iterator[tuple[Mesh, float]]:
        return iter((self._node._get(LevelsOfDetail) or LevelsOfDetail()).levels)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class MeshNode:
    """Spawns an entity that draws `mesh`, and reads and writes its components.

    There is no second scene graph: place it with `transform` or any system, and despawn
    `node.entity` to end it. A property is added to the entity the first time that it is set.
    """

    __slots__ = ("_staged", "entity", "world")

    casts_shadow = _Field[bool](DrawOptions, "casts_shadow")
    is_pickable = _Field[bool](DrawOptions, "is_pickable")
    max_draw_distance = _Field[float](DrawOptions, "max_draw_distance", distance=True)
    uv_offset = _Field[NDArray[np.float32]](UvTransform, "offset")
    uv_rotation = _Field[float](UvTransform, "rotation")
    uv_scale = _Field[NDArray[np.float32]](UvTransform, "scale")

    def __init__(
        self, world: World, mesh: Mesh | None, material: MeshMaterial | None = None
    ) -> None:
        _expect(mesh, Mesh, "mesh")
        _expect(material, MeshMaterial, "material")
        given = [material or DEFAULT_MATERIAL, *([mesh] if mesh else [])]
        self.world = world
        self.entity = world.spawn(Renderable3D, *given)
        # What was set while the world deferred changes, so that it can be read straight back.
        self._staged: dict[type, Any] = {}
        self._remember({type(value): value for value in given})

    def _remember(self, values: dict[type, Any]) -> None:
        self._staged |= values
        self.world.after_changes(self._staged.clear)

    def _get(self, component: type[T]) -> T | None:
        if component in self._staged:
            return self._staged[component]
        return self.world.get(self.entity, component)

    def _put(self, component: type, value: Any) -> None:
        if not self.world.is_alive(self.entity):
            raise ValueError(f"Entity {self.entity} of this MeshNode is not alive")
        if value is None:
            self.world.remove(self.entity, component)
        else:
            self.world.set(self.entity, value)
        self._remember({component: value.value if component is PickTag else value})

    @property
    def transform(self) -> Transform3D:
        """A read-only copy of the entity's `Transform3D`. Assign another to move it."""
        return self._get(Transform3D) or Transform3D()

    @transform.setter
    def transform(self, transform: Transform3D) -> None:
        _expect(transform, Transform3D, "transform")
        self._put(Transform3D, transform or Transform3D())

    @property
    def mesh(self) -> Mesh | None:
        """The geometry. None draws nothing."""
        return self._get(Mesh)

    @mesh.setter
    def mesh(self, mesh: Mesh | None) -> None:
        _expect(mesh, Mesh, "mesh")
        _check_joints(mesh, self.skin)
        self._put(Mesh, mesh)
        self._put(Bounds3D, None)  # any that were given described the old mesh

    @property
    def material(self) -> MeshMaterial:
        """How the mesh is shaded. Assigning None brings plain white back."""
        return self._get(MeshMaterial) or DEFAULT_MATERIAL

    @material.setter
    def material(self, material: MeshMaterial | None) -> None:
        _expect(material, MeshMaterial, "material")
        self._put(MeshMaterial, material or DEFAULT_MATERIAL)

    @property
    def local_bounds(self) -> Extent | None:
        """The box around the mesh, before any transform, pose or copies. None with no mesh."""
        return self.mesh.extent if self.mesh else None

    @property
    def tag(self) -> Any:
        """Any value. A pick hands it back."""
        return self._get(PickTag)

    @tag.setter
    def tag(self, tag: Any) -> None:
        self._put(PickTag, PickTag(tag))

    @property
    def instances(self) -> MeshInstances | None:
        """The copies that are drawn in place of the single mesh, or None."""
        return self._get(MeshInstances)

    @instances.setter
    def instances(self, instances: MeshInstances | None) -> None:
        _expect(instances, MeshInstances, "instances")
        self._put(MeshInstances, instances)

    def invalidate_instances(self) -> None:
        """Say that the arrays of `instances` were written, so that they are uploaded again."""
        if (instances := self.instances) is not None:
            instances.invalidate()

    @property
    def levels_of_detail(self) -> _Levels:
        """Coarser meshes for far copies: `add(mesh, distance)`, `clear()`, or iterate."""
        return _Levels(self)

    @property
    def morph_weights(self) -> NDArray[np.float32]:
        """One unclamped weight a target. It is a copy: only assignment changes the shape."""
        return (self._get(MeshMorph) or MeshMorph()).weights.copy()

    @morph_weights.setter
    def morph_weights(self, weights: Sequence[float] | ArrayLike | None) -> None:
        self._put(MeshMorph, None if weights is None else MeshMorph(weights))

    @property
    def morph_normals(self) -> bool:
        """Whether normals are rebuilt from the morphed shape, for targets that bring none.

        It softens hard edges, and costs each vertex a walk around its triangles.
        """
        return self._get(MorphNormals) is not None

    @morph_normals.setter
    def morph_normals(self, rebuild: bool) -> None:
        self._put(MorphNormals, MorphNormals() if rebuild else None)

    @property
    def skin(self) -> MeshSkin | None:
        """The joints that place a mesh with weights. The node's transform then has no effect."""
        return self._get(MeshSkin)

    @skin.setter
    def skin(self, skin: MeshSkin | None) -> None:
        _expect(skin, MeshSkin, "skin")
        _check_joints(self.mesh, skin)
        self._put(MeshSkin, skin)
