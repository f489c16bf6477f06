"""Writes the protocol's numbers and strings, and reads them with every length checked."""

import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class ProtocolError(ValueError):
    """The other side sent something that it must not. Raising this ends that one connection."""


class Refused(Exception):
    """Turns a connection down, with a sentence for the player."""


def varint(number: int) -> bytes:
    """Write a number from 0 to 2**64 - 1, seven bits a byte, lowest first."""
    if 0 <= number < 128:
        return bytes((number,))
    if not 0 <= number < 2**64:
        raise ValueError(f"A varint runs from 0 to 2**64 - 1, and cannot hold {number}")
    out = bytearray()
    while number >= 128:
        out.append(number & 127 | 128)
        number >>= 7
    out.append(number)
    return bytes(out)


def blob(data: bytes) -> bytes:
    """Write bytes behind their length."""
    return varint(len(data)) + data


def inflate(data: bytes, max_bytes: int) -> bytes:
    """Undo `zlib.compress`. Raises ProtocolError if that fails or gives more than `max_bytes`."""
    inflater = zlib.decompressobj()
    try:
        raw = inflater.decompress(data, max_bytes + 1)
    except zlib.error:
        raise ProtocolError("compressed data is damaged") from None
    if len(raw) > max_bytes:
        raise ProtocolError(f"compressed data unpacks to more than {max_bytes} bytes")
    if not inflater.eof or inflater.unused_data:
        raise ProtocolError("compressed data is damaged")
    return raw


def printable(text: str, most: int = 300) -> str:
    """Make a peer's words safe for a log or a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text[:most])


class Reader:
    """Reads a peer's bytes in order. Each call raises ProtocolError if they do not hold enough."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    @property
    def remaining(self) -> int:
        return len(self._data) - self._at

    def take(self, count: int) -> bytes:
        end = self._at + count
        if not self._at <= end <= len(self._data):
            raise ProtocolError("the data ends too soon")
        start, self._at = self._at, end
        return self._data[start:end]

    def varint(self, most: int = 2**64 - 1) -> int:
        number = 0
        for shift in range(0, 70, 7):
            byte = self.take(1)[0]
            number |= (byte & 127) << shift
            if number > most:
                break
            if byte < 128:
                return number
        raise ProtocolError("a number is out of range")

    def blob(self) -> bytes:
        return self.take(self.varint())

    def text(self, most: int = 2**32) -> str:
        """Read a blob as UTF-8 of at most this many characters."""
        try:
            text = self.blob().decode()
        except UnicodeDecodeError:
            raise ProtocolError("some text is not UTF-8") from None
        if len(text) > most:
            raise ProtocolError(f"some text is longer than {most} characters")
        return text

    def unpack(self, layout: struct.Struct) -> tuple[Any, ...]:
        return layout.unpack(self.take(layout.size))

    def array(self, dtype: DTypeLike, count: int) -> NDArray[Any]:
        """Return a writable array of `count` items."""
        return np.frombuffer(self.take(int(count) * np.dtype(dtype).itemsize), dtype).copy()

    def rest(self) -> bytes:
        return self.take(self.remaining)

    def end(self) -> None:
        """Insist that all has been read."""
        if self.remaining:
            raise ProtocolError("the data goes on after its end")
