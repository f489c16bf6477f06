"""`load_scene`: a scene file in a game."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tecs import Transform3D

from ..app import App
from ._live_scene import LiveScene
from ._opening import check, open_scene
from ._problems import suggestion


class Scene(Mapping[str, int]):
    """The entity ids of a loaded scene's named items, but for its stamps: `scene["hero"]`."""

    def __init__(self, live: LiveScene) -> None:
        self._places = {name: live.place(id) for name, id in live.names.items()}
        self._named = {name: e for name, id in live.names.items() if (e := live.entity(id))}
        self._entities = tuple(live.by_entity)
        start = live.player_start()
        self._start = None if start is None else live.place(start)
        self._tagged: dict[str, list[int]] = {}
        for entity, id in sorted(live.by_entity.items(), key=lambda pair: pair[1]):
            if (tag := live.entries[id].get("tag")) and not live.is_hidden(id):
                self._tagged.setdefault(tag, []).append(entity)

    @property
    def entities(self) -> tuple[int, ...]:
        """Every entity that the scene spawned, named or not."""
        return self._entities

    @property
    def player_start(self) -> Transform3D | None:
        """Where the first player start that is not hidden puts the feet. It looks along -Z."""
        return None if self._start is None else self._start.transform()

    def tagged(self, tag: str) -> tuple[int, ...]:
        """Return the markers, sensors and player starts with a tag, but for hidden ones."""
        return tuple(self._tagged.get(tag, ()))

    def transform(self, name: str) -> Transform3D:
        """Return where in the world the file put an item, which may be a stamp. Raises KeyError."""
        if name not in self._places:
            raise KeyError(f"No item is called {name!r}; {suggestion(str(name), self._places)}")
        return self._places[name].transform()

    def __getitem__(self, name: str) -> int:
        if name not in self._named:
            self.transform(name)
            raise KeyError(f"{name!r} is a stamp, which has no entity: see Scene.transform")
        return self._named[name]

    def __contains__(self, name: object) -> bool:
        return name in self._named

    def __iter__(self) -> Iterator[str]:
        return iter(self._named)

    def __len__(self) -> int:
        return len(self._named)

    def __repr__(self) -> str:
        return f"<Scene of {len(self._entities)} entities>"


class SceneSource(NamedTuple):
    """A resource by which a tool loads a scene in place of a game's file, or gives None."""

    load: Callable[[Path], Scene | None]


def load_scene(app: App, path: str | os.PathLike[str]) -> Scene:
    """Add a TOML scene to an app. See docs/scene-files.md.

    A scene with terrain or a world file replaces `app.voxels`; any other stamps into it. Raises
    AssetError, and changes nothing, for a file that cannot be read. If it has mistakes, or assets
    that cannot be read, that is a `SceneError` with all of them.
    """
    if not isinstance(app, App):
        raise TypeError(f"load_scene takes a voxolith.App and then a path, not {app!r:.80}")
    source = app.world.resources.get(SceneSource)
    if source is not None and (scene := source.load(Path(os.path.realpath(path)))) is not None:
        return scene
    live = check(open_scene(path, lenient=False), lenient=False)
    live.build_voxels(app.voxels)
    live.install(app, app.lighting)
    return Scene(live)
