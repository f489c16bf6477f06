"""`Instance`: one independently posed copy of a model, and its spawnable `Primitive`s."""

import math
import operator
import weakref
from functools import cached_property

import numpy as np

from ...ecs import Transform3D, World
from ...support import quaternion
from .._material import MeshMaterial
from .._mesh import Bounds3D, Mesh
from .._pose import MeshMorph, MeshSkin
from . import _layout as at
from ._model import Model
from ._pose_batch import FIRST_ROW, Followers, Slot, transform_of
from ._rig import Array

_RIGID, _UNMORPHED, _UNMOVED = MeshSkin(), MeshMorph(), Transform3D()


def checked_seconds(value: float, what: str) -> float:
    if not 0 <= value < math.inf:
        raise ValueError(f"{what} must be a finite number, zero or more, not {value}")
    return float(value)


def _finite(value: float, what: str) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{what} must be a finite number, not {value}")
    return float(value)


class Primitive:
    """The components that draw one part of an instance. Any of them may be replaced.

    `bounds` encloses every pose of every clip. `skin` is empty for rigid geometry, and `morph`
    for geometry without targets.
    """

    def __init__(self, instance: "Instance", index: int) -> None:
        self._model, self._slot, self._index = instance.model, instance._slot, index
        self._transform: Transform3D | None = None
        self._sampled = b""
        self._material_name = self._model.parts[index].material.name
        self.material: MeshMaterial = self._model.parts[index].material
        self.mesh, self.skin, self.morph = instance._drawn(index)

    @property
    def material_name(self) -> str:
        """The name of the file's material, or ""."""
        return self._material_name

    @cached_property
    def bounds(self) -> Bounds3D:
        shared = self._model._bounds_of(self._index)
        return Bounds3D(np.array(shared.center), shared.radius)

    @property
    def transform(self) -> Transform3D:
        """The world transform in the present pose. With a skin, it is the instance's placement."""
        row = self._slot.batch.placed[self._slot.index, self._index]
        if self._transform is None:
            self._transform = transform_of(row)
        elif self._sampled != row.tobytes():
            held, fresh = self._transform, transform_of(row)
            held.position, held.rotation, held.scale = fresh.position, fresh.rotation, fresh.scale
        self._sampled = row.tobytes()
        return self._transform

    @transform.setter
    def transform(self, value: Transform3D) -> None:
        self._transform = _own_copy(value)
        self._sampled = self._slot.batch.placed[self._slot.index, self._index].tobytes()


def _own_copy(value: Transform3D) -> Transform3D:
    if not isinstance(value, Transform3D):
        raise TypeError(f"A transform must be a Transform3D, not {value!r}")
    row = np.concatenate([np.ravel(f) for f in (value.position, value.rotation, value.scale)])
    if row.shape != (at.TRS,) or not np.isfinite(row).all():
        raise ValueError(f"A transform must be one finite placement, not {value!r}")
    return transform_of(row)


