"""The kinds of record and datagram. docs/net-protocol.md says what each holds."""

from ._limits import MAX_DATAGRAM, STREAMS

ALPN = "tecs"
VERSION = 1

HELLO, WELCOME, GOODBYE, MESSAGE, UPDATE, DESPAWN, PLAYER, ASSET, FORGET = range(9)  # records
MOTION, MOTION_ACK = range(9, 11)  # datagrams
FIRST_FREE_KIND = 16

MAX_PASSWORD = 256  # characters
MAX_VERSION = 100
TOO_SLOW = "The connection is too slow to keep up."


def check_kind(kind: int) -> None:
    if not isinstance(kind, int) or not FIRST_FREE_KIND <= kind <= 255:
        raise ValueError(f"A kind is a number from {FIRST_FREE_KIND} to 255, not {kind!r:.60}")


def check_record(kind: int, data: bytes, stream: int, most: int) -> None:
    check_kind(kind)
    if stream not in range(STREAMS):
        raise ValueError(f"stream is a number from 0 to {STREAMS - 1}, not {stream!r:.60}")
    check_size(data, most)


def check_datagram(kind: int, data: bytes) -> None:
    check_kind(kind)
    check_size(data, MAX_DATAGRAM)


def check_size(data: bytes, most: int) -> None:
    if not isinstance(data, bytes | bytearray):
        raise TypeError(f"Only bytes can be sent this way, not {data!r:.60}")
    if len(data) > most:
        raise ValueError(f"This is {len(data)} bytes to send, and the limit is {most}")


def checked_text(what: str, text: str, most: int) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{what} is a string, not a {type(text).__name__}")
    if len(text) > most:
        raise ValueError(f"{what} may have at most {most} characters")
    text.encode()  # a lone surrogate fails here, and not in a frame
    return text


def name_fault(name: str, most: int) -> str | None:
    """Return a sentence that says what is wrong with a player's name, or None."""
    if not 0 < len(name) <= most:
        return f"A name must have from 1 to {most} characters."
    if not name.isprintable() or name != name.strip():
        return "A name must be printable, with no space at either end."
    return None
