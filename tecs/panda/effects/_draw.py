"""One draw with no vertex data, whose length changes from frame to frame."""

from pathlib import Path
from typing import Any

from .._buffers import geom_node, vertexless_geom
from .._programs import Program
from .._stage import ID_PASS, Stage

SHADERS = Path(__file__).parent / "shaders"


class Draw:
    """It is two-sided, never culled, and absent from a capture's depth and ids."""

    def __init__(self, stage: Stage, parent: Any, program: Program, *, blended: bool) -> None:
        self.node = geom_node(parent, vertexless_geom(3))
        stage.assign_program(self.node, program, blended=blended)
        self.node.set_two_sided(True)
        self.node.hide(ID_PASS)
        self.node.stash()
        self._vertices = 0

    def show(self, vertices: int) -> None:
        if vertices == self._vertices:
            return
        if not vertices:
            self.node.stash()
        else:
            self.node.node().set_geom(0, vertexless_geom(vertices))
            if not self._vertices:
                self.node.unstash()
        self._vertices = vertices
