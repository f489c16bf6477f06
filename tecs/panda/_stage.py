"""What a plugin needs to draw: the `Stage`, and the `Layer` that it adds to the renderer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from ..aliases import LayerAliases, StageAliases
from ..ecs import World
from ..gfx import MAX_CASCADES, Extent, Floats, Hit, Ray, View
from ._buffers import Uploads
from ._local_view import LocalView
from ._programs import Program, Programs
from ._uniforms import Uniforms
from .light_volume import LightVolume

# Which cameras see a node.
COLOR_PASS = p3d.BitMask32.bit(0)
ID_PASS = p3d.BitMask32.bit(1)
CASCADE_PASSES = [p3d.BitMask32.bit(2 + i) for i in range(MAX_CASCADES)]
SHADOW_PASSES = p3d.BitMask32.range(2, MAX_CASCADES)
TRANSPARENT_DEPTH_PASS = p3d.BitMask32.bit(2 + MAX_CASCADES)
# The main camera sees this as well as COLOR_PASS. The backdrop's does not.
REFRACTION_PASS = p3d.BitMask32.bit(3 + MAX_CASCADES)
# A cascade draws its still casters with this, and only when it has not kept them.
STILL_PASSES = [p3d.BitMask32.bit(4 + MAX_CASCADES + i) for i in range(MAX_CASCADES)]
ALL_PASSES = COLOR_PASS | ID_PASS | SHADOW_PASSES

# Panda3D draws its opaque bin at 20 and its transparent one at 30. Hidden sky is never shaded.
SOLID_BIN = "solid parts of blended meshes"
_BINS = {
    "nearest first": (p3d.CullBinManager.BT_front_to_back, 19),
    "sky": (p3d.CullBinManager.BT_back_to_front, 25),
    SOLID_BIN: (p3d.CullBinManager.BT_fixed, 26),
    "behind transparent": (p3d.CullBinManager.BT_back_to_front, 27),
    "transparent scenery": (p3d.CullBinManager.BT_back_to_front, 28),
}

# Float32 keeps a ten-thousandth of a unit this far from the render origin.
_ORIGIN_GRID = 512.0
_ID_BITS = 21  # a float holds a third of an entity id exactly
_MOST_CHANGES = 8

Square = tuple[float, float, float]  # x, y and half a side, along the sun's right and up


@dataclass(frozen=True, eq=False)
class Passes:
    """What a frame's passes see. A frame in which that has not changed gets the same object."""

    view: View
    sun_axes: Floats  # rows: right, up, towards the sun
    squares: list[Square]  # one for each cascade in use, about the render origin
    wireframe: bool  # if so, nothing hides what is behind it


class StillCasters:
    """Where the shadows that may be kept between frames have changed."""

    def __init__(self) -> None:
        self.any = False
        self._changes: list[Extent] | None = []

    def change(self, box: Extent) -> None:
        if self._changes is not None and len(self._changes) < _MOST_CHANGES:
            self._changes.append(box)
        else:
            self.change_all()

    def change_all(self) -> None:
        self._changes = None

    def take_changes(self) -> list[Extent] | None:
        """Return the boxes since the last call, or None for everywhere."""
        changes, self._changes = self._changes, []
        return changes


