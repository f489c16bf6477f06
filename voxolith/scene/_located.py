"""An item with its model found, and its place in the world worked out through its parents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tecs import AssetError, Transform3D
from tecs.gfx import Extent, models

from ..model import Entity
from ..world import Cell
from . import _placing
from ._assets import Asset
from ._checks import REACH, point
from ._entry import Entry
from ._library import Library, placeholder
from ._poses import Pose
from ._problems import Mistake, suggestion
from ._stamps import Stamp

_UNIT = Extent(np.full(3, -0.5), np.full(3, 0.5))
_PERSON = Extent(np.array([-0.3, 0, -0.3]), np.array([0.3, 1.8, 0.3]))
_SCALED = ("stamp", "instance", "group")
_SCALES = 1e-18, 1e18  # whose squares float32 can hold


class UnreadFile(Mistake, AssetError):
    """A key that names something which cannot be read."""


class Frame(NamedTuple):
    """What an item hands down to its children."""

    pose: Pose
    hidden: bool


class Located(NamedTuple):
    entry: Entry
    above: Frame | None  # its parent's
    asset: Asset | None = None
    fit: float = 1.0  # the scale that gives its model its `height`
    hidden_meshes: tuple[str, ...] = ()  # those that its model has
    problems: Sequence[Mistake] = ()

    @property
    def hidden(self) -> bool:
        return bool(self.entry["hidden"] or (self.above and self.above.hidden))

    def cell_place(self) -> tuple[Cell, int]:
        """Return a stamp's origin and orientation in the world."""
        if self.above is None:
            return self.entry["origin"], self.entry["orientation"]
        assert isinstance(self.asset, Entity)
        local = _placing.pose_of(self.entry, self.asset)
        return _placing.on_cells(self.asset, self.above.pose.then(local))

    def stamp(self) -> Stamp | None:
        """Return what it writes into the world's cells."""
        if self.entry.kind != "stamp" or self.hidden or self.asset is placeholder():
            return None
        assert isinstance(self.asset, Entity)
        return Stamp(self.entry.order, self.asset, *self.cell_place(), self.entry.patch)

    def pose(self) -> Pose:
        """Return its place in the world, with all the scale that its parents give it."""
        if self.entry.kind == "stamp":
            assert isinstance(self.asset, Entity)
            return _placing.stamp_pose(self.asset, *self.cell_place())
        local = _placing.pose_of(self.entry, self.asset, self.fit)
        return local if self.above is None else self.above.pose.then(local)

    def transform(self) -> Transform3D:
        """Return its entity's transform. Only models and groups scale, and a sensor by its size."""
        pose = self.pose()
        if self.entry.kind in _SCALED:
            return pose.transform()
        size = np.abs(pose.scale) if self.entry.kind == "sensor" else (1, 1, 1)
        return Transform3D(pose.position, pose.unscaled().rotation, size)

    def frame(self) -> Frame:
        pose = self.pose()
        if self.entry.kind == "sensor":  # whose size is its own affair
            pose = pose._replace(scale=self.above.pose.scale if self.above else Pose().scale)
        elif self.entry.kind == "stamp":  # from a cell's corner, so that stamps within it fit
            assert isinstance(self.asset, Entity)
            corner = pose.position - pose.axes() @ np.mod(self.asset.model.anchor, 1)
            pose = pose._replace(position=tuple(np.rint(corner).tolist()))
        return Frame(pose, self.hidden)

    def within_parent(self, pose: Pose) -> Pose:
        return pose if self.above is None else self.above.pose.relative(pose)

    def placed(
        self,
        position: ArrayLike | None,
        rotation: ArrayLike | None,
        scale: ArrayLike | None,
        *,
        snaps: bool,
    ) -> Entry:
        """Return its entry with those of the three that are not None, which are the world's."""
        entry, asset = self.entry, self.asset
        snaps = snaps and entry.kind != "stamp"  # which does by itself
        if self.above is None and not snaps:
            return _placing.placed(entry, asset, position, rotation, scale, self.fit)
        pose = self.pose()
        if position is not None:
            pose = pose._replace(position=point(position))
        if rotation is not None:
            if entry.kind not in _SCALED:  # `transform` shows no mirror
                pose = pose._replace(scale=tuple(map(abs, pose.scale)))
            pose = pose._replace(rotation=_placing.checked_rotation(rotation))
        if scale is not None and entry.kind in _SCALED:
            pose = pose._replace(scale=point(np.broadcast_to(scale, 3)))
        elif scale is not None and entry.kind == "sensor":
            pose = pose._replace(scale=point(np.copysign(scale, pose.scale)))
        if not all(pose.scale):
            raise ValueError("A scale cannot be zero: hide the item instead")
        if snaps:
            pose = _placing.on_grid(pose)
        local = self.within_parent(pose)
        if entry.kind == "stamp":
            return _placing.placed(entry, asset, *local)
        return _placing.posed(entry, asset, local, self.fit)

    def switched(self, order: int) -> Entry:
        pose = self.pose()
        other = _placing.switched(self.entry, self.asset, pose, order)
        return _placing.posed(other, self.asset, self.within_parent(pose))

    def extent(self, library: Library) -> Extent:
        """Return its box at rest, in its own space."""
        if self.asset is None:
            return _PERSON if self.entry.kind == "player_start" else _UNIT
        extent, patch = library.extent(self.asset, self.hidden_meshes) or _UNIT, self.entry.patch
        if patch and patch.box and isinstance(self.asset, Entity):
            lo, hi = np.subtract((patch.box.lo, patch.box.hi), self.asset.model.anchor)
            return Extent(np.minimum(extent.lo, lo), np.maximum(extent.hi, hi))
        return extent


