"""The log that a built game leaves when it goes wrong.

It is opened at the start, since a crash in a driver leaves no chance to. A run in which nothing
goes wrong removes it again.
"""

import atexit
import copy
import faulthandler
import io
import logging
import os
import platform
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any, TextIO

from tecs.support import user_folder

KEPT = 10  # logs of earlier runs
INFORMATION_ICON = 0x40
_ERROR_ICON = 0x10


class CrashLog:
    """Takes uncaught exceptions of any thread, native crashes, and logged warnings.

    With no console it also stands in for the standard streams. What the game prints is then there
    to explain a crash, but is no reason to keep the log.
    """

    def __init__(self, name: str, heading: str) -> None:
        self._name = name
        self._has_console = sys.stderr is not None
        self.path, self._file = _open(name)
        self._file.write(
            f"{heading}\n{platform.platform()}, Python {platform.python_version()}\n\n"
        )
        self._dispensable_size = self._file.tell()
        faulthandler.enable(self._file)
        sys.excepthook = self._on_exception
        threading.excepthook = self._on_thread_exception
        if sys.stdout is None:  # one that was sent to a file stays so
            sys.stdout = _Printed(self._on_print)
        if self._has_console:
            self._copy_warnings()
        else:
            sys.stderr = self._file
        atexit.register(self._remove_if_quiet)

    def on_exit_with(self, message: str) -> None:
        """Take the message of `sys.exit("...")`, which Python only prints."""
        self._record(f"{message}\n")
        if not self._has_console:
            show_dialog(self._name, message)

    def _on_exception(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        self._record("".join(traceback.format_exception(kind, error, trace)))
        notice = f"{self._name} has crashed. The log is {self.path}"
        if self._has_console:
            print(notice, file=sys.stderr)
        else:
            show_dialog(self._name, f"{error}\n\n{notice}")

    def _on_thread_exception(self, failure: threading.ExceptHookArgs) -> None:
        if failure.exc_type is not SystemExit:
            lines = traceback.format_exception(failure.exc_value)
            self._record(f"In {failure.thread}:\n{''.join(lines)}")

    def _on_print(self, text: str) -> None:
        with suppress(OSError, ValueError):  # it is full, or closed
            self._file.write(text)
            lines = text.replace("\n", os.linesep)
            self._dispensable_size += len(lines.encode("utf-8", "backslashreplace"))

    def _copy_warnings(self) -> None:
        """Take records as they are made: a handler of ours would disable `logging.basicConfig`."""
        make_record, formatter = logging.getLogRecordFactory(), logging.Formatter()

        def make_and_copy(*arguments: Any, **options: Any) -> logging.LogRecord:
            record = make_record(*arguments, **options)
            if (record.levelno or 0) >= logging.WARNING:
                with suppress(Exception):  # a logging call never raises
                    print(formatter.format(copy.copy(record)), file=self._file)
            return record

        logging.setLogRecordFactory(make_and_copy)

    def _record(self, text: str) -> None:
        with suppress(OSError):  # the disk is full
            self._file.write(text)
        if self._has_console:
            sys.stderr.write(text)

    def _remove_if_quiet(self) -> None:
        with suppress(OSError):
            self._file.flush()
            if self.path.stat().st_size == self._dispensable_size:
                faulthandler.disable()
                self._file.close()
                self.path.unlink()


class _Printed(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, take: Callable[[str], None]) -> None:
        self._take = take

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        self._take(text)
        return len(text)


def show_dialog(title: str, text: str, icon: int = _ERROR_ICON) -> None:
    """Tell a player who has no console, which is how it is on Windows."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, text, title, icon)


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
