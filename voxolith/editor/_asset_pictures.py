"""The thumbnails that the asset browser has on the graphics card."""

from pathlib import Path
from typing import NamedTuple

from imgui_bundle import imgui

from .gui import Gui
from .thumbnails import Thumbnails

_MOST_HELD = 512
_LOOKS_A_FRAME = 2  # at the disk
_LOOK_AGAIN, _WAIT = 2.0, 0.1  # seconds: for a change to a model; for a picture that is not done


class _Held(NamedTuple):
    name: Path | None
    shown: imgui.ImTextureRef | str | None
    due: float  # when to look at the disk again


class AssetPictures:
    def __init__(self, gui: Gui) -> None:
        self._gui = gui
        self.thumbnails = Thumbnails()
        self._held: dict[Path, _Held] = {}  # the one that was shown longest ago is first
        self._looks = 0

    def begin_frame(self) -> None:
        self.thumbnails.update()
        self._looks = 0
        while len(self._held) > _MOST_HELD:
            self._forget(self._held.pop(next(iter(self._held))))

    def get(self, source: Path) -> imgui.ImTextureRef | str | None:
        """Return a model's picture, or why it has none, or None until that is known."""
        held = self._held.pop(source, _Held(None, None, 0.0))
        if held.due <= imgui.get_time() and self._looks < _LOOKS_A_FRAME:
            self._looks += 1
            held = self._renewed(source, held)
        self._held[source] = held
        return held.shown

    def _renewed(self, source: Path, held: _Held) -> _Held:
        now = imgui.get_time()
        try:
            name = self.thumbnails.name(source)
        except OSError as error:
            self._forget(held)
            return _Held(None, str(error), now + _LOOK_AGAIN)
        if name == held.name:
            return held._replace(due=now + _LOOK_AGAIN)
        if (found := self.thumbnails.get(source, name)) is None:
            # Waiting for some frames too lets those further down have their turn in slow ones.
            return held._replace(due=now + max(_WAIT, imgui.get_io().delta_time * 8))
        self._forget(held)
        shown = found if isinstance(found, str) else self._gui.image(found)
        return _Held(name, shown, now + _LOOK_AGAIN)

    def _forget(self, held: _Held) -> None:
        if isinstance(held.shown, imgui.ImTextureRef):
            self._gui.forget_image(held.shown)
