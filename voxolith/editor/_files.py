"""Opening, saving, exporting and quitting, and the questions that keep work from being lost."""

import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from direct.showbase.DirectObject import DirectObject
from imgui_bundle import imgui
from panda3d import core as p3d

from ..world import Box
from ._asset_browser import MODELS, Assets
from ._context import Context
from ._dialogs import Dialog, FileChooser, Help, Question, nothing
from ._overlays import Overlays
from ._viewport import Viewport
from ._widgets import Widgets, printable

_CLOSE_REQUEST = "editor-close-request"
_WORLD, _REGION, _ITEM = "The voxel world", "A region of it", "The selected item"  # to export
_W = imgui.WindowFlags_


class Files:
    """`dialog` is the one that is open, and `folder` where the next file chooser starts."""

    def __init__(
        self, editor: Context, viewport: Viewport, overlays: Overlays, assets: Assets
    ) -> None:
        self._editor, self._session = editor, editor.session
        self._viewport, self._overlays, self._assets = viewport, overlays, assets
        self.dialog: Dialog | None = None
        self._showing: Dialog | None = None
        self.folder = Path.cwd()
        self._title = ""
        self._listener = DirectObject()
        self._listener.accept(_CLOSE_REQUEST, editor.later, [self.quit])
        if not editor.app.offscreen:
            editor.app.base.win.set_close_request_event(_CLOSE_REQUEST)

    def close(self) -> None:
        self._listener.ignore_all()
        if not self._editor.app.offscreen and (window := self._editor.app.base.win) is not None:
            window.set_close_request_event("")

    def draw(self) -> None:
        editor, dialog = self._editor, self.dialog
        title = f"{self._session.title}{' *' if self._session.dirty else ''} - Voxolith"
        if title != self._title and not editor.app.offscreen:
            self._title = title
            editor.app.base.win.request_properties(p3d.WindowProperties(title=printable(title)))
        if dialog is None:
            return
        name, (width, height) = f"{dialog.title}###dialog", editor.gui.size
        fresh, self._showing = dialog is not self._showing, dialog
        if fresh:
            imgui.open_popup(name)
        imgui.set_next_window_pos((width / 2, height / 2), imgui.Cond_.always, (0.5, 0.5))
        imgui.set_next_window_size((min(dialog.width, width - 16), 0))
        if imgui.begin_popup_modal(name, None, _W.no_resize | _W.no_move)[0]:
            outcome = dialog.draw(editor.ui)
            if outcome is not None:
                self.dialog = None
                imgui.close_current_popup()
                editor.later(outcome)
            imgui.end_popup()

    def help(self, groups: dict[str, dict[str, str]]) -> None:
        self.dialog = Help(groups)

    def _unless_unsaved(self, proceed: Callable[[], object]) -> None:
        if not self._session.dirty:
            proceed()
            return
        answers = {"Save": lambda: self.save(proceed), "Don't save": proceed, "Cancel": nothing}
        text = f"{self._session.title} has changes that are not saved."
        self.dialog = Question("Unsaved changes", text, answers)

    def quit(self) -> None:
        def leave() -> None:
            self._session.stop()
            self._session.close()
            self._editor.app.quit()

        if self._session.playing:
            self._viewport.toggle_play()
        self._unless_unsaved(leave)

    def new(self) -> None:
        self._unless_unsaved(lambda: self._replace(self._session.new))

    def open(self) -> None:
        def accept(path: Path) -> None:
            self._unless_unsaved(lambda: self._replace(lambda: self._session.open(path)))

        self.dialog = FileChooser("Open", self.folder, (".toml", ".vxw", *MODELS), accept)

    def _replace(self, load: Callable[[], object]) -> None:
        self._viewport.use("Move")
        load()
        self.opened()

    def opened(self) -> None:
        """Turn the view and the panels to a newly loaded scene, and offer its autosave."""
        editor, session = self._editor, self._session
        editor.entity, self._viewport.brushes.value = None, 0
        editor.cell = None
        if session.path is not None:
            self.folder = session.path.absolute().parent
        self._overlays.shown -= {"Grid", "Axes"}
        if not session.has_ground:  # they would cut through it
            self._overlays.shown |= {"Grid", "Axes"}
        self._assets.find_folder()
        editor.navigator.find_pivot()
        if not session.has_camera:
            self._viewport.frame_all()
        elif session.path is None:  # the showcase, which was composed for the whole picture
            editor.navigator.step_back(editor.area)
        if session.recovery is not None:
            self.dialog = Question(
                "Recover unsaved work",
                f"The editor was not closed properly. It kept unsaved changes to {session.title}.",
                {"Recover": session.recover, "Discard": session.discard_recovery},
            )

    def save(self, then: Callable[[], object] = nothing) -> None:
        if self._session.path is None:
            self.save_as(then)
        elif changed := self._session.changed_on_disk:
            answers = {
                "Save as...": lambda: self.save_as(then),
                "Overwrite": lambda: self._save(self._session.path, then),
                "Reload": lambda: self._replace(self._session.revert),
                "Cancel": nothing,
            }
            text = (
                f"Another program has changed {' and '.join(changed)}. "
                "Overwriting loses its changes, and reloading loses yours."
            )
            self.dialog = Question("Changed on disk", text, answers)
        else:
            self._save(None, then)

    def save_as(self, then: Callable[[], object] = nothing) -> None:
        session, folder = self._session, self.folder
        name = session.path.name if session.path else "level.toml"
        if session.path is None and (wanted := session.game_scene) and not wanted.exists():
            folder, name = wanted.parent, wanted.name
        self.dialog = FileChooser(
            "Save as", folder, (".toml",), lambda path: self._save(path, then), name=name
        )

    def _save(self, path: Path | None, then: Callable[[], object]) -> None:
        """A path is one that the user has agreed to replace."""
        saved = self._session.save(path, overwrite=path is not None)
        self.folder = saved.absolute().parent
        self._session.report(f"Saved {saved}")
        then()

    def choose_asset(self) -> None:
        def accept(path: Path) -> None:
            self._viewport.placer.choose(path)
            self._assets.enter(path.parent)

        self.dialog = FileChooser("Add a model", self._assets.folder, MODELS, accept)

    def choose_source(self, id: int) -> None:
        """Give an item another model. All that share a broken one are mended together."""
        session, item = self._session, self._session.item(id)
        assert item.source is not None

        def accept(path: Path) -> None:
            broken = (item.problem or "").startswith("source")
            with session.step("Set source"):
                for other in map(session.item, session.ids if broken else [id]):
                    if other.source == item.source:
                        session.set(other.id, source=path)

        folder = item.source.parent if item.source.parent.is_dir() else self.folder
        kinds = (".vox",) if item.kind == "stamp" else MODELS
        self.dialog = FileChooser("Choose a model", folder, kinds, accept)

    def export(self) -> None:
        options = _Export(self._editor)
        self.dialog = FileChooser(
            "Export",
            self.folder,
            (".glb", ".vox"),
            options.write,
            name=options.name,
            options=options.draw,
        )

    def screenshot(self) -> None:
        """Save the scene without panels or overlays, under a name that is still free."""
        editor, stem = self._editor, self._session.path.stem if self._session.path else "screenshot"
        paths = (self.folder / f"{stem}-{number:03}.png" for number in itertools.count(1))
        path = next(path for path in paths if not path.exists())
        self._viewport.rest()
        self._overlays.sketch.root.stash()  # until the overlays are next updated
        with editor.gui.hidden():
            editor.app.capture().save(path)
        self._session.report(f"Saved {path}")


