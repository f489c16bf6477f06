"""`QuadPool`: chunks go in, and each pass draws what it can see of them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from tecs.gfx import Extent
from tecs.panda.plugins import SHADOW_PASSES, Floats, Passes, Stage, Uploads
from tecs.support import lazy_module

from ...world import CHUNK
from . import _layout as at
from ._draws import DrawList
from ._parts import Part, Style
from ._store import Bank, Key, Store

if TYPE_CHECKING:
    from . import _kernel
else:
    _kernel = lazy_module(f"{__package__}._kernel")

_ALL_ROOMS = np.empty(0, np.int32)
_SPILL = 2.0  # cells; no style has a wider margin


class _Scratch(NamedTuple):
    keys: Floats
    order: NDArray[np.int64]
    seen: NDArray[np.int64]
    blocks: NDArray[np.int32]
    texels: NDArray[np.int32]
    draws: NDArray[np.int64]


def _scratch_for(store: Store, old: _Scratch | None) -> _Scratch:
    """Return room for a list of everything."""
    slots, blocks = len(store.parts), 2 * (store.quads // at.BLOCK + 2)
    words = 4 * store.group_count + blocks
    if old and len(old.keys) == slots and len(old.blocks) >= blocks and len(old.texels) >= words:
        return old
    return _Scratch(
        np.empty(slots),
        np.empty(slots, np.int64),
        np.empty(slots, np.int64),
        np.empty(2 * blocks, np.int32),
        np.empty(2 * words, np.int32),
        np.empty((slots, at.DRAW_WORDS), np.int64),
    )


def _open_view(forward: Floats) -> Floats:
    """Return a view whose planes cut nothing off."""
    view = np.zeros((at.VIEW_ROWS, 4))
    view[at.FORWARD, :3] = forward
    return view


class QuadPool:
    """Its shaders include `pooled_quad.glsl`. `dress` gives a new node its program and inputs.

    Opaque parts of one style share a draw in each region. Blended ones all do.
    """

    def __init__(
        self,
        stage: Stage,
        parent: p3d.NodePath,
        dress: Callable[[p3d.NodePath, Style], None],
    ) -> None:
        self._stage, self._parent, self._dress = stage, parent, dress
        self._store = Store(stage.uploads)
        self._slots: dict[Key, list[int]] = {}
        self._scratch: _Scratch | None = None
        self._camera = DrawList(stage, parent, self._dress_for_camera)
        self._cascades: list[DrawList] = []
        self._sight = _ALL_ROOMS
        self._swaying = False
        self._is_changed = False
        self._passes: Passes | None = None
        self._recast: list[Key] = []  # chunks whose still shadows have changed
        self._culling = True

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

    def see(self, sight: NDArray[np.int32] | None) -> None:
        """Give each chunk a bit for each of its rooms that the camera may see into. None is all."""
        self._sight = _ALL_ROOMS if sight is None else sight
        self._camera.made_for = self._passes = None

    @property
    def culling(self) -> bool:
        """Without it, each pass draws everything."""
        return self._culling

    @culling.setter
    def culling(self, culling: bool) -> None:
        if culling != self._culling:
            self._culling = culling
            self.redress()

    @property
    def swaying(self) -> bool:
        """Whether the shadows of styles that `may_sway` must be drawn anew each frame."""
        return self._swaying

    @swaying.setter
    def swaying(self, swaying: bool) -> None:
        if swaying != self._swaying:
            self._swaying = swaying
            self.redress()

    def redress(self) -> None:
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
        for cascade, square in enumerate(passes.squares):
            self._list_for_sun(cascade, square, passes.sun_axes)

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
        view, origin = _open_view(-passes.view.axes[2]), self._stage.origin
        if self._culling:
            view[:6], view[at.EYE, :3] = passes.view.planes(origin), passes.view.eye - origin
            self._list(self._camera, view, self._sight, at.WITH_BLENDED | at.FRONTS_ONLY)
        else:
            self._list(self._camera, view, _ALL_ROOMS, at.WITH_BLENDED)

    def _list_for_sun(self, cascade: int, square: tuple[float, float, float], axes: Floats) -> None:
        """Both sides of faces cast shadows, in caves too, as the drawn world may be cut open."""
        if cascade == len(self._cascades):
            dress = partial(self._dress_for_sun, cascade)
            self._cascades.append(DrawList(self._stage, self._parent, dress))
        draws, made_for = self._cascades[cascade], (square, axes.tolist(), *self._stage.origin)
        if draws.made_for == made_for:
            return
        draws.made_for = made_for
        view, (x, y, half) = _open_view(-axes[2]), square
        if self._culling:
            view[:2, :3], view[2:4, :3] = axes[:2], -axes[:2]
            view[:4, 3] = half - x, half - y, half + x, half + y
        self._list(draws, view, _ALL_ROOMS, 0)

    def _list(self, draws: DrawList, view: Floats, sight: NDArray[np.int32], options: int) -> None:
        store = self._store
        if not store.quads:
            draws.show(store, b"", 0, [])
            return
        scratch = self._scratch = _scratch_for(store, self._scratch)
        runs, texels, count = _kernel.list_quads(
            store.parts,
            store.groups,
            sight,
            self._stage.origin,
            view,
            options,
            tuple(scratch),
        )
        draws.show(
            store, scratch.texels[: 4 * texels].tobytes(), runs, scratch.draws[:count].tolist()
        )

    def _dress_for_camera(self, node: p3d.NodePath, bank: Bank) -> None:
        self._dress(node, bank.style)
        node.hide(SHADOW_PASSES)

    def _dress_for_sun(self, cascade: int, node: p3d.NodePath, bank: Bank) -> None:
        self._dress(node, bank.style)
        is_still = not (bank.style.may_sway and self._swaying)
        self._stage.keep_to_cascade(node, cascade, still=is_still)


def warm_up() -> None:
    store = Store(Uploads())
    view, scratch = _open_view(np.zeros(3)), tuple(_scratch_for(store, None))
    _kernel.list_quads(store.parts, store.groups, _ALL_ROOMS, np.zeros(3), view, 0, scratch)
