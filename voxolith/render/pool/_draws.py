"""One pass's list on the GPU, and the nodes that draw it."""

from collections.abc import Callable
from functools import cache

import numpy as np
from panda3d import core as p3d

from tecs.panda.plugins import Buffer, Stage, geom_node
from tecs.support import filler

from ._store import Bank, Store

# A draw is instances of a few quads, so that one small index buffer serves a list of any length.
_MOST_AN_INSTANCE = 256
_SPARE_SHARE = 32  # a long draw is given one spare instance in so many


@cache
def _quads_geom(count: int) -> p3d.Geom:
    """Return quads of four vertices, with no vertex data."""
    static = p3d.GeomEnums.UH_static
    triangles = p3d.GeomTriangles(static)
    triangles.set_index_type(p3d.GeomEnums.NT_uint16)
    indices = 4 * np.arange(count)[:, None] + (0, 1, 2, 0, 2, 3)
    triangles.modify_vertices().modify_handle().copy_data_from(indices.astype(np.uint16))
    geom = p3d.Geom(p3d.GeomVertexData("", p3d.GeomVertexFormat.get_empty(), static))
    geom.add_primitive(triangles)
    geom.set_bounds(p3d.OmniBoundingVolume())
    return geom


class _Draw:
    def __init__(self, parent: p3d.NodePath) -> None:
        self.node = geom_node(parent, _quads_geom(1))
        self._range = p3d.PTA_int.empty_array(4)
        self._fill_range = filler(np.asarray(memoryview(self._range)))
        self.node.set_shader_input("u_draw", self._range)
        self._each, self._instances = 1, 0
        self.place: tuple[float, ...] = ()

    def show(self, first: int, end: int, blocks: int, *, roomy: bool) -> None:
        """A `roomy` draw of a long list has room to spare, so that its state seldom changes."""
        instances = -((first - end) // _MOST_AN_INSTANCE)
        each = -((first - end) // instances)
        if roomy and (spare := instances // _SPARE_SHARE):
            each = _MOST_AN_INSTANCE
            fits = instances <= self._instances <= instances + 2 * spare
            instances = self._instances if fits else instances + spare
        self._fill_range(first, end, each, blocks)
        if each != self._each:
            self._each = each
            self.node.node().set_geom(0, _quads_geom(each))
        if instances != self._instances:
            self._instances = instances
            self.node.set_instance_count(instances)

    def move(self, place: tuple[float, ...]) -> None:
        """Panda3D sorts the draws by their places. The shader does not use them."""
        if place != self.place:
            self.place = place
            self.node.set_pos(*place)


class DrawList:
    """`set_up` gives a new node its program and its passes."""

    def __init__(
        self, stage: Stage, parent: p3d.NodePath, set_up: Callable[[p3d.NodePath, Bank], None]
    ) -> None:
        self._stage, self._set_up = stage, set_up
        self._root = parent.attach_new_node("list")
        self._buffer = Buffer(stage.uploads, np.int32, 4, rotating=True)
        self._root.set_shader_input("u_list", self._buffer.texture)
        self._texels = b""
        self._draws: dict[tuple[Bank, int], _Draw] = {}  # blended banks may take turns
        self._shown: set[_Draw] = set()
        self.made_for: object = None  # for the pool to tell when it is out of date

    def show(self, store: Store, texels: bytes, runs: int, draws: list[list[int]]) -> None:
        if draws and texels != self._texels:
            self._texels = texels
            self._buffer.fit(len(texels) // self._buffer.array.strides[0])
            self._buffer.array.data.cast("B")[: len(texels)] = texels
            self._buffer.upload()
        shown: set[_Draw] = set()
        turns: dict[Bank, int] = {}
        ox, oy, oz = self._stage.origin.tolist()
        for number, first, end, *middle in draws:
            if first == end:
                continue
            bank = store.banks[number]
            turn = turns[bank] = turns.get(bank, -1) + 1
            draw = self._draws.get((bank, turn)) or self._add(store, bank, turn)
            draw.show(first, end, runs, roomy=not self._stage.is_software)
            x, y, z = bank.middle
            draw.move(tuple(middle) if bank.style.blended else (x - ox, y - oy, z - oz))
            shown.add(draw)
        if shown != self._shown:
            for draw in self._shown - shown:
                draw.node.stash()
            for draw in shown - self._shown:
                draw.node.unstash()
            self._shown = shown

    def _add(self, store: Store, bank: Bank, turn: int) -> _Draw:
        draw = self._draws[bank, turn] = _Draw(self._root)
        recent = store.recent[bank.width]
        draw.node.set_shader_inputs(u_quads=bank.buffer.texture, u_recent_quads=recent.texture)
        self._set_up(draw.node, bank)
        draw.node.stash()
        return draw

    def forget(self, banks: list[Bank] | None = None) -> None:
        """Remove the nodes of these banks, or of all."""
        for key in [key for key in self._draws if banks is None or key[0] in banks]:
            draw = self._draws.pop(key)
            self._shown.discard(draw)
            draw.node.remove_node()
        self.made_for = None
