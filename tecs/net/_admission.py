"""A client's first record, and the checks that it has to pass."""

import hashlib
import hmac
from typing import NamedTuple

from ._bytes import Reader, Refused, blob, printable, varint
from ._identity import SECRET_SIZE, identity_of
from ._limits import Buckets, Limits
from ._protocol import MAX_PASSWORD, MAX_VERSION, VERSION, checked_text, name_fault


class Hello(NamedTuple):
    name: str
    identity: str
    greeting: bytes


def write_hello(version: str, name: str, password: str, proof: bytes, greeting: bytes) -> bytes:
    texts = [blob(text.encode()) for text in (version, name, password)]
    return b"".join([varint(VERSION), *texts, proof, greeting])


def _digest(password: str) -> bytes:
    """Digests have one length, so comparing them tells nothing of the password's."""
    return hashlib.sha256(password.encode()).digest()


class Admission:
    def __init__(self, version: str, password: str | None, limits: Limits) -> None:
        self._version = checked_text("version", version, MAX_VERSION)
        if password == "":
            raise ValueError("An empty password keeps nobody out: pass None for no password")
        self._password = None
        if password is not None:
            self._password = _digest(checked_text("password", password, MAX_PASSWORD))
        self._limits = limits
        self._tries = Buckets(1 / limits.password_wait, limits.password_tries)

    def check(self, data: bytes, network: str, now: float) -> Hello:
        """Raises Refused with a sentence for the client, or ProtocolError."""
        reader = Reader(data)
        if (protocol := reader.varint()) != VERSION:
            raise Refused(
                f"The server speaks version {VERSION} of the protocol, and this game {protocol}."
            )
        version, name = reader.text(MAX_VERSION), reader.text()
        password, proof = reader.text(MAX_PASSWORD), reader.take(SECRET_SIZE)
        if version != self._version:
            raise Refused(
                f"The server has version {self._version!r} of the game, "
                f"and this is version {printable(version)!r}."
            )
        self._check_password(password, network, now)
        if (fault := name_fault(name, self._limits.name_length)) is not None:
            raise Refused(fault)
        return Hello(name, identity_of(proof), reader.rest())

    def _check_password(self, password: str, network: str, now: float) -> None:
        if self._password is None:
            return
        if not password:
            raise Refused("The server needs a password.")
        tries = self._tries.of(network, now)
        if not tries.has(1, now):  # the right one too, or guessing would go on as before
            raise Refused("There have been too many wrong passwords. Try again in a while.")
        if not hmac.compare_digest(_digest(password), self._password):
            tries.take(1, now)
            raise Refused("The password is wrong.")