class Stage(StageAliases):
    """The scene graph and the state that all of its layers share.

    Nodes are placed relative to `origin`, which follows the camera in steps so that float32 stays
    exact far from (0, 0, 0). It is a new array after each step.
    """

    def __init__(self, world: World, root: Any) -> None:
        self.world = world
        self.root = root
        self.programs = Programs()
        self.uniforms = Uniforms()
        self.uploads = Uploads()
        self.volume = LightVolume(root, self.uploads, self.uniforms)
        self.origin: Floats = np.zeros(3)
        self.has_shadows = False  # whether the quality has any
        self.has_haze = False  # whether the uniform `fog_range` has any
        self.is_software = False  # whether the driver draws on the processor
        self.still_casters = StillCasters()
        self._local_view: tuple[View, Floats, LocalView] | None = None
        root.set_shader_input("u_frame", self.uniforms.input)
        root.node().set_bounds_type(p3d.BoundingVolume.BT_box)
        root.hide(TRANSPARENT_DEPTH_PASS | REFRACTION_PASS)
        for still in STILL_PASSES:
            root.hide(still)
        bins = p3d.CullBinManager.get_global_ptr()
        for name, (order, sort) in _BINS.items():
            if bins.find_bin(name) < 0:
                bins.add_bin(name, order, sort)

    def follow(self, eye: Floats) -> None:
        (x, y, z), (ox, oy, oz) = eye.tolist(), self.origin.tolist()
        if max(abs(x - ox), abs(y - oy), abs(z - oz)) > _ORIGIN_GRID * 1.5:
            self.origin = np.round(eye / _ORIGIN_GRID) * _ORIGIN_GRID

    def local_view(self, view: View) -> LocalView:
        """Return a view about `origin`. Layers that ask in one frame share the work."""
        local = self._local_view
        if local is None or local[0] is not view or local[1] is not self.origin:
            local = self._local_view = view, self.origin, LocalView(view, self.origin)
        return local[2]

    def assign_program(self, node: Any, program: Program, *, blended: bool = False) -> None:
        """Draw `node` with `program`. A blended one is sorted, and has no shadow, depth or id."""
        self.programs.tag(node, program)
        if blended:
            node.set_transparency(p3d.TransparencyAttrib.M_premultiplied_alpha)
            node.set_bin("transparent", 0)
            node.set_depth_write(False)
            node.hide(ID_PASS | SHADOW_PASSES)

    def add_to_scenery(self, node: Any) -> None:
        """Draw an opaque node before the rest, nearest first, as it may hide much of them."""
        node.set_bin("nearest first", 0)

    def keep_to_cascade(self, node: Any, cascade: int, *, still: bool) -> None:
        """Draw a node into one cascade of the shadows, and in no other pass.

        A `still` one may be kept there between frames. Report its changes to `still_casters`, and
        set the layer's `has_still_casters`.
        """
        node.hide(ALL_PASSES if still else ALL_PASSES & ~CASCADE_PASSES[cascade])
        if still:
            node.show_through(STILL_PASSES[cascade])

    def add_to_transparent_depth(self, node: Any) -> None:
        """Sort blended copies against a blended node pixel by pixel. See `Layer`."""
        node.set_bin("transparent scenery", 0)
        node.show_through(TRANSPARENT_DEPTH_PASS)


def report_as(node: Any, entity: int) -> None:
    """Make captures give `entity` for everything under `node`."""
    mask = (1 << _ID_BITS) - 1
    parts = (entity & mask, entity >> _ID_BITS & mask, entity >> 2 * _ID_BITS)
    node.set_shader_input("u_entity", p3d.LVecBase3f(*parts))


def reported_entities(parts: NDArray[np.float32]) -> NDArray[np.int64]:
    """Undo `report_as` for pixels of the id pass."""
    low, middle, high = (parts[..., i].astype(np.int64) for i in range(3))
    return low | middle << _ID_BITS | high << 2 * _ID_BITS


class Layer(LayerAliases):
    """One kind of thing in the scene. Positions here are in world space.

    Set `transparent_depth` while any of it has been given to `Stage.add_to_transparent_depth`.
    """

    glows = False  # whether any of it is emissive, which turns bloom on
    opaque = False  # whether all of it, for now, is opaque and drawn through `surface.glsl`
    has_still_casters = False  # see `Stage.keep_to_cascade`

    def sync(self, view: View, *, settle: bool) -> None:
        """Bring the nodes up to date with the ECS. With `settle`, finish background work first."""
        raise NotImplementedError(f"{type(self).__name__} is a Layer, so it must define sync")

    def cull_passes(self, passes: Passes) -> None:
        """Choose what each pass draws. It follows every layer's `sync`, and the shadows' fit."""

    def extent(self) -> Extent | None:
        """Return the box around all of it."""
        raise NotImplementedError(f"{type(self).__name__} must define extent, which may give None")

    def caster_extent(self) -> Extent | None:
        """Return a box around what casts shadows. Return the same object while it holds."""
        return self.extent()

    def cast(self, ray: Ray) -> Hit | None:
        """Return the nearest hit on what is pickable."""
        raise NotImplementedError(f"{type(self).__name__} must define cast, which may give None")

    def programs(self) -> Iterable[Program]:
        """Return the programs that it may yet draw with, for `warm_up` to compile."""
        return ()

    def close(self) -> None:
        """Stop any threads."""
