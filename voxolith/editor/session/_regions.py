"""Commands on the region: a selected box of cells."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...components import instance_transform
from ...formats import export_region
from ...model import MAX_ROLES, Entity, as_orientation, oriented_size
from ...scene.arranging import Pose
from ...scene.cells import (
    MIRROR_X,
    MIRROR_Z,
    CellEdit,
    Cells,
    Mask,
    Stamp,
    carried,
    check_size,
    combined,
    mapped,
)
from ...scene.editing import Entry, hex_color
from ...world import VALUES, Box, BrickWorld, Palette, as_cell
from ._blocks import BlockCommands
from ._cells import CellEditor, array_edit
from ._clips import Clip
from ._groups import Groups
from ._history import History, Part, Region
from ._items import Items, Source


class _Lifted(NamedTuple):
    """Cells that were just pasted or moved. Moving them again gives back what they cover."""

    source: Box
    seen: Clip
    loose: Clip  # the same, without the stamps that go along as items
    stamps: Mapping[int, tuple[Entry, Stamp]]  # as they were in `source`
    air: bool = False
    orientation: int = 0
    covered: Mapping[Part, Any] = {}
    state: object = None  # the scene's, for as long as `covered` holds


class Regions:
    def __init__(
        self,
        history: History,
        items: Items,
        groups: Groups,
        cells: CellEditor,
        blocks: BlockCommands,
    ) -> None:
        self._groups = groups
        self._history, self._items, self._cells, self._blocks = history, items, cells, blocks
        self.copied: Clip | None = None  # it outlasts the scene

    @property
    def region(self) -> Box | None:
        """The selected cells."""
        return self._history.region.box

    def select_region(self, box: Box | None) -> None:
        """Select a box of cells, or none. It is not a step."""
        if box is not None:
            check_size(box)
        self._history.region = Region(box if box and box.volume else None)

    def _box(self) -> Box:
        self._history.refuse_in_play()
        if self.region is None:
            raise ValueError("Select a region first")
        return self.region

    def _clip(self, box: Box) -> Clip:
        return Clip.of(self._cells.layers, box, self._blocks.live_components(box))

    def _stamps_within(self, box: Box) -> list[int]:
        layers = self._cells.layers
        return [id for id in layers.stamps_in(box) if box.union(layers.stamps[id].box) == box]

    def _clear(self, label: str, box: Box) -> None:
        self._cells.apply(label, CellEdit(box, lambda part, shown: (shown != 0, 0)))

    def copy_region(self) -> None:
        """Copy the region's cells as they are seen, stamps included."""
        self.copied = self._clip(self._box())

    def cut_region(self) -> None:
        clip = self._clip(self._box())
        with self._history.step("Cut"):
            self.erase_region()
        self.copied = clip

    def erase_region(self) -> None:
        """Empty the region. Stamps that lie wholly within it are deleted. Their children stay."""
        box = self._box()
        with self._history.step("Erase the region"):
            stamps = self._stamps_within(box)
            self._groups.let_out("Erase", stamps, stamps)
            self._clear("Erase", box)

    def fill_region(self, value: int) -> None:
        value, box = self._cells.checked(value), self._box()
        everything = CellEdit(box, lambda part, shown: (np.ones(part.size, bool), value))
        self._cells.apply("Fill the region", everything)

    def replace_in_region(self, old: int, new: int) -> None:
        """Turn one value into another; either may be air.

        If `old` is a block's, all of its states are replaced, and keep the keys that `new` shares.
        """
        old, new, palette = self._cells.checked(old), self._cells.checked(new), self._palette()
        wanted, table = np.zeros(VALUES, bool), np.full(VALUES, new, np.uint16)
        wanted[old] = True
        block = palette.blocks.get(old) if palette.has_blocks else None
        other = palette.blocks.get(new) if block else None
        if block and block is not other:
            wanted[list(block.values)] = True
            for value in block.values if other else ():
                assert other is not None
                state = palette.blocks.state(value).items()
                shared = {
                    key: choice for key, choice in state if choice in other.states.get(key, ())
                }
                table[value] = palette.blocks.with_state(new, **shared)

        def choose(part: Box, shown: Cells) -> tuple[Mask, Cells]:
            return wanted[shown], table[shown]

        self._cells.apply("Replace", CellEdit(self._box(), choose))

    def _palette(self) -> Palette:
        return self._cells.layers.colors.palette

    def paste_region(
        self, corner: Iterable[int], orientation: int = 0, *, air: bool = False
    ) -> None:
        """Set the copied cells down from their low corner, and select them.

        With `air`, their empty cells erase what is there.
        """
        if (clip := self.copied) is None:
            raise ValueError("Copy a region first")
        box = clip.box(as_cell(corner, "corner"), orientation := as_orientation(orientation))
        with self._history.step("Paste"):
            self._drop(_Lifted(box, clip, clip, {}, bool(air)), box, orientation)

    def move_region(self, offset: Iterable[int]) -> None:
        """Move the region's cells. Stamps that lie wholly within it go along, and stay items."""
        self._carry("Move the region", np.add(self._box().lo, as_cell(offset, "offset")), 0)

    def turn_region(self, quarters: int = 1) -> None:
        """Turn it about its middle, clockwise as seen from above."""
        box, orientation = self._box(), operator.index(quarters) % 4
        # Halved towards zero, so that the next turn takes back this one's half cell.
        shift = np.trunc(np.subtract(box.size, oriented_size(box.size, orientation)) / 2)
        self._carry("Turn the region", box.lo + shift.astype(np.int64), orientation)

    def mirror_region(self, axis: str = "x") -> None:
        if axis not in ("x", "z"):
            raise ValueError(f'A region is mirrored along "x" or "z", not {axis!r}')
        self._carry("Mirror the region", self._box().lo, MIRROR_X if axis == "x" else MIRROR_Z)

    def _carry(self, label: str, corner: Iterable[int], orientation: int) -> None:
        history = self._history
        with history.step(label):
            lifted = history.region.lifted
            if not isinstance(lifted, _Lifted) or lifted.state is not history.state:
                lifted = self._lift(self._box())
            orientation = combined(lifted.orientation, orientation)
            box = lifted.seen.box(corner, orientation)
            history.change(label, lifted.covered, check=False)
            self._drop(lifted, box, orientation)

    def _lift(self, box: Box) -> _Lifted:
        scene, seen = self._history.scene, self._clip(box)
        stamps = {
            id: (scene.entries[id], scene.layers.stamps[id]) for id in self._stamps_within(box)
        }
        hidden = {id: entry.changed(hidden=True) for id, (entry, _) in stamps.items()}
        self._items.put("Lift", hidden, check=False)
        loose = self._clip(box) if stamps else seen
        self._clear("Lift", box)
        return _Lifted(box, seen, loose, stamps)

    def _drop(self, lifted: _Lifted, box: Box, orientation: int) -> None:
        history, layers = self._history, self._cells.layers
        buried = any(layers.stamps[id].box.intersection(box) for id in layers.stamps_in(box))
        edit = lifted.loose.pasted(layers, box, orientation, air=lifted.air)
        covered = self._cells.apply("Drop", edit)
        if lifted.stamps:
            draft, poses = self._items.draft(), {}
            for id, (entry, stamp) in lifted.stamps.items():
                frame = carried(stamp.frame, lifted.source, box.lo, orientation)
                turn = combined(stamp.orientation, orientation)
                origin = _origin(stamp.entity, frame, turn)
                poses[id] = Pose.of(instance_transform(stamp.entity, origin, turn))
                draft.set(id, replace(entry, order=self._items.next_order()) if buried else entry)
            draft.place({id: poses[id] for id in draft.with_descendants(poses) if id in poses})
            covered |= {("item", id): history.now(("item", id)) for id in draft.changes}
            self._items.put("Drop", draft.changes, check=False)
            # A stamp that was left behind may have covered some of theirs.
            edit = lifted.seen.pasted(layers, box, orientation)
            covered = self._cells.apply("Drop", edit) | covered
        lifted = lifted._replace(orientation=orientation, covered=covered, state=history.state)
        history.region = Region(box, lifted)

    def save_region(self, path: Source, *, place: bool = False) -> int | None:
        """Write the region's cells as a .vox model, which holds 255 colors and no blocks.

        With `place`, a stamp of it takes their place, and its item is returned. What the file could
        not hold becomes that stamp's edits, so that nothing is lost.
        """
        box, layers = self._box(), self._cells.layers
        if Path(path).suffix.lower() != ".vox":
            raise ValueError(f"A stamp is saved as a .vox file, not {Path(path).name}")
        clip, voxels = self._clip(box), BrickWorld.with_palette(self._palette().copy())
        voxels.write(box.lo, layers.read(box))
        if (tight := voxels.bounds()) is None:
            raise ValueError("There are no voxels in the region")
        export_region(path, voxels)
        if not place:
            if clip.states or len(clip.paints) > MAX_ROLES:
                lost = "blocks became plain cubes" if clip.states else "similar colours were merged"
                limits = f"a .vox file holds {MAX_ROLES} colours and no blocks"
                self._history.report(f"In {Path(path).name}, {lost}: {limits}")
            return None
        self._history.scene.reload()  # in case the scene already uses that file
        self._history.changed(listed=True)
        with self._history.step("Make a stamp"):
            self.erase_region()
            entity = self._items.asset(path)
            assert isinstance(entity, Entity)
            id = self._items.add_stamp(path, _origin(entity, tight, 0))
            self._restore_losses(clip, box)
        return id

    def _restore_losses(self, clip: Clip, box: Box) -> None:
        """Paste the cells of a clip that do not look as those which are there."""
        layers, palette, looks = self._cells.layers, self._palette(), dict[object, int]()

        def look_of(value: int) -> int:
            role = palette[value]
            look = hex_color(role.color), role.material, role.texture, role.block
            return looks.setdefault(look, len(looks) + 1)

        edit, shown = clip.pasted(layers, box, 0), layers.read(box)
        values = np.asarray(edit.choose(box, shown)[1], np.uint16)
        differs = mapped(values, look_of) != mapped(shown, look_of)
        self._cells.apply("Restore", array_edit(box, differs, values, data=edit.data))


def _origin(entity: Entity, frame: Box, orientation: int) -> list[int]:
    """Return the origin that puts a model's box on `frame`."""
    at_zero = Stamp(0, entity, (0, 0, 0), orientation).frame
    return [lo - offset for lo, offset in zip(frame.lo, at_zero.lo, strict=True)]
