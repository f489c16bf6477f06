"""`QuadPool`: chunks go in, and each pass draws what it can see of them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from panda3d import core as p3d

from tecs.gfx import Extent
from tecs.panda.plugins import SHADOW_PASSES, Passes, Stage, Uploads
from tecs.support import filler, lazy_module

from ...meshing import group_layout
from ...world import CHUNK
from . import _layout as at
from . import _occlusion
from ._draws import DrawList
from ._occlusion import Occlusion, Sight
from ._parts import Part, Style
from ._scratch import Scratch, scratch_for
from ._store import Bank, Key, Store

if TYPE_CHECKING:
    from . import _kernel
else:
    _kernel = lazy_module(f"{__package__}._kernel")

_ALL_ROOMS = np.empty(0, np.int32)
_SPILL = 2.0  # cells; no style has a wider margin
_SUN_LEEWAY = 2.0  # cells that a cascade may move before it needs another list
_NO_PLANES = [0.0] * 24  # six that cut nothing off

Square = tuple[float, float, float]
_SunFrame = tuple[list[list[float]], list[float]]  # the sun's axes and the render origin


class _SunList(NamedTuple):
    """The square that a cascade's list was made for."""

    frame: _SunFrame
    x: float
    y: float
    half: float


class QuadPool:
    """Its shaders include `pooled_quad.glsl`. `set_up` gives a new node its program and inputs.

    Opaque parts of one style share a draw in each region. Blended ones all do.
    """

    def __init__(
        self,
        stage: Stage,
        parent: p3d.NodePath,
        set_up: Callable[[p3d.NodePath, Style], None],
    ) -> None:
        self._stage, self._parent, self._set_up = stage, parent, set_up
        self._store = Store(stage.uploads)
        self._slots: dict[Key, list[int]] = {}
        self._scratch: Scratch | None = None
        self._camera = DrawList(stage, parent, self._set_up_for_camera)
        self._cascades: list[DrawList] = []
        self._sight: Sight | None = None
        self._occlusion: Occlusion | None = None
        self._swaying = False
        self._is_changed = False
        self._passes: Passes | None = None
        self._recast: list[Key] = []  # chunks whose still shadows have changed
        self._culling = True
        self._view = np.zeros((at.VIEW_ROWS, 4))
        self._fill_view = filler(self._view)

    def put(self, key: Key, parts: Sequence[Part], sight: int) -> None:
        """Replace a chunk. Its records must then not change. `sight` is its index for `see`."""
        store = self._store
        store.check(parts)
        old, slots = self._slots.get(key, []), []
        for part in parts:
            if not len(part.records):
                continue
            if old and (same := [slot for slot in old if store.holds(slot, part)]):
                old.remove(same[0])
                slots.append(same[0])
                store.parts[same[0], at.SIGHT] = sight
            else:
                slots.append(store.add(key, part, sight))
                self._note(key, part.style)
        self.remove(key)
        self._slots[key] = slots
        self._is_changed = True

    def remove(self, key: Key) -> None:
        for slot in self._slots.pop(key, ()):
            self._note(key, self._store.style_of(slot))
            self._store.remove(slot)

    def see(self, sight: Sight | None) -> None:
        """Say what the camera may see into. None is everything."""
        self._sight = sight
        self._camera.made_for = self._passes = None

    @property
    def culling(self) -> bool:
        """Without it, each pass draws everything."""
        return self._culling

    @culling.setter
    def culling(self, culling: bool) -> None:
        if culling != self._culling:
            self._culling = culling
            self.rebuild_nodes()

    @property
    def swaying(self) -> bool:
        """Whether the shadows of styles that `may_sway` must be drawn anew each frame."""
        return self._swaying

    @swaying.setter
    def swaying(self, swaying: bool) -> None:
        if swaying != self._swaying:
            self._swaying = swaying
            self.rebuild_nodes()

    def set_compact(self, is_compact: bool) -> None:
        """Say whether so little is drawn that all of it should be one region."""
        if is_compact != self._store.is_compact:
            self._store.regroup(is_compact=is_compact)
            self._is_changed = True
            self.rebuild_nodes()

    def rebuild_nodes(self) -> None:
        """Make all nodes anew."""
        for draws in (self._camera, *self._cascades):
            draws.forget()
        self._passes = None
        self._stage.still_casters.change_all()

    def cull(self, passes: Passes) -> None:
        """Call it from `Layer.cull_passes`. It uploads changes, and lists what each pass sees."""
        if self._is_changed:
            self._upload()
        if passes is self._passes:
            return
        self._passes = passes
        if self._camera.made_for is not passes.view:
            self._camera.made_for = passes.view
            self._list_for_camera(passes)
        frame = passes.sun_axes.tolist(), self._stage.origin.tolist()
        for cascade, square in enumerate(passes.squares):
            self._list_for_sun(cascade, square, frame)

    def _note(self, key: Key, style: Style) -> None:
        self._is_changed = True
        if not style.blended and not (style.may_sway and self._swaying):
            self._recast.append(key)

    def _upload(self) -> None:
        emptied = self._store.upload()
        for draws in (self._camera, *self._cascades):
            if emptied:
                draws.forget(emptied)
            draws.made_for = None
        if self._recast and self._stage.has_shadows:
            corners = np.array(self._recast, float) * CHUNK
            low, high = corners - _SPILL, corners + CHUNK + _SPILL
            self._stage.still_casters.change(Extent(low.min(axis=0), high.max(axis=0)))
        self._recast.clear()
        self._is_changed, self._passes = False, None

    def _list_for_camera(self, passes: Passes) -> None:
        local, options = self._stage.local_view(passes.view), at.WITH_BLENDED | at.FROM_EYE
        planes, (x, y, z) = local.planes if self._culling else _NO_PLANES, local.back
        self._fill_view(*planes, *local.eye, 0, -x, -y, -z, 0)
        if self._culling:
            self._list(self._camera, self._sight, options | at.FRONTS_ONLY)
        else:
            self._list(self._camera, None, options)

    def _list_for_sun(self, cascade: int, square: Square, frame: _SunFrame) -> None:
        """Both sides of faces cast shadows, in caves too, as the drawn world may be cut open."""
        if cascade == len(self._cascades):
            set_up = partial(self._set_up_for_sun, cascade)
            self._cascades.append(DrawList(self._stage, self._parent, set_up))
        draws, (x, y, half) = self._cascades[cascade], square
        if isinstance(listed := draws.made_for, _SunList) and listed.frame == frame:
            spare = listed.half - half
            if max(abs(x - listed.x), abs(y - listed.y)) <= spare <= 2 * _SUN_LEEWAY:
                return
        half += _SUN_LEEWAY
        draws.made_for = _SunList(frame, x, y, half)
        right, up, back = frame[0]
        planes: list[float] = []
        if self._culling:
            for (a, b, c), middle in (right, x), (up, y):
                planes += a, b, c, half - middle, -a, -b, -c, half + middle
        planes += _NO_PLANES[len(planes) :]
        self._fill_view(*planes, 0, 0, 0, 0, -back[0], -back[1], -back[2], 0)
        self._list(draws, None, 0)

    def _list(self, draws: DrawList, sight: Sight | None, options: int) -> None:
        store, origin, view = self._store, self._stage.origin, self._view
        if not store.quads:
            draws.show(store, b"", 0, [])
            return
        may_thin = self._stage.is_software and store.quads >= _occlusion.LEAST_QUADS
        scratch = self._scratch = scratch_for(store, self._scratch, by_quad=may_thin)
        rooms_seen = _ALL_ROOMS if sight is None else sight.rooms_seen
        runs, texels, count, parts = _kernel.list_quads(
            store.parts, store.groups, rooms_seen, origin, view, options, tuple(scratch)
        )
        listed = scratch.draws.item(count - 1, at.DRAW_END) if count else 0
        if may_thin and sight is not None and listed >= _occlusion.LEAST_QUADS:
            self._occlusion = self._occlusion or Occlusion()
            runs, texels, count = self._occlusion.thin(store, sight, origin, view, parts, scratch)
        words = scratch.texels[: 4 * texels].tobytes()
        draws.show(store, words, runs, scratch.draws[:count].tolist())

    def _set_up_for_camera(self, node: p3d.NodePath, bank: Bank) -> None:
        self._set_up(node, bank.style)
        node.hide(SHADOW_PASSES)

    def _set_up_for_sun(self, cascade: int, node: p3d.NodePath, bank: Bank) -> None:
        self._set_up(node, bank.style)
        is_still = not (bank.style.may_sway and self._swaying)
        self._stage.keep_to_cascade(node, cascade, still=is_still)


def warm_up() -> None:
    store = Store(Uploads())
    view, scratch = np.zeros((at.VIEW_ROWS, 4)), tuple(scratch_for(store, None))
    _kernel.list_quads(store.parts, store.groups, _ALL_ROOMS, np.zeros(3), view, 0, scratch)


def warm_up_occlusion() -> None:
    store, rooms = Store(Uploads()), np.zeros((0, group_layout.ROOMS_WORDS), np.int64)
    sight = Sight(_ALL_ROOMS, np.zeros((0, 4), np.int64), rooms)
    view = np.zeros((at.VIEW_ROWS, 4))
    Occlusion().thin(store, sight, np.zeros(3), view, 0, scratch_for(store, None))
