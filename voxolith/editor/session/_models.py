"""Commands on what an item's model holds: clips, morphs, meshes, parts and frames."""

from tecs.gfx import models

from ...scene.editing import play_everywhere
from ._history import History
from ._items import Items


class Models:
    def __init__(self, history: History, items: Items) -> None:
        self._history, self._items = history, items

    def clips(self, id: int) -> list[tuple[str, float]]:
        """Return the name and the seconds of each clip. Only a glTF model has any."""
        asset = self._history.scene.asset(id)
        clips = asset.animations if isinstance(asset, models.Model) else ()
        return [(clip.name, clip.duration) for clip in clips]

    def morph_names(self, id: int) -> list[str]:
        return self._history.scene.morph_names(id)

    def play_clip(self, clip: str | None, time: float = 0.0) -> None:
        """Play a clip on every model that has it. The scene does not keep this."""
        play_everywhere(self._history.app, clip, time)

    def preview_clip(
        self,
        id: int,
        clip: str | int | None,
        *,
        time: float = 0.0,
        playing: bool = True,
        speed: float | None = None,
        loop: bool | None = None,
    ) -> None:
        """Show a clip on one model, or with None its rest pose. The scene does not change.

        `speed` and `loop` are the item's own unless they are given.
        """
        self._history.refuse_in_play()
        entry = self._history.scene.entries[id]
        if not isinstance(self._history.scene.asset(id), models.Model):
            raise ValueError("Only a glTF model has clips")
        rates = {key: it for key, it in (("speed", speed), ("loop", loop)) if it is not None}
        self._history.scene.preview(
            id, entry.changed(clip=clip, time=time, playing=playing, **rates)
        )
        self._history.changed()

    def is_previewed(self, id: int) -> bool:
        return self._history.scene.previewed(id) is not None

    def end_preview(self, id: int) -> None:
        """Show a model as the scene has it again."""
        if self.is_previewed(id):
            self._history.scene.preview(id, None)
            self._history.changed()

    def keep_preview(self, id: int) -> None:
        """Make the clip that is previewed the item's own."""
        if (playback := self._history.scene.previewed(id)) is None:
            raise ValueError("No clip is previewed on this item")
        with self._history.step("Set the animation"):
            self._items.set(id, **playback)
        self.end_preview(id)

    def mesh_names(self, id: int) -> list[str]:
        """Return the names that `hidden_meshes` takes. Only a glTF model has any."""
        asset = self._history.scene.asset(id)
        return list(asset.mesh_names) if isinstance(asset, models.Model) else []

    def show_mesh(self, id: int, name: str, shown: bool) -> None:
        hidden = self._history.scene.entries[id].get("hidden_meshes") or ()
        if shown and name not in (*hidden, *self.mesh_names(id)):
            raise ValueError(f"The item has no mesh {name!r}")
        names = [other for other in hidden if other != name] if shown else [*hidden, name]
        with self._history.step(f"{'Show' if shown else 'Hide'} {name}"):
            self._items.set(id, hidden_meshes=names or None)

    def _is_read(self, id: int) -> bool:
        problems = self._history.scene.place(id).problems
        return self._history.scene.is_voxel(id) and all(it.key != "source" for it in problems)

    def frame_count(self, id: int) -> int:
        """Return how many frames an item's .vox file has, or 0 if it has no such file."""
        scene = self._history.scene
        return scene.library.frame_count(scene.entries[id]["source"]) if self._is_read(id) else 0

    def parts(self, id: int) -> list[str]:
        """Return the names that `part` takes: the objects in the item's frame of its .vox file."""
        scene = self._history.scene
        if not (count := self.frame_count(id)):
            return []
        source, frame = scene.entries[id]["source"], scene.entries[id]["frame"]
        return list(scene.library.parts(source, frame if frame < count else 0))
