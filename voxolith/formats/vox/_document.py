"""Splits a file into its chunks. Voxels and materials stay in its bytes until they are needed."""

import re
import struct
from dataclasses import dataclass, field

import numpy as np

from ...model import Cell, RoleMaterial, Voxels
from .._files import Source, Unreadable, read_source
from ._fields import Fields
from ._limits import MAX_CHUNKS, MAX_FILE_BYTES, MAX_KEYS, MODEL_SIDE
from ._materials import read_legacy, to_material
from ._nodes import Node, is_set, read_node
from ._palette import DEFAULT_PALETTE

MAGIC = b"VOX "
_HEADER = struct.Struct("<4sii")
_START = 8 + _HEADER.size
# Render settings, whose tags all start with "r", are editor state too.
_EDITOR_STATE = {b"IMAP", b"NOTE", b"POST"}


@dataclass
class Document:
    version: int
    models: list[tuple[Cell, Voxels]] = field(default_factory=list)  # size, (n, 4) x y z index
    nodes: dict[int, Node] = field(default_factory=dict)
    hidden_layers: set[int] = field(default_factory=set)
    meta: Fields | None = None
    palette: bytes = DEFAULT_PALETTE
    materials: dict[int, Fields] = field(default_factory=dict)
    left_out: set[str] = field(default_factory=set)  # for the one warning
    _known: dict[bytes, RoleMaterial | None] = field(default_factory=dict)

    @property
    def first_wins(self) -> bool:
        """Whether the earlier of two objects is seen where they overlap."""
        return self.version >= 200

    def frame_count(self) -> int:
        if not self.nodes:
            return max(len(self.models), 1)
        return 1 + max(0, *(node.last_frame() for node in self.nodes.values()))

    def played_frames(self) -> range:
        """Return the frames that the editor plays: its saved range, or else up to the last key."""
        if (chunk := self.meta) is not None and self.nodes and self.frame_count() > 1:
            attributes = chunk.copy().attributes()
            if text := attributes.get(b"_anim_range", b"").rstrip(b"\0"):
                found = re.fullmatch(rb"\s*(\d{1,10})\s+(\d{1,10})\s*", text)
                if not found or int(found[1]) > int(found[2]):
                    self.left_out.add("an unusable range of frames")
                elif int(found[2]):  # libraries write "0 0" where no range was set
                    return range(int(found[1]), int(found[2]) + 1)
        return range(self.frame_count())

    def color(self, index: int) -> bytes:
        color = self.palette[4 * index - 4 : 4 * index - 1]
        if len(color) < 3:
            raise Unreadable(f"colour {index} is used, and the palette ends before it")
        return color

    def material(self, index: int) -> RoleMaterial | None:
        chunk = self.materials.get(index)
        if chunk is None:
            return None
        content = chunk.tag + chunk.data[chunk.at : chunk.end]
        if content not in self._known:
            rest = chunk.copy()
            attributes = rest.attributes() if rest.tag == b"MATL" else read_legacy(rest)
            self._known[content] = to_material(attributes, self.left_out)
        return self._known[content]


def _check_head(head: bytes, length: int) -> None:
    if not MAGIC.startswith(head[:4]):
        sides = struct.unpack_from("<3I", head.ljust(12))
        if length == 12 + sides[0] * sides[1] * sides[2] + 768:
            raise Unreadable("it is a Slab6 .vox file, and only MagicaVoxel's can be read")
        raise Unreadable(f"it is not a MagicaVoxel file: it starts with {head[:8]!r}")
    if length < _START:
        raise Unreadable("the file is truncated in its header")
    tag, content, children = _HEADER.unpack_from(head, 8)
    if tag != b"MAIN" or content < 0 or children < 0:
        raise Unreadable("the file has no valid MAIN chunk")
    if (declared := _START + content + children) > length:
        raise Unreadable(f"the file is truncated: it has {length} of {declared} bytes")
    if length > MAX_FILE_BYTES:
        raise Unreadable(f"the file has {length} bytes, over the limit of {MAX_FILE_BYTES}")


def read_document(source: Source) -> Document:
    data = read_source(source, _check_head)
    _check_head(data[:_START], len(data))  # it may have changed while it was read
    document = Document(version=struct.unpack_from("<i", data, 4)[0])
    size: Cell | None = None
    packed, keys_left = 0, MAX_KEYS
    for chunk in _split(data, document.left_out):
        tag = chunk.tag
        if tag in (b"MATL", b"MATT"):
            document.materials[chunk.integer()] = chunk
        elif tag == b"SIZE":
            if size is not None:
                raise chunk.damaged("follows another that has no voxels")
            size = (chunk.integer(), chunk.integer(), chunk.integer())
            if min(size) < 0 or max(size) > MODEL_SIDE:
                raise chunk.damaged(f"gives the size {size}, and the limit is {MODEL_SIDE}")
        elif tag == b"XYZI":
            if size is None:
                raise chunk.damaged("has no SIZE chunk before it")
            count = chunk.count("voxels", 4)
            records = np.frombuffer(data, np.uint8, 4 * count, chunk.at).reshape(count, 4)
            document.models.append((size, records))
            size = None
        elif tag in (b"nTRN", b"nGRP", b"nSHP"):
            number, node = read_node(chunk, keys_left)
            keys_left -= len(node.moves) + len(node.models)
            if document.nodes.setdefault(number, node) is not node:
                raise chunk.damaged(f"defines node {number} a second time")
        elif tag == b"LAYR":
            layer = chunk.integer()
            if is_set(chunk.attributes(), b"_hidden") and layer >= 0:
                document.hidden_layers.add(layer)
        elif tag == b"RGBA":
            document.palette = data[chunk.at : min(chunk.end, chunk.at + 1024)]
        elif tag == b"META":
            document.meta = chunk
        elif tag == b"PACK":
            packed = chunk.integer()
        elif tag == b"TDCZ":
            raise Unreadable("it holds Teardown's compressed models, which cannot be read")
        elif tag not in _EDITOR_STATE and not tag.startswith(b"r") and len(document.left_out) < 8:
            document.left_out.add(f"the unknown chunk {tag.decode('latin-1')!r}")
    if size is not None:
        raise Unreadable("the last SIZE chunk has no XYZI chunk after it")
    if not 0 <= packed <= len(document.models):
        raise Unreadable(f"PACK counts {packed} models, and the file has {len(document.models)}")
    return document


def _split(data: bytes, left_out: set[str]) -> list[Fields]:
    """Return MAIN's children. Some writers understate its length, so chunks after it count."""
    _, content, children = _HEADER.unpack_from(data, 8)
    at, length = _START + content, len(data)
    main_end = at + children
    chunks: list[Fields] = []
    while at < length:
        start = at + _HEADER.size
        tag, content, children = _HEADER.unpack_from(data, at) if start <= length else (b"", -1, 0)
        end = start + content + children
        if at >= main_end and chunks and not tag.isalnum():
            left_out.add(f"{length - at} bytes after the last chunk")
            break
        if content < 0 or children < 0 or end > length:
            raise Unreadable(f"the chunk at byte {at} is truncated or has a wrong length")
        if len(chunks) == MAX_CHUNKS:
            raise Unreadable(f"the file is over the limit of {MAX_CHUNKS} chunks")
        chunks.append(Fields(data, tag, start, start + content))
        at = end
    return chunks
