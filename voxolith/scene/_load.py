"""`load_scene`: a scene file in a game."""

import os
from collections.abc import Iterator, Mapping

from tecs import AssetError, Transform3D
from tecs.support import log

from ..app import App
from ._file import SceneFile
from ._live_scene import LiveScene
from ._placing import transform_of
from ._schema import suggestion


class Scene(Mapping[str, int]):
    """The entity ids of a loaded scene's named instances and lights: `scene["hero"]`."""

    def __init__(self, stage: LiveScene) -> None:
        self._items = {
            name: (stage.entries[id], stage.asset(id)) for name, id in stage.names.items()
        }
        self._named = {name: e for name, id in stage.names.items() if (e := stage.entity(id))}
        self._entities = tuple(stage.by_entity)

    @property
    def entities(self) -> tuple[int, ...]:
        """Every entity that the scene spawned, named or not."""
        return self._entities

    def transform(self, name: str) -> Transform3D:
        """Return where the file put an item, which may be a stamp. Raises KeyError."""
        if name not in self._items:
            raise KeyError(f"No item is called {name!r}; {suggestion(str(name), self._items)}")
        return transform_of(*self._items[name])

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


def load_scene(app: App, path: str | os.PathLike[str]) -> Scene:
    """Add a TOML scene to an app. See docs/scene-files.md.

    A scene with terrain or a world file replaces `app.voxels`; any other stamps into it. Raises
    AssetError, and changes nothing, for a mistake in the file or an asset that cannot be read.
    """
    if not isinstance(app, App):
        raise TypeError(f"load_scene takes a voxolith.App and then a path, not {app!r:.80}")
    stage = LiveScene(SceneFile.read(path))
    for message, _ in stage.problems():
        raise AssetError(message)
    if warning := stage.mismatch():
        log.warning("%s", warning)
    stage.build_voxels(app.voxels)
    stage.install(app, app.lighting)
    return Scene(stage)
