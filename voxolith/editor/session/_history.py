"""Undo and redo. Every change passes through `change`, which notes each part before and after."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ...app import App
from ...scene.editing import LiveScene
from ...world import Box

# ("item", id), ("chunk", key), ("table", name) or ("quality", None)
Part = tuple[str, Any]

_MOST_MESSAGES = 200
_LISTED = ("name", "source", "hidden", "type", "parent", "tag", "shape")


class Region(NamedTuple):
    box: Box | None = None  # the selected cells
    lifted: object = None  # what their last move or paste left for the next move


class Message(NamedTuple):
    text: str
    error: bool = False


@dataclass
class _Step:
    label: str
    palette_size: int
    state: object  # stands for the saveable content before the step
    selection: tuple[int, ...]
    region: Region
    before: dict[Part, Any] = field(default_factory=dict)
    allocations: list[Any] = field(default_factory=list)


class History:
    """The scene as the session's other parts share it, with its selection and its steps."""

    scene: LiveScene
    selection: tuple[int, ...]
    region: Region

    def __init__(self, app: App) -> None:
        self.app = app
        self.messages: list[Message] = []
        self.revision = self.list_revision = 0
        self.playing = False
        self.path: Path | None = None  # the scene's file
        self.over_a_game = False  # whether the ground is a game's own, which no file holds

    def restart(self, scene: LiveScene) -> None:
        """Begin on another scene, with nothing to undo."""
        self.scene = scene
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._open: _Step | None = None
        self._nesting = 0
        self.state = self.saved = object()
        self.selection = ()
        self.region = Region()
        self.changed(listed=True)

    def report(self, text: str, error: bool = False) -> None:
        """Add a line to `messages`."""
        self.messages.append(Message(text, error))
        del self.messages[:-_MOST_MESSAGES]

    @property
    def dirty(self) -> bool:
        """Whether there is anything to save."""
        return self.state is not self.saved

    @property
    def is_in_step(self) -> bool:
        return self._open is not None

    @property
    def undo_label(self) -> str | None:
        return self._done[-1].label if self._done else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1].label if self._undone else None

    def begin(self, label: str) -> None:
        """Make all commands until `end` one step, as for a drag or a stroke."""
        self.refuse_in_play()
        if not self._nesting:
            self.end()
            size = len(self.scene.layers.voxels.palette)
            self._open = _Step(label, size, self.state, self.selection, self.region)

    def end(self) -> None:
        if self._nesting or (step := self._open) is None:
            return
        self._open = None
        step.before = {part: was for part, was in step.before.items() if was != self.now(part)}
        if not any(kind != "quality" for kind, _ in step.before):
            self.state = step.state
        if step.before or len(self.scene.layers.voxels.palette) > step.palette_size:
            self._done.append(step)
            self._undone.clear()

    def cancel(self) -> None:
        """Take back all since `begin`."""
        if (step := self._open) is not None:
            self._open = None
            self._restore(step)

    @contextmanager
    def step(self, label: str) -> Iterator[None]:
        """Make a block one step, which is taken back if it raises. It joins a step that is open."""
        self.refuse_in_play()
        if outermost := self._open is None:
            self.begin(label)
        self._nesting += 1
        try:
            yield
        except BaseException:
            if outermost:
                self.cancel()
            raise
        finally:
            self._nesting -= 1
        if outermost:
            self.end()

    def undo(self) -> bool:
        """Take back the last step. Return whether there was one."""
        return self._move_step(self._done, self._undone)

    def redo(self) -> bool:
        return self._move_step(self._undone, self._done)

    def _move_step(self, source: list[_Step], target: list[_Step]) -> bool:
        self.refuse_in_play()
        self.end()
        if moved := bool(source):
            target.append(self._restore(source[-1]))
            source.pop()
        return moved

    def _restore(self, step: _Step) -> _Step:
        """Go to the state that a step holds, and return the step that leads back."""
        colors = self.scene.layers.colors
        back = _Step(step.label, len(colors.palette), self.state, self.selection, self.region)
        back.before = {part: self.now(part) for part in step.before}
        for source in step.allocations:
            colors.value_of(source)
        colors.catch_up()
        size = len(colors.palette)
        self._apply(step.before)
        if len(colors.palette) > size:  # an asset has been reloaded with other colours
            colors.keep()
        if not step.allocations:
            back.allocations = colors.shrink(max(step.palette_size, colors.kept))
        self.state, self.region = step.state, step.region
        self.selection = tuple(id for id in step.selection if id in self.scene.entries)
        return back

    def refuse_in_play(self) -> None:
        if self.playing:
            raise ValueError("Leave play mode to change the scene")

    def now(self, part: Part) -> Any:
        kind, key = part
        if kind == "quality":
            return self.app.quality
        scene = self.scene
        tables: dict[str, Mapping[Any, Any]]
        tables = {"item": scene.entries, "chunk": scene.layers.edits, "table": scene.settings}
        return tables[kind].get(key)

    def change(self, label: str, changes: Mapping[Part, Any], *, check: bool = True) -> None:
        with self.step(label):
            assert self._open is not None
            before = {part: self.now(part) for part in changes}
            if changes := {part: new for part, new in changes.items() if new != before[part]}:
                self._apply(changes, check=check)
                for part in changes:
                    self._open.before.setdefault(part, before[part])
                self.state = object()

    def _apply(self, changes: Mapping[Part, Any], *, check: bool = False) -> None:
        scene = self.scene
        items = {key: new for (kind, key), new in changes.items() if kind == "item"}
        rows = [self._row(id) for id in items]
        scene.put(items, check=check)
        scene.layers.put_edits({k: new for (kind, k), new in changes.items() if kind == "chunk"})
        for (kind, key), new in changes.items():
            if kind == "table":
                scene.set_table(key, new)
            elif kind == "quality":
                self.app.quality = new
        if None in items.values():
            self.selection = tuple(id for id in self.selection if id in scene.entries)
        self.changed(listed=rows != [self._row(id) for id in items])

    def _row(self, id: int) -> object:
        """Return what a list of the items shows of one."""
        if (entry := self.scene.entries.get(id)) is None:
            return None
        return entry.kind, self.scene.problem(id), *map(entry.values.get, _LISTED)

    def changed(self, *, listed: bool = False) -> None:
        self.revision += 1
        if listed:
            self.list_revision += 1
