"""The integers, strings and dictionaries that chunks are made of, read and written."""

import struct

from .._files import Unreadable

Attributes = dict[bytes, bytes]

_INT = struct.Struct("<i")


class Fields:
    """Reads one chunk from start to end, and never beyond it."""

    __slots__ = ("at", "data", "end", "tag")

    def __init__(self, data: bytes, tag: bytes, start: int, end: int) -> None:
        self.data, self.tag, self.at, self.end = data, tag, start, end

    def copy(self) -> "Fields":
        """Return a reader of the rest, which leaves this one where it is."""
        return Fields(self.data, self.tag, self.at, self.end)

    def damaged(self, how: str) -> Unreadable:
        return Unreadable(f"the {self.tag.decode()} chunk that ends at byte {self.end} {how}")

    def integer(self) -> int:
        at = self.at
        if at + 4 > self.end:
            raise self.damaged("is too short")
        self.at = at + 4
        return _INT.unpack_from(self.data, at)[0]

    def count(self, what: str, bytes_each: int) -> int:
        """Read the number of items that follow, each at least `bytes_each` long."""
        count = self.integer()
        if count < 0 or count * bytes_each > self.end - self.at:
            raise self.damaged(f"counts {count} {what}, which it does not hold")
        return count

    def string(self) -> bytes:
        length = self.count("characters", 1)
        self.at += length
        return self.data[self.at - length : self.at]

    def attributes(self) -> Attributes:
        return {self.string(): self.string() for _ in range(self.count("attributes", 8))}


def pack_ints(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def pack_attributes(attributes: Attributes) -> bytes:
    strings = [text for pair in attributes.items() for text in pair]
    return pack_ints(len(attributes)) + b"".join(pack_ints(len(text)) + text for text in strings)


def pack_chunk(tag: bytes, *content: bytes) -> bytes:
    return b"".join([tag, pack_ints(sum(map(len, content)), 0), *content])
