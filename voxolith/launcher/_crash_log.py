"""The log that a built game leaves when it goes wrong.

It is opened at the start, since a crash in a driver leaves no chance to. A run that writes nothing
to it removes it again.
"""

import atexit
import faulthandler
import logging
import os
import platform
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import TextIO

from tecs.support import user_folder

KEPT = 10  # logs of earlier runs
_ERROR_ICON = 0x10


class CrashLog:
    """Takes uncaught exceptions of any thread, native crashes, and logged warnings."""

    def __init__(self, name: str, heading: str) -> None:
        self._name = name
        self._has_console = sys.stderr is not None
        self.path, self._file = _open(name)
        self._file.write(
            f"{heading}\n{platform.platform()}, Python {platform.python_version()}\n\n"
        )
        self._empty_size = self._file.tell()
        faulthandler.enable(self._file)
        sys.excepthook = self._on_exception
        threading.excepthook = self._on_thread_exception
        if self._has_console:
            handler = _AlsoToConsole(self._file)
            handler.setLevel(logging.WARNING)
            logging.lastResort = handler
        else:
            sys.stdout = sys.stderr = self._file
        atexit.register(self._remove_if_empty)

    def _on_exception(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        self._record("".join(traceback.format_exception(kind, error, trace)))
        notice = f"{self._name} has crashed. The log is {self.path}"
        if self._has_console:
            print(notice, file=sys.stderr)
        elif sys.platform == "win32":
            import ctypes

            text = f"{error}\n\n{notice}"
            ctypes.windll.user32.MessageBoxW(None, text, self._name, _ERROR_ICON)

    def _on_thread_exception(self, failure: threading.ExceptHookArgs) -> None:
        if failure.exc_type is not SystemExit:
            lines = traceback.format_exception(failure.exc_value)
            self._record(f"In {failure.thread}:\n{''.join(lines)}")

    def _record(self, text: str) -> None:
        self._file.write(text)
        if self._has_console:
            sys.stderr.write(text)

    def _remove_if_empty(self) -> None:
        with suppress(OSError):
            if self.path.stat().st_size == self._empty_size:
                faulthandler.disable()
                self._file.close()
                self.path.unlink()


class _AlsoToConsole(logging.Handler):
    def __init__(self, file: TextIO) -> None:
        super().__init__()
        self._file = file

    def emit(self, record: logging.LogRecord) -> None:
        for stream in (self._file, sys.stderr):
            with suppress(OSError, ValueError):  # it is full, or closed
                print(self.format(record), file=stream)


def _open(name: str) -> tuple[Path, TextIO]:
    file_name = f"crash-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    try:
        folder = user_folder(name) / "logs"
        folder.mkdir(exist_ok=True)
        for old in sorted(folder.glob("crash-*.log"))[:-KEPT]:
            with suppress(OSError):  # another run has it open
                old.unlink()
        return _create(folder / file_name)
    except (OSError, RuntimeError):  # there is no home to write to
        return _create(Path(tempfile.gettempdir(), f"{name}-{file_name}"))


def _create(path: Path) -> tuple[Path, TextIO]:
    return path, open(path, "x", buffering=1, encoding="utf-8", errors="backslashreplace")
