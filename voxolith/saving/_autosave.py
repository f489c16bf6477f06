"""Saves that the game does not wait for: at the end of a frame, and regularly on a thread."""

import math
import os
import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from numbers import Real
from pathlib import Path

from tecs import AssetError, Phase, World, world_of
from tecs.ecs import HasWorld
from tecs.support import QUICK_SWITCHING, interrupts_guarded, log, uninterrupted

from .. import components
from ..formats.world_file import OtherSave, WorldFile, set_aside
from ..world import BrickWorld
from ._games import GameLoaded, GameSave, GameSaving, PathLike, own_saves, save_game

_SYSTEM, _SHUTDOWN = "voxolith.autosave", "voxolith.autosave.close"


@dataclass(frozen=True)
class AutosaveFailed:
    """An autosave could not be written. The last save is whole, and the next one tries again."""

    path: Path
    error: Exception


class Requests(dict[Path, object]):
    """A resource: the files that wait for the end of the frame."""


def request_save(app: World | HasWorld, path: PathLike) -> None:
    """Save at the end of this frame, or else of the next, or as the app closes.

    An observer, a query loop or another thread may ask. Several requests for one file make one
    save. Its errors are those of `save`, and are raised by that `step` or `close`.
    """
    world, file = world_of(app), Path(path).absolute()
    if world.is_shut_down:
        raise RuntimeError("This world has shut down, so no frame will end: call save instead")
    waiting = world.resources.get(Requests)
    if waiting is None:
        waiting = world.resources.add(Requests())
    if waiting.setdefault(file, ticket := object()) is ticket:
        world.after_frame(partial(_save_requested, world, file, waiting))


def _save_requested(world: World, file: Path, waiting: Requests) -> None:
    del waiting[file]
    save_game(world, file)


def autosave(app: World | HasWorld, path: PathLike | None, seconds: float = 30) -> None:
    """Save every so many seconds of real time, on a thread, and once more as the app closes.

    Call it after `load`. Calling it again replaces it, and a `path` of None ends it. It never
    overwrites a save that this game did not load or make: it warns, and keeps both. A failed write
    is logged, and emitted as `AutosaveFailed`; on closing it is raised, unless the game can be
    saved under a spare name.
    """
    if isinstance(seconds, bool) or not isinstance(seconds, Real):
        raise TypeError(f"seconds is a number, not {seconds!r:.80}")
    if not 0 <= float(seconds) <= math.inf:
        raise ValueError(f"seconds must be zero or more, not {seconds}")
    world, file = world_of(app), None if path is None else Path(path).absolute()
    if file is not None and (file.is_dir() or not file.parent.is_dir()):
        raise AssetError(f"{path}: {'not a file' if file.is_dir() else 'no such folder'}")
    if file is not None and world.is_shut_down:
        raise RuntimeError("This world has shut down, so it would never be saved")
    components.plugin(app)
    if (earlier := world.resources.get(Autosave)) is not None:
        earlier.stop()
    if file is not None:
        world.resources.add(Autosave(world, file, float(seconds)))