class _Export:
    """What to export: the voxel world, a region of it, or the selected item."""

    def __init__(self, editor: Context) -> None:
        self._session = session = editor.session
        items = map(session.item, session.selection)
        chosen = [item.id for item in items if item.source is not None or item.kind == "group"]
        last = session.item(chosen[-1]) if chosen else None
        self._item = last.id if last else None
        self._choices = [_WORLD, _REGION, _ITEM] if chosen else [_WORLD, _REGION]
        self._choice = _ITEM if chosen else _WORLD
        self._is_mesh = last is not None and last.source is not None and not last.voxel
        source = last.source if last else session.path
        stem = source.stem if source else last.label if last else "world"
        self.name = f"{stem}{'.vox' if self._is_mesh else '.glb'}"
        self._note = (
            f"That is {last.label}. To export several, group them." if last and chosen[1:] else ""
        )
        whole = editor.app.voxels.bounds() or Box((0, 0, 0), (16, 16, 16))
        lo, hi = (chosen and session.bounds(*chosen)) or (whole.lo, whole.hi)
        self._lo, self._hi = np.floor(lo).astype(int).tolist(), np.ceil(hi).astype(int).tolist()
        self._resolution, self._filled = 64, False

    def draw(self, ui: Widgets) -> None:
        picked = ui.choice("Dialog/What", self._choice, self._choices)
        if picked is not None:
            self._choice = self._choices[picked]
        if self._choice == _ITEM and self._note:
            ui.text(self._note)
        if self._choice == _REGION:
            self._lo = ui.numbers("Dialog/From", self._lo) or self._lo
            self._hi = ui.numbers("Dialog/Up to", self._hi) or self._hi
        elif self._choice == _ITEM and self._is_mesh:
            self._resolution = (
                ui.number("Dialog/Voxels across", self._resolution) or self._resolution
            )
            self._filled ^= ui.check("Dialog/Filled", self._filled) is not None

    def write(self, path: Path) -> None:
        self._session.export(
            path,
            box=Box(self._lo, self._hi) if self._choice == _REGION else None,
            item=self._item if self._choice == _ITEM else None,
            resolution=self._resolution,
            filled=self._filled,
        )
        self._session.report(f"Exported {path}")
