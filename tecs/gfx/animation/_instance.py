"""`Instance`: one independently posed copy of a model, and its spawnable `Primitive`s."""

import math
import operator
import weakref
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...ecs import Transform3D, World
from ...support import quaternion
from .._material import MeshMaterial
from .._mesh import Bounds3D, Mesh
from .._pose import MeshMorph, MeshSkin
from . import _layout as at
from . import _looks
from ._controls import MeshControls, checked_seconds
from ._events import Event, events_of_step
from ._model import Model
from ._players import Blend, leading, loop_code
from ._pose_batch import FIRST_ROW, Followers, Slot, transform_of
from ._rig import Array
from ._selection import Selection

_RIGID, _UNMORPHED, _UNMOVED = MeshSkin(), MeshMorph(), Transform3D()
_NO_ENTITIES = np.zeros(0, np.int64)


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
        self._replaced: tuple[MeshMaterial, MeshMaterial] | None = None  # what, and by what
        self.mesh, self.skin, self.morph = instance._drawn(index)

    @property
    def material_name(self) -> str:
        """The name of the file's material, or ""."""
        return self._material_name

    @property
    def material(self) -> MeshMaterial:
        """The file's material, or the one that `set_material` gave it."""
        looks = self._slot.batch.looks
        swapped = None if looks is None else looks.materials[self._slot.index, self._index]
        material = swapped or self._model.parts[self._index].material
        return self._replaced[1] if self._replaced and self._replaced[0] is material else material

    @material.setter
    def material(self, value: MeshMaterial) -> None:
        self._replaced = None
        self._replaced = self.material, value

    @property
    def visible(self) -> bool:
        """Whether it is shown: by the file, the present pose, and `hide` and `show`."""
        return not _looks.hidden(self._model, np.array([self._slot.index]))[0, self._index]

    @cached_property
    def bounds(self) -> Bounds3D:
        mixer = self._slot.batch.mixer
        turned = () if mixer is None else mixer.turned_nodes(self._slot.index)
        shared = self._model._bounds_of(self._index, turned)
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


