"""All of a file, read and checked, so that nothing can fail once a world starts to change."""

import os

from ...world import AIR, BrickWorld, ChunkKey, Generated, Palette, Remap, pack, unpack
from ._file import WorldFile
from ._links import Link, remember, stamp_of, watchers_of


class Contents:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        with WorldFile(path) as file:
            self.palette: Palette = file.read_palette()
            self.generator, self.snapshot = file.read_generator(), file.read_snapshot()
            keys = file.keys()
            # A generated world may be far larger than what is loaded, so it stays compressed.
            self.packed = {key: file.read_packed(key) for key in keys if self.generator}
            self._records = {key: file.read_chunk(key) for key in keys if not self.generator}
            self.save_id, self._path, self._stamp = file.save_id, file.path, stamp_of(path)
        self._rows = self.packed if self.generator else None
        self._renumbered: set[ChunkKey] = set()
        self._remapped = False

    def remap(self, remap: Remap) -> None:
        """Give the cells the values of another palette."""
        self._remapped = True
        if not remap.renumbers:
            return
        self.packed = dict(self.packed)
        for key, data in self.packed.items():
            old = unpack(data) or AIR
            if (new := old.renumbered(remap.table)) != old:
                self.packed[key] = pack(new)
        for key, record in self._records.items():
            if record is not None and (new := record.renumbered(remap.table)) != record:
                self._records[key] = new
                self._renumbered.add(key)

    def replace_cells(self, voxels: BrickWorld) -> None:
        """Make a world hold the file's chunks and no others."""
        for key in voxels.chunk_keys():
            if key not in self._records and key not in self.packed:
                voxels.drop_chunk(key)
        while self._records:
            voxels.import_chunk(*self._records.popitem())
        for key, data in self.packed.items():
            voxels.import_chunk(key, unpack(data))
        voxels.generated = voxels.pager = None
        if self.generator:
            generated = voxels.generated = Generated(self.generator, voxels.watch(edits_only=True))
            generated.restore(self.packed)
            generated.loaded.update(self.packed)

    def link(self, voxels: BrickWorld, snapshot: bytes | None = None) -> None:
        """Note that a world now matches the file, so that its next save writes only changes.

        `snapshot` is the file's with the world's palette values, if those differ.
        """
        same = not self._remapped and len(voxels.palette) == len(self.palette)
        revision = voxels.palette.revision if same else -1
        watchers = watchers_of(voxels) if self._rows is None else None
        link = Link(self.save_id, self._stamp, revision, watchers, self._rows, self._renumbered)
        link.snapshot = snapshot
        remember(voxels, self._path, link)
