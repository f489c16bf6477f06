"""The secrets of a server and of a client, and the fingerprints that a client has met."""

import hashlib
import hmac
import os
import re
import secrets
import tempfile
from pathlib import Path

Folder = str | os.PathLike[str]

SECRET_SIZE = 32
_HEX = re.compile(r"[0-9a-f]{64}")


def checked_fingerprint(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"A fingerprint is a string, not {text!r:.60}")
    digits = re.sub(r"[:\s]", "", text).lower()
    if not _HEX.fullmatch(digits):
        raise ValueError(f"A fingerprint is 64 hexadecimal digits, not {text!r:.100}")
    return digits


def proof_of(secret: bytes, fingerprint: str, name: str) -> bytes:
    """Return what a client shows one server. It is of no use with another server or name."""
    return hmac.digest(secret, f"{fingerprint} {name}".encode(), "sha256")


def identity_of(proof: bytes) -> str:
    """Return what a server keeps of a proof, which cannot be turned back into it."""
    return hashlib.sha256(proof).hexdigest()


class KeyStore:
    """A folder of keys. With no folder, they last as long as this object."""

    def __init__(self, folder: Folder | None) -> None:
        if folder is not None and not isinstance(folder, str | os.PathLike):
            raise TypeError(f"identity is the path of a folder, not {folder!r:.60}")
        self._folder = None if folder is None else Path(folder).absolute()
        if self._folder is not None:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)

    def secret(self, name: str) -> bytes:
        """Return the secret in this file, which is made on first use and never replaced."""
        fresh = secrets.token_bytes(SECRET_SIZE)
        if self._folder is None:
            return fresh
        path = self._folder / name
        if not path.exists():
            _create(path, fresh.hex())
        return bytes.fromhex(_read(path))

    def known_path(self, host: str, port: int) -> Path | None:
        """Return the file for a server's fingerprint. One each, so that two games cannot clash."""
        if self._folder is None:
            return None
        plain = re.sub(r"[^a-z0-9.-]", lambda found: f"_{ord(found[0]):x}", host.lower())
        if len(plain) > 100:
            plain = hashlib.sha256(plain.encode()).hexdigest()
        return self._folder / f"known-{plain}-{port}.txt"

    def known(self, host: str, port: int) -> str | None:
        path = self.known_path(host, port)
        return _read(path) if path is not None and path.exists() else None

    def remember(self, host: str, port: int, fingerprint: str) -> None:
        if (path := self.known_path(host, port)) is not None:
            os.replace(_draft(path, fingerprint), path)


def _read(path: Path) -> str:
    text = path.read_text("ascii", "replace").strip()
    if not _HEX.fullmatch(text):
        raise ValueError(f"{path} is damaged: restore it, or delete it to start afresh")
    return text


def _draft(path: Path, text: str) -> str:
    """Write a whole file beside `path`, which only its owner can read."""
    handle, draft = tempfile.mkstemp(dir=path.parent, suffix=".tmp")
    with open(handle, "w", encoding="ascii") as file:
        file.write(text + "\n")
        file.flush()
        os.fsync(handle)
    return draft


def _create(path: Path, text: str) -> None:
    """Of two processes that do this at once, the first wins."""
    draft = _draft(path, text)
    try:
        os.link(draft, path)
    except OSError:  # it exists, or this file system has no links
        if not path.exists():
            os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