class Instance(MeshControls):
    """Plays one copy of a model. Get one from `Model.new_instance` or `ModelNode.instance`.

    A clip is given by name or by index. An unknown or ambiguous one raises ValueError. A blend is
    a dictionary from clips to values of a parameter, which `set_blend` sets.
    """

    _slowest = -math.inf  # a negative speed raises in the next update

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
        self._styled_at = -1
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
        """The index of the clip last played or sampled, or of a blend's strongest, or None."""
        clip = int(self._get(at.CLIP))
        if clip <= at.FIRST_BLEND:
            clip = int(leading(self._batch, self._batch.state[self._slots])[0][0])
        return None if clip < 0 else clip

    @property
    def clip(self) -> str | None:
        """The name of that clip, or None. `play` changes it."""
        number = self.animation
        return None if number is None else self._model.animations[number].name

    @property
    def time(self) -> float:
        """The seconds into the clip, or the fraction of a blend's cycle. `set_time` sets it."""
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
        self._set(at.LOOP, loop_code(self._model, int(self._get(at.CLIP)), bool(value)))

    @property
    def playing(self) -> bool:
        """Whether updates advance the clip and any fade."""
        return self._get(at.PLAYING) == at.RUNNING

    @playing.setter
    def playing(self, value: bool) -> None:
        self._set(at.PLAYING, at.RUNNING if value else at.PAUSED)

    def bind(self, world: World, primitive: int, entity: int) -> None:
        """Keep a live entity's `Transform3D` at a primitive's, from now on.

        `hide` and `set_material` reach it too. All bindings of an instance are in one world.
        One whose entity is despawned lapses.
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
        _looks.forget_entities(self._model, self._index, primitive)
        self._restyled()

    def unbind(self, primitive: int) -> None:
        """Leave the primitive's entity, if it has one, where it is."""
        self._batch.bound[self._index, self._checked_primitive(primitive)] = 0
        self._followers = None
        if not self._batch.bound[self._index].any():
            self._world = None

    def play(
        self,
        clip: str | int | Blend,
        *,
        speed: ArrayLike = 1,
        loop: bool = True,
        playing: bool = True,
        fade: float = 0,
        layer: str | None = None,
    ) -> None:
        """Start a clip from its beginning, blending in from the present pose over `fade` seconds.

        The old clip goes on playing while it fades. `speed` does not affect the fade. On a layer, a
        clip that does not loop fades out again after its end, unless the layer holds.
        """
        state = self._batch.state[self._index]
        is_simple = layer is None and not (fade and state[at.FADE])
        if not (is_simple and isinstance(clip, str | int) and isinstance(speed, int | float)):
            super().play(clip, speed=speed, loop=loop, playing=playing, fade=fade, layer=layer)
            return
        # The usual call, without the arrays that a crowd needs.
        number, speed = self._model._clip_number(clip), _finite(speed, "speed")
        if fade := checked_seconds(fade, "fade"):
            state[at.OLD : at.OLD + at.TRACK] = state[: at.TRACK]
            if not self.playing or self.speed < 0:
                state[at.OLD + at.SPEED] = 0
        state[: at.VALUE] = number, 0, speed, loop_code(self._model, number, bool(loop))
        state[at.FADE], state[at.FADED], state[at.STALE] = fade, 0, 1
        state[at.HEARD], self.playing = at.NOT_BEGUN, playing
        self._batch.revisions[self._index] += 1
        self._pose(0.0)

    def is_playing(
        self, clip: str | int | Blend | None = None, *, layer: str | None = None
    ) -> bool:
        """Return whether this clip, or with None any, is running on a layer."""
        return bool(self._are_playing(clip, layer)[0])

    def sample(self, clip: str | int, time: float, loop: bool = False) -> None:
        """Pose the rest pose plus one clip at `time` seconds, and make that the present position.

        Time is held within the clip, or wraps if `loop`. Ends any fade. Allocates no array data.
        Layers and turned joints stay on top.
        """
        number, time = self._model._clip_number(clip), max(_finite(time, "time"), 0.0)
        duration = self._model.animations[number].duration
        state = self._batch.state[self._index]
        state[at.CLIP], state[at.FADE], state[at.STALE] = number, 0, 1
        state[at.TIME] = time % duration if loop and duration else min(time, duration)
        state[at.HEARD] = state[at.TIME] or at.NOT_BEGUN
        self._batch.shown[self._index].fill(math.nan)
        self._batch.revisions[self._index] += 1
        self._pose(0.0)

    def update(self, dt: float) -> list[Event]:
        """Advance by `dt` seconds and pose. Raises ValueError if `dt` or `speed` is negative.

        Returns the `MarkerReached` and `ClipEnded` events of that time, which name no entities.
        """
        dt = checked_seconds(dt, "dt")
        checked_seconds(self.speed, "speed")
        return self._pose(dt)

    def posed_triangles(self) -> Array:
        """Return (n, 3, 3) float64 world-space corners after morphing and skinning.

        They come in the order of the visible primitives. This works on the CPU, and is not for
        every frame.
        """
        self._pose(0.0)
        corners = [np.empty((0, 3, 3))]
        (hidden,) = _looks.hidden(self._model, self._slots)
        for index in range(len(self._model.parts)):
            mesh, skin, morph = self._drawn(index)
            if mesh.mode != "triangles" or hidden[index]:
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
        node = self._model._node_number(name)
        self._pose(0.0)
        return np.vstack([self._batch.world[self._index, node], (0, 0, 0, 1)])

    def bound_skin(self, number: int) -> MeshSkin:
        """Return the palette of one of the model's skins, for a plugin that draws it."""
        return self._slot.skins[number]

    @property
    def _selection(self) -> Selection:
        return Selection(self._model, self._slots, FIRST_ROW)

    def _selections(self) -> tuple[Sequence[Selection], int | None]:
        return (self._selection,), None

    def _called(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if name in ("play", "stop", "set_time"):  # the others may come each frame, before an update
            self._pose(0.0)
        elif name in ("turn_joint", "look_at", "release_joint"):
            for primitive in vars(self).get("primitives", ()):
                vars(primitive).pop("bounds", None)

    def _restyled(self) -> None:
        self._styled_at = self._batch.restyles
        if not self._driven and self._batch.looks is not None and self._world is not None:
            _looks.restyle(self._world, self._model, self._slots, disabled=False)

    def _get(self, column: int) -> float:
        return self._batch.state.item(self._index, column)

    def _set(self, column: int, value: float) -> None:
        if column != at.SPEED and value != self._get(column):
            self._batch.revisions[self._index] += 1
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

    def _pose(self, dt: float) -> list[Event]:
        batch, (position, rotation, scale) = self._batch, self._placement
        if self._driven:
            row = batch.state[self._index, at.PLACEMENT :]
            position[0], rotation[0], scale[0] = row[:3], row[3:7], row[7:]
        else:
            given = _UNMOVED if self._transform is None else self._transform
            position[0], rotation[0], scale[0] = given.position, given.rotation, given.scale
        counts, events = batch.run(self._slots, FIRST_ROW, self._placement, dt), []
        if dt and (counts[at.ENDS] or batch.markers is not None):
            found = events_of_step(batch, self._slots, FIRST_ROW, lambda kind: True)
            events = [replace(event, entities=_NO_ENTITIES) for event in found]
        if counts[at.STRETCHED]:
            self._stretch()
            batch.run(self._slots, FIRST_ROW, self._placement, 0.0)
        if self._driven:
            batch.touches += 1  # so that the batch moves the parts
        elif self._world is not None:
            if self._followers is None or not self._followers.is_current():
                self._followers = Followers(self._world, batch, self._slots)
            self._followers.move()
            if self._styled_at != batch.restyles:
                self._restyled()
        return events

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
