"""`voxolith.App`: the tecs app with voxels, and the order of their plugins."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import tecs.app
from tecs.support import Assignable, compile_in_background

from . import (
    animation,
    components,
    formats,
    generators,
    horizon,
    meshing,
    navigation,
    particles,
    physics,
    rules,
    saving,
    streaming,
)
from .horizon import Horizon
from .navigation import Navigation, agents
from .physics import Physics
from .world import BrickWorld

if TYPE_CHECKING:
    from .blocks import Blocks

__all__ = ["App"]


class App(tecs.app.App):
    """A `tecs.App` with `voxels`, blocks, voxel instances, streaming, physics and saved games."""

    stream = streaming.stream
    save = saving.save_game
    load = saving.load_game
    request_save = saving.request_save
    autosave = saving.autosave

    def __init__(
        self,
        size: tuple[int, int] = (1280, 720),
        *,
        offscreen: bool = False,
        quality: str = "medium",
        title: str = "Voxolith",
        headless: bool = False,
        assets: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__(
            size,
            offscreen=offscreen,
            quality=quality,
            title=title,
            headless=headless,
            assets=assets,
        )
        world = self.world
        try:
            for plugin in (components.plugin, animation.plugin, streaming.plugin, physics.plugin):
                plugin(world)
            particles.plugin(world)
            rules.plugin(world)
            navigation.plugin(world)
            agents.plugin(world)
            horizon.plugin(world)
            for job in (generators.warm_up, formats.warm_up, meshing.warm_up):
                world.add_warm_up(job)
            world.add_warm_up(self._warm_up_blocks)
            if not headless:
                from . import render

                render.plugin(world)
        except BaseException:
            self.close()
            raise

    @property
    def voxels(self) -> BrickWorld:
        """The brick world, which is also a resource. Assign another to replace it."""
        return self.world.resources[BrickWorld]

    @voxels.setter
    def voxels(self, voxels: BrickWorld) -> None:
        if not isinstance(voxels, BrickWorld):
            raise TypeError(f"voxels takes a BrickWorld, not {voxels!r:.80}")
        if voxels is not self.voxels and self.streamer:
            self.streamer.close()
        self.world.resources.add(voxels, BrickWorld)
        rules.plugin(self.world)

    @Assignable
    def blocks(self) -> "Blocks":
        """The blocks of `voxels`. It reads textures with relative paths from `assets`."""
        return self.voxels.blocks

    @Assignable
    def block_rules(self) -> rules.BlockRules:
        """The settings of the blocks' rules, liquids and falling."""
        return self.world.resources[rules.BlockRules]

    @property
    def voxels_entity(self) -> int:
        """The id that captures and picks report for `voxels`. `Disabled` on it hides them."""
        return self.world.resources[components.VoxelsEntity].find()

    @property
    def streamer(self) -> streaming.Streamer | None:
        """What `stream` last returned, until it is closed."""
        return self.world.resources.get(streaming.Streamer)

    @Assignable
    def horizon(self) -> Horizon:
        """The settings of far terrain, and the way to give it to a world that is not streamed."""
        return self.world.resources[Horizon]

    @property
    def physics(self) -> Physics:
        """The settings of rigid bodies and blasts, and forces on bodies."""
        return self.world.resources[Physics]

    @Assignable
    def navigation(self) -> Navigation:
        """Finds paths over `voxels`."""
        return self.world.resources[Navigation]

    def warm_up(self, progress: Callable[[float], object] | None = None) -> None:
        """As `tecs.App.warm_up`. If kernels must be compiled, a second process takes half."""
        compile_in_background(_warm_up_backwards)
        super().warm_up(progress)

    def _warm_up_blocks(self) -> None:
        """Features compile for blocks only in a world with some, and this may get them later."""
        if self.voxels.palette.has_blocks:
            meshing.warm_up_blocks(self.voxels.palette)
            return
        with App(headless=True) as other:
            other.blocks.add("slab", shape="slab")
            other.world.warm_up()


def _warm_up_backwards() -> None:
    """For a second process, which meets the game's own warm-up half way."""
    with App(headless=True) as app:
        app.blocks.add("slab", shape="slab")
        for job in reversed(app.world.warm_up_jobs):
            job()
