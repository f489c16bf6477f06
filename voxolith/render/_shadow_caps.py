"""Closes the cut edge of a streamed world to the sun, while the camera is underground.

Rock is drawn only by its faces. Where the sun's rays enter the drawn chunks below the surface, they
meet none before the very walls of a cave, and the shadow filter reaches round those at every edge.
Caps on the cut give the rock an outside. They are drawn into the shadow maps alone.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from tecs.gfx import Extent, Lighting
from tecs.panda.plugins import (
    ALL_PASSES,
    SHADOW_PASSES,
    Buffer,
    Floats,
    Hit,
    Layer,
    Program,
    Ray,
    Stage,
    View,
    geom_node,
    vertexless_geom,
)

from ..meshing import ChunkMesher
from ..streaming import Streamer
from ..world import CHUNK, LIMIT, BrickWorld, ChunkKey
from ._chunks import Chunks
from ._cut_faces import FIELD_BITS, NO_RECTANGLES, Ground, Rectangles
from ._ground_heights import NotYet

PROGRAM = Program.of(Path(__file__).parent / "shaders" / "shadow_caps.glsl", FIELD_BITS=FIELD_BITS)
_FACES_A_FRAME = 32
_FRAMES_TRUSTED = 8  # for which the camera is taken to stay in or out while it keeps its cell
_FRAMES_KEPT = 300  # after the camera has come out, in case it goes back in

Face = tuple[ChunkKey, int]  # a chunk that is not drawn, and the axis across which it is met


def _moved(key: ChunkKey, axis: int, step: int) -> ChunkKey:
    x, y, z = key
    return (x + step, y, z) if axis == 0 else (x, y + step, z) if axis == 1 else (x, y, z + step)


class Caps:
    """The rectangles on the sun's sides of a mesher's finished chunks, kept up to date."""

    def __init__(
        self, voxels: BrickWorld, mesher: ChunkMesher, ground: Ground, signs: list[int]
    ) -> None:
        self.ground, self.signs = ground, signs
        self.faces: dict[Face, Rectangles] = {}
        self._edits = voxels.watch(edits_only=True)
        self._waiting: set[Face] = set()
        self._finished, self._flips = mesher.finished, mesher.finished.watch()

    def update(self, eye: Floats, sun: Floats, *, settle: bool) -> bool:
        """Return whether `faces` has changed."""
        changed = self._follow(self._flips.take())
        if columns := {(x, z) for x, _, z in self._edits.take()}:
            self._waiting.update(face for face in self.faces if face[0][::2] in columns)
        for face in self._due(eye, sun, settle):
            key, axis = face
            try:
                rectangles = self.ground.cut_face(key, axis, self.signs[axis], wait=settle)
            except NotYet:
                continue
            self._waiting.remove(face)
            changed |= not np.array_equal(rectangles, self.faces.get(face, NO_RECTANGLES))
            self.faces[face] = rectangles
        return changed

    def _follow(self, flipped: set[ChunkKey]) -> bool:
        drawn, lost = self._finished, False
        for axis, sign in enumerate(self.signs):
            for key in flipped | {_moved(key, axis, sign) for key in flipped} if sign else ():
                face = key, axis
                if key not in drawn and _moved(key, axis, -sign) in drawn:
                    if face not in self.faces:
                        self._waiting.add(face)
                else:
                    self._waiting.discard(face)
                    lost |= len(self.faces.pop(face, NO_RECTANGLES)) > 0
        return lost

    def _due(self, eye: Floats, sun: Floats, settle: bool) -> list[Face]:
        """Those whose shadows fall nearest the eye come first."""
        waiting = list(self._waiting)
        if settle or len(waiting) <= _FACES_A_FRAME:
            return waiting
        offsets = (np.array([key for key, _ in waiting]) + 0.5) * CHUNK - eye
        aside = (offsets**2).sum(axis=1) - np.maximum(offsets @ sun, 0) ** 2
        return [waiting[i] for i in np.argsort(aside)[:_FACES_A_FRAME]]


class ShadowCaps(Layer):
    opaque = True

    def __init__(self, stage: Stage, chunks: Chunks, voxels: Callable[[], BrickWorld]) -> None:
        self._stage, self._chunks, self._source = stage, chunks, voxels
        self._root = stage.root.attach_new_node("shadow caps")
        self._root.hide(ALL_PASSES & ~SHADOW_PASSES)
        self._root.stash()
        self._ground: Ground | None = None
        self._made_for: tuple[object, ...] = ()
        self._caps: Caps | None = None
        self._origin = stage.origin
        self._wanted = False
        self._asked: tuple[object, ...] = ()  # what that was decided for
        self._frames_unasked = 0
        self._frames_out = 0

    def sync(self, view: View, *, settle: bool) -> None:
        voxels = self._source()
        if voxels.pager is None or not self._stage.has_shadows:
            if self._ground is not None:
                self.close()
            return
        ground, lighting = self._ground_of(voxels), self._stage.world.resources[Lighting]
        (x, y, z), eye = lighting.sun_direction, view.eye.tolist()
        length = math.hypot(x, y, z)
        sun = [x / length, y / length, z / length]
        shadowed = lighting.shadow_distance > 0 and self._chunks.caster_extent() is not None
        asked = eye[0] // 1, eye[1] // 1, eye[2] // 1, sun, shadowed, ground
        self._frames_unasked += 1
        if settle or asked != self._asked or self._frames_unasked > _FRAMES_TRUSTED:
            with suppress(NotYet):
                self._wanted = shadowed and self._is_underground(ground, eye, sun, wait=settle)
                self._asked, self._frames_unasked = asked, 0
        if not self._wanted:
            self._rest()
            return
        signs = np.sign(sun).astype(int).tolist()
        if self._caps is None or self._caps.signs != signs:
            self._drop()
            self._caps = Caps(voxels, self._chunks.mesher, ground, signs)
        changed = self._caps.update(view.eye, np.array(sun), settle=settle)
        if changed or self._origin is not self._stage.origin:
            self._upload(self._caps)
        self._frames_out = 0
        if self._root.is_stashed():
            self._root.unstash()

    def _ground_of(self, voxels: BrickWorld) -> Ground:
        """Start again for another world, streamer, saved game or set of opaque values."""
        palette, generated = voxels.palette, voxels.generated
        assert generated is not None
        edits = id(generated.packed), generated.packed  # held, so that its id stays its own
        made_for = (voxels.pager, palette.media_revision, palette.block_revision, *edits)
        if self._ground is None or made_for != self._made_for:
            self.close()
            self._ground, self._made_for = Ground(voxels), made_for
        return self._ground

    def _is_underground(
        self, ground: Ground, eye: list[float], sun: list[float], *, wait: bool
    ) -> bool:
        voxels, streamer = self._source(), self._stage.world.resources.get(Streamer)
        if streamer is None or max(map(abs, eye)) + streamer.radius >= LIMIT:
            return False
        x, y, z = map(math.floor, eye)
        heights = ground.heights.of((x // CHUNK, z // CHUNK), wait=wait)
        if heights is not None and y < heights[x % CHUNK, z % CHUNK]:
            return True
        # Rock that was built, or that a generator with no `height` made.
        far = (math.floor(at + way * streamer.radius) for at, way in zip(eye, sun, strict=True))
        buried = bool(ground.opaque[voxels.get(*far)])
        if heights is None and buried:
            return True
        if heights is not None and not buried:
            return False
        return voxels.raycast(eye, (0, 1, 0), streamer.radius, solid_only=True) is not None

    def _rest(self) -> None:
        if self._caps is not None:
            if not self._frames_out:
                self._root.stash()
            self._frames_out += 1
            if self._frames_out > _FRAMES_KEPT:
                self._drop()

    def _drop(self) -> None:
        self._caps = None
        self._root.node().remove_all_children()

    def _upload(self, caps: Caps) -> None:
        self._origin = self._stage.origin
        self._root.node().remove_all_children()
        rectangles = np.concatenate([NO_RECTANGLES, *caps.faces.values()])
        if len(rectangles):
            texels = (rectangles - (*self._origin, 0)).astype(np.float32)
            node = geom_node(self._root, vertexless_geom(6 * len(texels)))
            node.set_shader_input("u_caps", Buffer.holding(self._stage.uploads, texels).texture)
            self._stage.assign_program(node, PROGRAM)

    def close(self) -> None:
        if self._ground is not None:
            self._ground.heights.close()
        self._ground, self._made_for, self._asked = None, (), ()
        self._drop()

    def programs(self) -> list[Program]:
        return [PROGRAM] if self._stage.has_shadows and self._source().pager is not None else []

    def extent(self) -> Extent | None:
        return None

    def cast(self, ray: Ray) -> Hit | None:
        return None
