"""The desktop's clipboard. Panda3D has no access to it, so the system's own commands are used."""

import shutil
import subprocess
import sys

_POWERSHELL = ("powershell", "-NoProfile", "-Command")
_UTF8 = "[Console]::InputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new(); "
# A command that copies its input, and one that prints what was copied.
_COMMANDS: dict[str, list[tuple[tuple[str, ...], tuple[str, ...]]]] = {
    "darwin": [(("pbcopy",), ("pbpaste",))],
    "win32": [
        ((*_POWERSHELL, _UTF8 + "$input | Set-Clipboard"), (*_POWERSHELL, _UTF8 + "Get-Clipboard"))
    ],
    "linux": [
        (("xclip", "-selection", "clipboard"), ("xclip", "-selection", "clipboard", "-o")),
        (("xsel", "-bi"), ("xsel", "-bo")),
        (("wl-copy",), ("wl-paste",)),
    ],
}
_PATIENCE = 2.0  # seconds


class Clipboard:
    """Without `shared`, or without such a command, text is copied within this program only."""

    def __init__(self, *, shared: bool) -> None:
        known = _COMMANDS.get(sys.platform, []) if shared else []
        self._commands = next((pair for pair in known if shutil.which(pair[0][0])), None)
        self._text = ""

    def copy(self, text: str) -> None:
        self._text = text
        self._run(0, input=text.encode(), stdout=subprocess.DEVNULL)

    def paste(self) -> str:
        if (found := self._run(1, input=b"", stdout=subprocess.PIPE)) is not None:
            self._text = found.decode(errors="replace").rstrip("\r\n")
        return self._text

    def _run(self, which: int, *, input: bytes, stdout: int) -> bytes | None:
        if self._commands is None:
            return None
        try:
            return subprocess.run(
                self._commands[which],
                input=input,
                stdout=stdout,
                stderr=subprocess.DEVNULL,
                timeout=_PATIENCE,
                check=True,
            ).stdout
        except (OSError, subprocess.SubprocessError):
            return None
