"""Hands the pointer to the voxel tool in use, and draws the region and the mirrors."""

import numpy as np

from tecs.panda.plugins import Ray

from ._brushes import Brushes
from ._context import Context
from ._region_tool import RegionTool
from ._sculptor import Sculptor
from ._sketch import Sketch

MIRRORED = ("Build", "Erase", "Paint", "Fill", "Sculpt")  # the tools that symmetry repeats
TAKE_VALUE = ("Build", "Paint", "Fill", "Region")  # those that use the brush's color or block
_MIRROR_INKS = {0: (0.9, 0.1, 0.1, 0.8), 2: (0.1, 0.25, 1.0, 0.8)}
_MIRROR_LINES = 9


class VoxelTools:
    def __init__(self, editor: Context, sketch: Sketch) -> None:
        self._editor, self._sketch = editor, sketch
        self.brushes = Brushes(editor, sketch)
        self.sculptor = Sculptor(editor, sketch)
        self.region = RegionTool(editor, sketch, self.brushes)
        self._drawn: object = None

    def hide(self) -> None:
        self.brushes.hide()
        self.sculptor.hide()
        self.region.hide()

    def work(self, tool: str, ray: Ray, *, began: bool, held: bool, ended: bool) -> None:
        if tool == "Sculpt":
            self.sculptor.update(ray, began=began, held=held)
        elif tool == "Region":
            self.region.update(ray, began=began, held=held, ended=ended)
        elif tool == "Fill":
            self.brushes.flood(ray, clicked=ended)
        else:
            self.brushes.update(tool, ray, began=began, held=held, ended=ended)

    def draw(self, tool: str) -> None:
        """Call every frame, wherever the pointer is."""
        self.region.draw(tool)
        editor, symmetry = self._editor, self._editor.session.symmetry
        places = {0: symmetry.x, 2: symmetry.z} if tool in MIRRORED else {}
        planes = {axis: place for axis, place in places.items() if place is not None}
        if (drawn := planes and (planes, editor.navigator.view)) == self._drawn:
            return
        self._drawn, lines, inks = drawn, [], []
        reach = editor.navigator.distance / 3
        for axis, place in planes.items():
            middle, along = editor.navigator.pivot.copy(), np.eye(3)[2 - axis] * reach
            middle[axis], up = place, np.array([0, reach / 2, 0])
            for share in np.linspace(-1, 1, _MIRROR_LINES):
                lines.append([middle + share * along - up, middle + share * along + up])
                lines.append([middle + share * up - along, middle + share * up + along])
                inks += [_MIRROR_INKS[axis]] * 2
        self._sketch.draw("mirrors", lines, np.reshape(inks, (-1, 4)))