class Instance:
    """Plays one copy of a model. Get one from `Model.new_instance` or `ModelNode.instance`.

    A clip is given by name or by index. An unknown or ambiguous one raises ValueError.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._batch = model, model._batch
        self._slot = Slot(self._batch, model._own_skins)
        self._index = self._slot.index
        self._slots = np.array([self._index], np.int64)
        self._placement = np.zeros((1, 3)), np.zeros((1, 4), "f4"), np.ones((1, 3), "f4")
        self._transform: Transform3D | None = None
        self._world = None
        self._followers: Followers | None = None
        self._driven = False  # by a ModelNode's entity
        self._stretched = False
        self._batch.state[self._index, at.SHEARPROOF] = not model._tilted
        self._pose(0.0)

    @property
    def _world(self) -> World | None:
        """Held weakly: the collector cannot see a cycle that runs through a column of objects."""
        return None if self._world_ref is None else self._world_ref()

    @_world.setter
    def _world(self, world: World | None) -> None:
        self._world_ref = None if world is None else weakref.ref(world)

    @property
    def model(self) -> Model:
        return self._model

    @cached_property
    def primitives(self) -> tuple[Primitive, ...]:
        """One bundle of components for each thing that the model draws."""
        return tuple(Primitive(self, index) for index in range(len(self._model.parts)))

    @property
    def transform(self) -> Transform3D | None:
        """Places the whole model, or None to leave it as authored. Change it in place or set it.

        A `ModelNode`'s instance is placed by its entity: this gives a copy and cannot be set.
        """
        if self._driven:
            return transform_of(self._batch.state[self._index, at.PLACEMENT :])
        return self._transform

    @transform.setter
    def transform(self, value: Transform3D | None) -> None:
        if self._driven:
            raise ValueError("A ModelNode's instance follows its entity: set that Transform3D")
        own = None if value is None else _own_copy(value)
        self._transform = value if type(value) is Transform3D else own  # not a view of a column
        self._pose(0.0)

    @property
    def animation(self) -> int | None:
        """The index of the clip last played or sampled; None before that."""
        clip = int(self._get(at.CLIP))
        return None if clip < 0 else clip

    @property
    def time(self) -> float:
        """The seconds into the clip. `sample` sets it."""
        return self._get(at.TIME)

    @property
    def speed(self) -> float:
        """Multiplies elapsed time. A negative one raises on the next update."""
        return self._get(at.SPEED)

    @speed.setter
    def speed(self, value: float) -> None:
        self._set(at.SPEED, _finite(value, "speed"))

    @property
    def loop(self) -> bool:
        """Whether time wraps at the clip's end. Otherwise it stops there and `playing` goes off."""
        return bool(self._get(at.LOOP))

    @loop.setter
    def loop(self, value: bool) -> None:
        self._set(at.LOOP, bool(value))

    @property
    def playing(self) -> bool:
        """Whether updates advance the clip and any fade."""
        return self._get(at.PLAYING) == at.RUNNING

    @playing.setter
    def playing(self, value: bool) -> None:
        self._set(at.PLAYING, at.RUNNING if value else at.PAUSED)

    def bind(self, world: World, primitive: int, entity: int) -> None:
        """Keep a live entity's `Transform3D` at a primitive's, from now on.

        All bindings of an instance are in one world. One whose entity is despawned lapses.
        """
        primitive = self._checked_primitive(primitive)
        if self._world is not None and world is not self._world:
            raise ValueError("Every binding of an instance must use the same world")
        if not world.is_alive(entity):
            raise ValueError(f"Entity {entity} is not alive")
        if not world.has(entity, Transform3D) and not world.is_staged(entity):
            raise ValueError(f"Entity {entity} has no Transform3D")
        self._world, self._followers = world, None
        self._batch.bound[self._index, primitive] = entity
        if world.has(entity, Transform3D):
            world.set(entity, transform_of(self._batch.placed[self._index, primitive]))

    def unbind(self, primitive: int) -> None:
        """Leave the primitive's entity, if it has one, where it is."""
        self._batch.bound[self._index, self._checked_primitive(primitive)] = 0
        self._followers = None
        if not self._batch.bound[self._index].any():
            self._world = None

    def play(
        self,
        clip: str | int,
        *,
        speed: float = 1,
        loop: bool = True,
        playing: bool = True,
        fade: float = 0,
    ) -> None:
        """Start a clip from its beginning, blending in from the present pose over `fade` seconds.

        The old clip goes on playing while it fades. `speed` does not affect the fade.
        """
        number, speed = self._model._clip_number(clip), _finite(speed, "speed")
        fade = checked_seconds(fade, "fade")
        state = self._batch.state[self._index]
        if fade:
            interrupted = state[at.FADE] > 0
            if interrupted:
                state[at.STALE] = 1
                self._pose(0.0)
                self._batch.held[self._index] = self._batch.pose[: self._batch.held.shape[1]]
            state[at.LAYER : 2 * at.LAYER] = state[: at.LAYER]
            if interrupted:
                state[at.LAYER + at.CLIP] = at.HELD_POSE
            if not self.playing or self.speed < 0:
                state[at.LAYER + at.SPEED] = 0
        state[: at.LAYER] = number, 0, speed, bool(loop)
        state[at.FADE], state[at.FADED], state[at.STALE] = fade, 0, 1
        self.playing = playing
        self._pose(0.0)

    def sample(self, clip: str | int, time: float, loop: bool = False) -> None:
        """Pose the rest pose plus one clip at `time` seconds, and make that the present position.

        Time is held within the clip, or wraps if `loop`. Ends any fade. Allocates no array data.
        """
        number, time = self._model._clip_number(clip), max(_finite(time, "time"), 0.0)
        duration = self._model.animations[number].duration
        state = self._batch.state[self._index]
        state[at.CLIP], state[at.FADE], state[at.STALE] = number, 0, 1
        state[at.TIME] = time % duration if loop and duration else min(time, duration)
        self._batch.shown[self._index].fill(math.nan)
        self._pose(0.0)

    def update(self, dt: float) -> None:
        """Advance by `dt` seconds and pose. Raises ValueError if `dt` or `speed` is negative."""
        dt = checked_seconds(dt, "dt")
        checked_seconds(self.speed, "speed")
        self._pose(dt)

    def posed_triangles(self) -> Array:
        """Return (n, 3, 3) float64 world-space corners after morphing and skinning.

        They come in the order of the primitives. This works on the CPU and is not for every frame.
        """
        self._pose(0.0)
        corners = [np.empty((0, 3, 3))]
        for index in range(len(self._model.parts)):
            mesh, skin, morph = self._drawn(index)
            if mesh.mode != "triangles":
                continue
            points = mesh.positions.astype(np.float64)
            if mesh.morph_targets is not None:
                for weight, target in zip(morph.weights, mesh.morph_targets, strict=False):
                    points += float(weight) * target
            if len(skin):
                assert mesh.joints is not None and mesh.weights is not None
                palette, moved = skin.matrices[:, :3].copy(), np.zeros_like(points)
                origin = palette[0, :, 3].copy()  # weights sum to one only to float32's precision
                palette[..., 3] -= origin
                for joints, weights in zip(mesh.joints.T, mesh.weights.T, strict=True):
                    matrices = palette[joints] * weights[:, None, None]
                    moved += np.einsum("nij,nj->ni", matrices[..., :3], points) + matrices[..., 3]
                points = moved + origin
            else:
                row = self._batch.placed[self._index, index]
                points = points @ (quaternion.to_matrix(row[3:7]) * row[7:]).T + row[:3]
            corners.append(points[mesh.indices].reshape(-1, 3, 3))
        return np.concatenate(corners)

    def joint_matrix(self, name: str) -> Array:
        """Return the 4x4 world matrix of a joint or other node in the present pose."""
        node = self._model._node_numbers.get(name)
        if node is None:
            raise ValueError(f"{self._model.path} has no joint or node named {name!r}")
        self._pose(0.0)
        return np.vstack([self._batch.world[self._index, node], (0, 0, 0, 1)])

    def bound_skin(self, number: int) -> MeshSkin:
        """Return the palette of one of the model's skins, for a plugin that draws it."""
        return self._slot.skins[number]

    def _get(self, column: int) -> float:
        return self._batch.state.item(self._index, column)

    def _set(self, column: int, value: float) -> None:
        self._batch.state[self._index, column] = value
        self._batch.touches += 1

    def _checked_primitive(self, primitive: int) -> int:
        if self._driven:
            raise ValueError("The engine binds the primitives of a ModelNode's instance")
        if not 0 <= operator.index(primitive) < len(self._model.parts):
            raise ValueError(f"There is no primitive {primitive} of {len(self._model.parts)}")
        return operator.index(primitive)

    def _drawn(self, index: int) -> tuple[Mesh, MeshSkin, MeshMorph]:
        mesh, skin = self._model._form(index, self._stretched)
        morph = self._model.parts[index].morph
        return (
            mesh,
            _RIGID if skin is None else self._slot.skins[skin],
            _UNMORPHED
            if morph is None
            else self._slot.morphs[self._batch.rig.morph_numbers[morph]],
        )

    def _pose(self, dt: float) -> None:
        batch, (position, rotation, scale) = self._batch, self._placement
        if self._driven:
            row = batch.state[self._index, at.PLACEMENT :]
            position[0], rotation[0], scale[0] = row[:3], row[3:7], row[7:]
        else:
            given = _UNMOVED if self._transform is None else self._transform
            position[0], rotation[0], scale[0] = given.position, given.rotation, given.scale
        if batch.run(self._slots, FIRST_ROW, self._placement, dt)[at.STRETCHED]:
            self._stretch()
            batch.run(self._slots, FIRST_ROW, self._placement, 0.0)
        if self._driven:
            batch.touches += 1  # so that the batch moves the parts
        elif self._world is not None:
            if self._followers is None or not self._followers.is_current():
                self._followers = Followers(self._world, batch, self._slots)
            self._followers.move()

    def _stretch(self) -> None:
        """Put turned rigid parts on one-joint skins, as an uneven placement shears them."""
        self._slot.add_skins(len(self._batch.skins))
        self._stretched = True
        state = self._batch.state[self._index]
        state[at.SHEARPROOF] = state[at.STALE] = 1
        for index in self._model._tilted:
            rigid, (mesh, skin, _) = self._model.parts[index].mesh, self._drawn(index)
            if "primitives" in vars(self) and self.primitives[index].mesh is rigid:
                self.primitives[index].mesh, self.primitives[index].skin = mesh, skin
            entity = int(self._batch.bound[self._index, index])
            if self._world is not None and self._world.get(entity, Mesh) is rigid:
                self._world.set(entity, mesh, skin)
