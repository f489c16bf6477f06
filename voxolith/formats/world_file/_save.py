"""One save of a world: begun in a moment, and written on any thread while the game goes on."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

from tecs.support import AssetError, log

from ...world import (
    BrickWorld,
    ChunkKey,
    ChunkRecord,
    FrozenChunks,
    Generated,
    GeneratorInfo,
    laid_over,
    pack,
    unpack,
)
from ._drafts import drafted
from ._file import KEEP, Keep, WorldFile
from ._links import Link, Watchers, backdate, link_to, remember, stamp_of, watchers_of

Snapshot = bytes | Literal[Keep.KEEP] | None
Rows = Iterable[tuple[ChunkKey, ChunkRecord | bytes | None]]


class OtherSave(Exception):
    """The file holds a save that the writer did not expect, and has been left alone."""

    def __init__(self, save_id: bytes) -> None:
        self.save_id = save_id


class Save:
    """A world as it is now. No other save or load of it can begin until `close`."""

    def __init__(
        self,
        voxels: BrickWorld,
        *,
        generator: GeneratorInfo | Literal[Keep.KEEP] | None = KEEP,
        background: bool = False,
    ) -> None:
        self.save_id = b""  # of the file, once it is written
        self._voxels, self._generator = voxels, generator
        self._watchers: Watchers | None = None
        self._rows: dict[ChunkKey, bytes] | None = None
        voxels.turns.begin_file_work(background=background)
        try:
            with voxels.turns.take():
                self._freeze()
        except BaseException:
            voxels.turns.end_file_work()
            raise

    def close(self) -> None:
        try:
            self._chunks.close()
        finally:
            self._voxels.turns.end_file_work()

    def write(
        self,
        path: str | os.PathLike[str],
        snapshot: Snapshot = KEEP,
        *,
        only_over: Collection[bytes] | None = None,
    ) -> int:
        """Return the number of rows written. It may be called again, after an error too.

        With `only_over`, raise `OtherSave` if the file holds none of those saves, nor the one that
        this world last made or loaded there.
        """
        if not os.path.exists(path) and Path(path).parent.is_dir():
            try:
                with drafted(path) as draft, WorldFile(draft, writable=True) as file:
                    written = self._write(file, None, snapshot)
            except AssetError:
                if not os.path.exists(path):  # or else another game's first save came sooner
                    raise
            else:
                self._remember(path, file.save_id)
                return written
        link = link_to(self._voxels, path)
        with WorldFile(path, writable=True, verify=False) as file:
            if link is not None and link.save_id != file.save_id:
                link = None
            if link is None and only_over is not None and file.save_id not in (b"", *only_over):
                raise OtherSave(file.save_id)
            if link is None or link.stamp is None or link.stamp != stamp_of(path):
                file.verify()
            written = self._write(file, link, snapshot)
            self._remember(path, file.save_id)
        return written

    def _freeze(self) -> None:
        voxels = self._voxels
        self._palette_revision = voxels.palette.revision
        self._palette = voxels.palette.copy()
        for link in voxels.saves.values():
            link.catch_up()
        self._generated = generated = voxels.generated if self._generator is KEEP else None
        if generated is None:
            self._watchers = watchers_of(voxels)
            self._chunks = FrozenChunks(voxels, voxels.own_chunks())
        else:
            self._generator = generated.generator
            self._packed = dict(generated.packed)
            self._bare = generated.edited - generated.loaded  # edited with no terrain beneath
            self._chunks = FrozenChunks(voxels, generated.edited)

    def _write(self, file: WorldFile, link: Link | None, snapshot: Snapshot) -> int:
        generator = self._generator
        if link is None:
            generator = None if generator is KEEP else generator
            snapshot = None if snapshot is KEEP else snapshot
        elif snapshot is KEEP and link.snapshot is not None:
            snapshot = link.snapshot
        chunks: Rows
        if self._generated is None:
            keys, gone = self._changes(file, link)
            chunks = ((key, self._chunks.record(key)) for key in sorted(keys - gone))
        else:
            rows = self._overrides(self._generated)
            known = link.overrides if link else None
            gone = set(file.keys() if known is None else known) - rows.keys()
            chunks = [
                (key, data) for key, data in rows.items() if not known or known.get(key) is not data
            ]
        same_palette = link is not None and link.palette_revision == self._palette_revision
        written = file.write(
            chunks,
            remove=gone,
            palette=KEEP if same_palette else self._palette,
            generator=generator,
            snapshot=snapshot,
        )
        if written:
            backdate(file.path)
        return written

    def _changes(self, file: WorldFile, link: Link | None) -> tuple[set[ChunkKey], set[ChunkKey]]:
        """Return the chunks that may differ from the file's, and those that it must lose."""
        held = self._chunks.keys
        if link is None or link.overrides is not None:
            keys = {*held, *file.keys()}
            return keys, keys - held
        gone = link.unsaved - held
        if file.read_generator() if self._generator is KEEP else self._generator:
            # A chunk that was dug out must be saved as air, or it would grow back. One that is only
            # not loaded stays as the file has it.
            return link.unsaved - (gone - link.edited), set()
        return link.unsaved, gone

    def _overrides(self, generated: Generated) -> dict[ChunkKey, bytes]:
        """Return a streamed world's rows. An unchanged one is the same object as last time."""
        if self._rows is not None:
            return self._rows
        rows, without_terrain = dict(self._packed), 0
        for key in sorted(self._chunks.keys):
            cells = self._chunks.record(key)
            if key not in self._bare:
                rows[key] = pack(cells)
                with self._voxels.turns.take():  # so that no later save packs it again
                    if self._chunks.is_current(key) and key in generated.loaded:
                        generated.packed[key] = rows[key]
                        generated.edited.discard(key)
            elif cells is not None:  # written while nothing was streaming
                if key not in rows:
                    without_terrain += 1
                rows[key] = pack(laid_over(cells, unpack(rows[key]) if key in rows else None))
        if without_terrain:
            log.warning(
                "%d chunks were written without the terrain of the generator %r, which this save "
                "leaves out of them. To keep it, stream that generator and save again.",
                without_terrain,
                generated.generator.name,
            )
        self._rows = rows
        return rows

    def _remember(self, path: str | os.PathLike[str], save_id: bytes) -> None:
        self.save_id = save_id
        link = Link(save_id, stamp_of(path), self._palette_revision, self._watchers, self._rows)
        remember(self._voxels, path, link)
