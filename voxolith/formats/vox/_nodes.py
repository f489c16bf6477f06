"""The nodes of a scene graph, and what each of them shows at a frame."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from ...model import Cell
from ._fields import Attributes, Fields


class Rotation(NamedTuple):
    """A turn or mirror of the grid: output axis i is `signs[i]` times input axis `axes[i]`."""

    axes: Cell
    signs: Cell

    def move(self, point: Cell, shift: Cell) -> Cell:
        """Return the turned point plus `shift`."""
        (a, b, c), (p, q, r) = self
        return (p * point[a] + shift[0], q * point[b] + shift[1], r * point[c] + shift[2])


IDENTITY = Rotation((0, 1, 2), (1, 1, 1))
Z_UP_TO_Y_UP = Rotation((0, 2, 1), (1, 1, -1))
_ZERO = (0, 0, 0)


@cache
def compose(outer: Rotation, inner: Rotation) -> Rotation:
    a, b, c = outer.axes
    return Rotation((inner.axes[a], inner.axes[b], inner.axes[c]), outer.move(inner.signs, _ZERO))


_ROTATIONS = {
    a | b << 2 | flips << 4: Rotation(
        (a, b, 3 - a - b), (1 - 2 * (flips & 1), 1 - (flips & 2), 1 - (flips >> 1 & 2))
    )
    for a in range(3)
    for b in range(3)
    for flips in range(8)
    if a != b
}


@dataclass(slots=True)
class Node:
    """A transform (one child, and `moves`), a group (children) or a shape (`models`)."""

    name: str
    hidden: bool
    loop: bool
    is_group: bool = False
    layer: int = -1
    children: tuple[int, ...] = ()
    moves: tuple[tuple[int, Rotation, Cell], ...] = ()  # (frame, rotation, shift), by frame
    models: tuple[tuple[int, int], ...] = ()  # (frame, model), by frame

    def last_frame(self) -> int:
        keys = self.moves or self.models
        return keys[-1][0] if keys else 0

    def _key_at(self, frame: int) -> tuple[int, int]:
        keys = self.moves or self.models
        first, last = keys[0][0], keys[-1][0]
        if frame <= first:
            return 0, first
        frame = first + (frame - first) % (last - first + 1) if self.loop else min(frame, last)
        return bisect_right(keys, frame, key=itemgetter(0)) - 1, frame

    def model_at(self, frame: int) -> int:
        return self.models[self._key_at(frame)[0]][1]

    def move_at(self, frame: int) -> tuple[Rotation, Cell]:
        """The rotation holds until the next key. The shift glides, rounded towards zero."""
        key, frame = self._key_at(frame)
        start, rotation, shift = self.moves[key]
        if frame > start:
            end, _, goal = self.moves[key + 1]
            x, y, z = (
                int((a * (end - frame) + b * (frame - start)) / (end - start))
                for a, b in zip(shift, goal, strict=True)
            )
            shift = (x, y, z)
        return rotation, shift


def is_set(attributes: Attributes, key: bytes) -> bool:
    return attributes.get(key, b"").rstrip(b"\0 ").lower() in (b"1", b"true")


def read_node(fields: Fields, keys_left: int) -> tuple[int, Node]:
    """Read an nTRN, nGRP or nSHP chunk, and return the node's id with the node."""
    number, attributes = fields.integer(), fields.attributes()
    name = attributes.get(b"_name", b"").rstrip(b"\0").decode(errors="replace")
    node = Node(name, is_set(attributes, b"_hidden"), is_set(attributes, b"_loop"))
    if fields.tag == b"nGRP":
        node.is_group = True
        node.children = tuple(fields.integer() for _ in range(fields.count("children", 4)))
        return number, node
    if fields.tag == b"nTRN":
        node.children, _, node.layer = (fields.integer(),), fields.integer(), fields.integer()
    count = fields.count("keyframes", 4)
    if count > keys_left:
        raise fields.damaged("brings the file over the limit on keyframes")
    if fields.tag == b"nTRN":
        node.moves = tuple(sorted((_read_move(fields) for _ in range(count)), key=itemgetter(0)))
    else:
        node.models = tuple(sorted((_read_model(fields) for _ in range(count)), key=itemgetter(0)))
    return number, node


def _read_move(fields: Fields) -> tuple[int, Rotation, Cell]:
    key = fields.attributes()
    (code,) = _integers(fields, key, b"_r", (4,))
    if code not in _ROTATIONS:
        raise fields.damaged(f"has _r = {code}, which is not a rotation")
    x, y, z = _integers(fields, key, b"_t", _ZERO)
    return _integers(fields, key, b"_f", (0,))[0], _ROTATIONS[code], (x, y, z)


def _read_model(fields: Fields) -> tuple[int, int]:
    model = fields.integer()
    return _integers(fields, fields.attributes(), b"_f", (0,))[0], model


def _integers(
    fields: Fields, attributes: Attributes, key: bytes, default: tuple[int, ...]
) -> tuple[int, ...]:
    text = attributes.get(key, b"").rstrip(b"\0 ")
    if not text:
        return default
    try:
        values = tuple(int(float(word)) for word in text.split(None, 3))  # some tools write "1.0"
    except (ValueError, OverflowError):
        values = ()
    if len(values) != len(default) or max(map(abs, values)) > 1 << 31:
        shown = text[:40].decode(errors="replace")
        raise fields.damaged(f"has a bad number: {key.decode()} = {shown!r}")
    return values
