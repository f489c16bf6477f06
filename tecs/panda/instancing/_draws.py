"""The Panda3D nodes that draw the lists of copies."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from .._buffers import geom_node
from .._stage import ALL_PASSES, CASCADE_PASSES, COLOR_PASS, ID_PASS, Stage
from ._kinds import Kinds
from ._layout import VIEWS
from ._shape import Part

_PASSES = [COLOR_PASS | ID_PASS, *CASCADE_PASSES]
_CULL = p3d.CullFaceAttrib


class _Draw:
    """The nodes of one list. An empty list is stashed, as Panda3D would draw one copy of it."""

    def __init__(
        self, stage: Stage, root: Any, parts: Sequence[Part], mirrored: int, view: int
    ) -> None:
        self.node = root.attach_new_node("copies")
        self.node.hide(ALL_PASSES & ~_PASSES[view])
        self.start = self._count = -1
        self._mirrored = mirrored
        winding = _CULL.M_cull_counter_clockwise if mirrored else _CULL.M_cull_clockwise
        for part in parts:
            child = geom_node(self.node, part.geom)
            child.set_attrib(part.inputs)
            child.set_attrib(_CULL.make(_CULL.M_cull_none if part.double_sided else winding))
            stage.assign_program(child, part.program, blended=part.blended)
            part.finish_node(child, for_camera=view == 0)

    def show(self, start: int, count: int) -> None:
        """Draw `count` copies of the list whose start stands at `start` in the order."""
        if start != self.start:
            self.start = start
            self.node.set_shader_input("u_batch", p3d.LVecBase2i(start, self._mirrored))
        if count != self._count:
            if count == 0:
                self.node.stash()
            elif self._count == 0:
                self.node.unstash()
            self._count = count
            self.node.set_instance_count(count)


class Draws:
    def __init__(self, stage: Stage, root: Any, kinds: Kinds) -> None:
        self._stage, self._root, self._kinds = stage, root, kinds
        self._opaque: dict[int, _Draw] = {}  # by list
        self._blended: dict[tuple[int, int], list[_Draw]] = {}  # by bin, and by whether behind
        self._solid: dict[int, _Draw] = {}  # by bin
        self._counts: NDArray[np.int32] = np.empty(0, np.int32)

    def _new(self, bin: int, view: int, blended: bool) -> _Draw:
        shape = self._kinds.shapes[bin // 2]
        parts = [part for part in (shape.parts if shape else ()) if part.blended == blended]
        return _Draw(self._stage, self._root, parts, bin & 1, view)

    def show_opaque(self, counts: NDArray[np.int32]) -> None:
        """Give each (bin, view) list its length. Only those that changed are touched."""
        flat = counts.ravel()
        if len(flat) > len(self._counts):
            self._counts = np.pad(self._counts, (0, len(flat) - len(self._counts)))
        for index in (flat != self._counts).nonzero()[0].tolist():
            if index not in self._opaque:
                self._opaque[index] = self._new(index // VIEWS, index % VIEWS, blended=False)
            self._opaque[index].show(index, int(flat[index]))
        self._counts[:] = flat

    def is_in_view(self, shapes: NDArray[np.intp]) -> bool:
        """Return whether the camera draws any copy of these shapes."""
        return bool(self._counts.reshape(-1, 2, VIEWS)[shapes, :, 0].any())

    def show_solid(self, bins: list[int]) -> None:
        """Draw the solid parts of these bins alone, from the lists that `show_opaque` was given."""
        for bin in bins:
            if bin not in self._solid and (shape := self._kinds.shapes[bin // 2]):
                self._solid[bin] = _Draw(self._stage, self._root, shape.solid_parts, bin & 1, 0)
        for bin, draw in self._solid.items():
            draw.show(bin * VIEWS, int(self._counts[bin * VIEWS]) if bin in bins else 0)

    def show_blended(self, runs: list[tuple[int, int, int, list[float]]], *, split: bool) -> None:
        """Draw runs of (bin, start, count, the point by which Panda3D sorts it)."""
        used = dict.fromkeys(self._blended, 0)
        sides = (0, 1) if split else (0,)
        for (bin, start, count, point), behind in itertools.product(runs, sides):
            draws = self._blended.setdefault((bin, behind), [])
            index = used.get((bin, behind), 0)
            if index == len(draws):
                draws.append(self._new(bin, 0, blended=True))
                draws[-1].node.set_shader_input("u_behind_transparent", float(behind))
                if behind:
                    draws[-1].node.set_bin("behind transparent", 0, 1)
            draws[index].show(start, count)
            draws[index].node.set_pos(*point)
            used[bin, behind] = index + 1
        for key, count in used.items():
            for draw in self._blended[key][count:]:
                draw.show(draw.start, 0)

    def forget(self, shape: int) -> None:
        lists = range(shape * 2 * VIEWS, (shape + 1) * 2 * VIEWS)
        draws = [self._opaque.pop(index) for index in lists if index in self._opaque]
        for key in itertools.product((shape * 2, shape * 2 + 1), range(2)):
            draws += self._blended.pop(key, [])
        draws += [self._solid.pop(bin) for bin in (shape * 2, shape * 2 + 1) if bin in self._solid]
        for draw in draws:
            draw.node.remove_node()
        self._counts[lists.start : lists.stop] = 0
