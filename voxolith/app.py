"""`voxolith.App`: the tecs app with a voxel world."""

import tecs.app

from . import physics, saving, streaming
from .physics import Physics
from .world import BrickWorld

__all__ = ["App"]


class App(tecs.app.App):
    """A `tecs.App` that also draws `voxels` and every `VoxelInstance`."""

    stream = streaming.stream
    save = saving.save_game
    load = saving.load_game

    def _add_plugins(self) -> None:
        from . import render

        super()._add_plugins()
        self._voxels = BrickWorld()
        self._chunks = render.install(self, lambda: self._voxels)
        self.add_plugin(physics.plugin)

    @property
    def voxels(self) -> BrickWorld:
        """The brick world that is drawn. Assign another to replace it."""
        return self._voxels

    @voxels.setter
    def voxels(self, voxels: BrickWorld) -> None:
        if not isinstance(voxels, BrickWorld):
            raise TypeError(f"voxels takes a BrickWorld, not {voxels!r:.80}")
        if voxels is not self._voxels and self.streamer:
            self.streamer.close()
        self._voxels = voxels

    @property
    def voxels_entity(self) -> int:
        """The id that captures and picks report for `voxels`. `Disabled` on it hides them."""
        return self._chunks.entity

    @property
    def streamer(self) -> streaming.Streamer | None:
        """What `stream` last returned, until it is closed."""
        return self.world.resources.get(streaming.Streamer)

    @property
    def physics(self) -> Physics:
        """The settings of rigid bodies and blasts, and forces on bodies."""
        return self.world.resources[Physics]