class Autosave:
    """A resource. One write is under way at most, and only that touches `_path` and `_found`."""

    def __init__(self, world: World, path: Path, seconds: float) -> None:
        self._world, self._path, self._seconds = world, path, seconds
        self._asked_for = path
        self._found = _save_id(path)  # of what was there before this game
        self._waited = 0.0
        self._thread: threading.Thread | None = None
        self._failure: AutosaveFailed | None = None
        self._copies: set[str] = set()  # files that the present world came from or was saved to
        self._unobserve = [
            world.observe(GameSaving, lambda event: self._copies.add(os.path.realpath(event.path))),
            world.observe(GameLoaded, self._loaded),
        ]
        world.add_system(self._count, phase=Phase.LAST, name=_SYSTEM, late=True, real_time=True)
        world.add_system(self._close, phase=Phase.SHUTDOWN, name=_SHUTDOWN, late=True)

    def stop(self) -> None:
        if self._thread is not None:
            self._thread.join()
        self._world.remove_system(_SYSTEM)
        with suppress(ValueError):  # it has run
            self._world.remove_system(_SHUTDOWN)
        for stop in self._unobserve:
            stop()
        del self._world.resources[Autosave]

    def _loaded(self, event: GameLoaded) -> None:
        """Another world must not replace the one in the autosave's file, so give up that save."""
        if (name := os.path.realpath(event.path)) in self._copies:
            return
        self._copies = {name}
        if self._thread is not None:
            self._thread.join()
        if name != (ours := os.path.realpath(self._path)):
            self._found = own_saves(self._world).pop(ours, self._found)
            self._world.resources[BrickWorld].saves.pop(ours, None)

    def _is_displaced(self) -> bool:
        """A server's world must not replace the player's own in the file."""
        if displaced := components.Mirror in self._world.resources:
            log.warning(
                "This game has joined a server, so it no longer autosaves to %s", self._path
            )
        return displaced

    def _count(self, dt: float) -> None:
        self._waited += dt
        if self._thread is not None and not self._thread.is_alive():
            self._thread = None
        if self._thread is None and self._failure is not None:
            failure, self._failure = self._failure, None
            self._world.emit(failure)
        if self._waited >= self._seconds - 1e-9 and self._thread is None:
            self._world.after_frame(self._begin)

    @uninterrupted
    def _begin(self) -> None:
        world = self._world
        if self._thread is not None or world.resources.get(Autosave) is not self:
            return
        self._waited = 0.0
        if self._is_displaced():
            self.stop()
            return
        save = GameSave(world, self._path, background=True)
        thread = threading.Thread(target=self._work, args=[save], name="voxolith-autosave")
        try:
            thread.start()
        except RuntimeError:  # there are no more threads to be had, or Python is exiting
            self._work(save)
        else:
            self._thread = thread

    def _work(self, save: GameSave) -> None:
        QUICK_SWITCHING.acquire()
        try:
            with closing(save):
                self._write(save)
        except Exception as error:
            log.error("The autosave failed, and will be tried again: %s", error)
            self._failure = AutosaveFailed(self._path, error)
        finally:
            QUICK_SWITCHING.release()

    def _close(self, dt: float) -> None:
        self._world.after_frame(self._finish)  # once the last `SHUTDOWN` system has run

    def _finish(self) -> None:
        with interrupts_guarded():
            self._save_now()

    @uninterrupted
    def _save_now(self) -> None:
        self.stop()
        if self._is_displaced():
            return
        with closing(GameSave(self._world, self._path)) as save:
            try:
                self._write(save)
            except AssetError as error:  # there is no next time, and another name may still work
                try:
                    save.write(spare := _free_name(self._asked_for), only_over=())
                except (AssetError, OtherSave):
                    raise error from None
                log.warning("%s. The game has been saved as %s instead", error, spare)

    def _write(self, save: GameSave) -> None:
        while True:
            try:
                save.write(self._path, only_over=())
            except OtherSave as other:
                self._make_way(other.save_id)
            else:
                self._found = None
                return

    def _make_way(self, save_id: bytes) -> None:
        """A save that was there from the start moves aside. One made since keeps its place."""
        path, spare = self._path, _free_name(self._asked_for)
        if save_id == self._found:
            set_aside(path, spare)
            log.warning("%s held a save of another world, which is kept as %s", path, spare)
        else:
            self._path = spare
            log.warning(
                "Another game has saved to %s. To keep both, this one now autosaves to %s",
                path,
                spare,
            )


def _save_id(path: Path) -> bytes | None:
    try:
        with WorldFile(path, verify=False) as file:
            return file.save_id
    except AssetError:  # there is none, or the first write will say what is wrong
        return None


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in names if not os.path.lexists(name))
