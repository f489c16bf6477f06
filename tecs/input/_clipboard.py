"""The desktop's clipboard, which Panda3D cannot reach.

Its content belongs to another program, which may be slow to hand it over, or hung. So it is read
and written only on a thread of its own, and a frame asks whether the answer has come.
"""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple, Protocol

_PATIENCE = 2.0  # seconds


class _System(Protocol):
    def write(self, text: str) -> None: ...
    def read(self) -> str | None: ...


class _Commands(NamedTuple):
    """A command that copies its input, and one that prints what was copied."""

    copy: tuple[str, ...]
    paste: tuple[str, ...]

    def write(self, text: str) -> None:
        _run(self.copy, text.encode(errors="replace"), subprocess.DEVNULL)

    def read(self) -> str | None:
        found = _run(self.paste, b"", subprocess.PIPE)
        return None if found is None else found.decode(errors="replace").rstrip("\r\n")


class _Win32:
    """pyperclip calls the Win32 API through ctypes, which lets other threads run meanwhile."""

    def write(self, text: str) -> None:
        import pyperclip

        pyperclip.copy(text)

    def read(self) -> str | None:
        import pyperclip

        return pyperclip.paste()


_COMMANDS = {
    "darwin": [_Commands(("pbcopy",), ("pbpaste",))],
    "linux": [
        _Commands(("xclip", "-selection", "clipboard"), ("xclip", "-selection", "clipboard", "-o")),
        _Commands(("xsel", "-bi"), ("xsel", "-bo")),
        _Commands(("wl-copy",), ("wl-paste",)),
    ],
}


def _run(command: tuple[str, ...], input: bytes, stdout: int) -> bytes | None:
    # A program started from the Finder has no locale, and pbpaste would then not speak UTF-8.
    locale = {"LC_CTYPE": "UTF-8"} if sys.platform == "darwin" else {}
    return subprocess.run(
        command,
        input=input,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        env=os.environ | locale,
        timeout=_PATIENCE,
        check=True,
    ).stdout


def _find_system() -> _System | None:
    if sys.platform == "win32":
        return _Win32()
    known = _COMMANDS.get(sys.platform, [])
    return next((commands for commands in known if shutil.which(commands.copy[0])), None)


class Clipboard:
    """Without `shared`, or where the desktop's is out of reach, text stays within this app."""

    def __init__(self, *, shared: bool) -> None:
        self._system = _find_system() if shared else None
        self._worker = ThreadPoolExecutor(1, "clipboard")  # its thread starts with the first job
        self._fetched: Future[str | None] | None = None
        self._deadline = 0.0
        self._text = ""

    def copy(self, text: str) -> None:
        """Put text on the clipboard. It does not wait."""
        self._text, self._fetched = text, None
        if self._system is not None:
            self._worker.submit(self._system.write, text)

    def fetch(self) -> None:
        """Start reading the desktop's clipboard. Once `busy` is false, `text` is the answer."""
        if self._system is not None:
            self._fetched = self._worker.submit(self._system.read)
            self._deadline = time.monotonic() + _PATIENCE

    @property
    def busy(self) -> bool:
        """Whether `fetch` is still waiting. It gives up after two seconds."""
        fetched = self._fetched
        return fetched is not None and not fetched.done() and time.monotonic() < self._deadline

    @property
    def text(self) -> str:
        """What was last copied or fetched. A desktop that does not answer changes nothing."""
        fetched = self._fetched
        if fetched is not None and fetched.done():
            self._fetched = None
            if fetched.exception() is None and (found := fetched.result()) is not None:
                self._text = found
        return self._text

    def paste(self) -> str:
        """Fetch the text and wait for it. That may take two seconds, so it is not for a frame."""
        self.fetch()
        if self._fetched is not None:
            wait([self._fetched], _PATIENCE)
        return self.text