def locate(entry: Entry, above: Frame | None, library: Library) -> Located:
    """Never raises: what is wrong is left out, or replaced by a placeholder, and listed."""
    problems: list[Mistake] = []
    found = Located(entry, above, problems=problems)
    if "source" in entry.values:
        asset = _asset(entry, library, problems)
        hidden = _hidden_meshes(entry, asset, library, problems)
        found = Located(entry, above, asset, _fit(entry, asset, hidden, library), hidden, problems)
    if above is not None and (cause := _misfit(found)):
        problems.append(Mistake("parent", cause))
    if above is not None and _is_beyond_reach(found):
        problems.append(Mistake("parent", "with its parents it is too far, too large or too small"))
        found = found._replace(above=Frame(Pose(), above.hidden))
    return found


def _asset(entry: Entry, library: Library, problems: list[Mistake]) -> Asset:
    path, part, frame = entry["source"], entry["part"], entry["frame"]
    try:
        asset = library.get(path)
        if not isinstance(asset, Entity):
            given = (key for key in ("part", "frame") if entry[key])
            problems += (Mistake(key, f"{path.name} is no .vox file") for key in given)
            return asset
        if frame and frame >= (count := library.frame_count(path)):
            cause = f"the last of {path.name} is {count - 1}, counting from 0, so it has no {frame}"
            problems.append(Mistake("frame", cause))
            frame = 0
        if part is not None and part not in (parts := library.parts(path, frame)):
            cause = f"{path.name} has no part {part!r}; {suggestion(part, parts)}"
            problems.append(Mistake("part", cause))
            part = None
        if part is not None:
            asset = library.parts(path, frame)[part]
        elif frame:
            asset = library.frame(path, frame)
        return library.anchored(asset, entry["anchor"], entry["kind"])
    except AssetError as error:
        problems.append(UnreadFile("source", error))
        return placeholder()


def _hidden_meshes(
    entry: Entry, asset: Asset, library: Library, problems: list[Mistake]
) -> tuple[str, ...]:
    found = []
    for name in () if asset is placeholder() else entry.get("hidden_meshes") or ():
        known = asset.mesh_names if isinstance(asset, models.Model) else ()
        try:
            if not isinstance(asset, models.Model):
                raise ValueError(name)
            library.extent(asset, (name,))  # which also takes a node that has meshes beneath it
            found.append(name)
        except ValueError:
            cause = f"{entry['source'].name} has no mesh {name!r}; {suggestion(name, known)}"
            problems.append(Mistake("hidden_meshes", cause))
    return tuple(found)


def _fit(entry: Entry, asset: Asset, hidden: tuple[str, ...], library: Library) -> float:
    if (height := entry.get("height")) is None:
        return 1.0
    extent = library.extent(asset, hidden) or _UNIT
    sides = extent.hi - extent.lo
    return float(height / (sides[1] if sides[1] > 1e-6 * sides.max() else sides.max() or 1))


def _misfit(found: Located) -> str | None:
    assert found.above is not None
    if found.entry.kind != "stamp" or found.above.pose.is_on_grid():
        return None
    return (
        f"a stamp lies on whole cells, so {found.entry['parent']!r} must stand on one, upright, "
        "turned by quarters and at a scale of 1. Or else make the stamp an instance"
    )


def _is_beyond_reach(found: Located) -> bool:
    assert found.above is not None
    pose = found.above.pose.then(_placing.pose_of(found.entry, found.asset, found.fit))
    reach = REACH if found.entry.kind == "stamp" else 1e12
    fits = all(_SCALES[0] < abs(part) < _SCALES[1] for part in pose.scale)
    return not fits or max(map(abs, pose.position)) > reach
