"""Play mode: a character or a whole game in the scene, and everything put back afterwards."""

import copy
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tecs import AssetError, Phase, Transform3D
from tecs.cameras import FirstPersonController, FlyController, ThirdPersonController
from tecs.gfx import Camera3D, particles_of

from ...physics.characters import Player
from ...rules import BlockRules, rewind
from ...scene.editing import component_type, components_on
from ...scene.games import Game, apart_from_saves
from ._avatar import Avatar
from ._game_start import start_game
from ._games import Games
from ._history import History


class PlayMode:
    def __init__(self, history: History, avatar: Avatar, games: Games) -> None:
        self._history, self.avatar, self._games = history, avatar, games
        self.before_a_game: Callable[[], None] = lambda: None
        self._ending = ExitStack()  # what `stop` does, last first
        self._running: Game | None = None
        self._players = history.app.world.new_query(Player)
        self._rules = history.app.world.resources[BlockRules]
        self._rules_were_enabled = self._rules.enabled
        self._rules.enabled = False  # they rest while the scene is edited

    def close(self) -> None:
        """Hand the block rules back to the game."""
        if self._running is not None:
            self.stop()
        self._rules.enabled = self._rules_were_enabled

    def play(self, position: ArrayLike | None = None) -> None:
        """Drop a character at a point, at the player start, or on open ground in view.

        With a game loaded, its `build` runs on the scene as it is now. If that fails, it raises
        AssetError with the line at fault, and the scene is as it was.
        """
        if self._history.playing:
            return
        game, start = self._games.current(), None
        try:
            start = self.avatar.starting_place(position)
        except ValueError:
            if game is None or position is not None:  # a game may bring its own ground
                raise
        self._history.end()
        with ExitStack() as ending:
            if game is None:
                assert start is not None
                self._walk(start, ending)
            else:
                self._run(game, start, position is not None, ending)
            self._ending = ending.pop_all()
        self._history.playing, self._running = True, game
        self._history.changed()

    def _walk(self, start: Transform3D, ending: ExitStack) -> None:
        scene = self._history.scene
        layers = scene.layers
        edits, palette_size = layers.voxels.watch(edits_only=True), len(layers.voxels.palette)

        def restore_voxels() -> None:
            layers.remake(edits.take())
            layers.colors.shrink(palette_size)
            layers.colors.recolor(scene.looks)

        ending.callback(self._restorer(restore_voxels, Transform3D))
        scene.release()
        self._rules.enabled = self._rules_were_enabled
        ending.callback(self.avatar.leave)
        self.avatar.spawn(start)

    def _run(self, game: Game, start: Transform3D | None, chosen: bool, ending: ExitStack) -> None:
        app, scene, world = self._history.app, self._history.scene, self._history.app.world
        with suppress(OSError, AssetError):  # the editor's own autosave reports those
            self.before_a_game()
        ending.enter_context(apart_from_saves())
        game.import_anew()  # so that its globals start afresh too
        ending.callback(self._restorer(lambda: None))
        ending.callback(self.avatar.leave)
        try:
            loads_it = start_game(app, game, scene, self._history.path, ending)
        except (Exception, SystemExit) as error:
            raise AssetError(game.describe(error)) from error
        starts = [scene.transform(id).position for id in scene.in_view("player_start")]
        places_it = not starts and (loads_it or not scene.has_ground)
        stand_in: int | None = None

        def find_player(dt: float) -> None:
            """A game may spawn its player later, as after a menu."""
            nonlocal stand_in
            if self.avatar.player != stand_in or (player := self._games_player()) is None:
                return
            self.avatar.leave()
            world.batch_despawn([] if stand_in is None else [stand_in])
            feet, stand_in = world.get(player, Transform3D) or Transform3D(), None
            is_at_one = any(np.linalg.norm(feet.position - each) < 2 for each in starts)
            self.avatar.adopt(player, start if chosen or not (is_at_one or places_it) else None)

        find_player(0.0)
        if start and self.avatar.player is None and not world.has(app.camera, FlyController):
            self.avatar.spawn(start)
            stand_in = self.avatar.player
        world.add_system(find_player, phase=Phase.UPDATE, late=True)
        ending.callback(world.remove_system, find_player)

    def _games_player(self) -> int | None:
        """Return what the camera follows, or else the first `Player`, but never the editor's."""
        world, camera = self._history.app.world, self._history.app.camera
        followers = (
            world.get(camera, FirstPersonController),
            world.get(camera, ThirdPersonController),
        )
        targets = [int(each.target) for each in followers if each is not None]
        found = (*targets, *self._players.entities().tolist())
        others = (entity for entity in found if entity != self.avatar.player)
        return next((entity for entity in others if world.has(entity, Transform3D)), None)

    def _restorer(self, restore_voxels: Callable[[], None], *kinds: type) -> Callable[[], None]:
        """Note how things are, and return what puts them back. New entities of `kinds` go."""
        app, world, scene = self._history.app, self._history.app.world, self._history.scene
        everything = world.new_query(*kinds, include_disabled=True)
        before, (camera, parts) = everything.entities().copy(), self.camera_state()
        lighting, quality = copy.copy(app.lighting), app.quality

        def restore() -> None:
            rewind(world)
            spawned = np.setdiff1d(everything.entities(), before)
            app.camera = camera if world.is_alive(camera) else world.spawn(Camera3D)
            world.set(app.camera, *parts)
            world.batch_despawn(spawned)
            particles_of(world).clear()
            if app.voxels is not scene.layers.voxels:
                app.voxels = scene.layers.voxels
                scene.stream()
            restore_voxels()
            scene.respawn()
            app.lighting, app.quality = lighting, quality
            scene.switch_voxel_light()
            self._history.changed(listed=True)

        return restore

    def camera_state(self) -> tuple[int, list[Any]]:
        world, camera = self._history.app.world, self._history.app.camera
        kinds = filter(None, map(component_type, components_on(world, camera)))
        values = [world.get(camera, kind) for kind in kinds]
        return camera, [copy.copy(v) for v in values if component_type(type(v).__name__)]

    def stop(self) -> None:
        """Leave play mode, with the voxels, palette, items, light and view as they were."""
        if self._history.playing:
            self._history.playing, self._running = False, None
            self._ending.close()

    def run(self) -> None:
        """Like `app.run`. If a game that is being played raises or quits, only play mode ends."""
        while True:
            try:
                self._history.app.run()
            except (Exception, SystemExit) as error:
                if (game := self._running) is None:
                    raise
                self.stop()
                if not isinstance(error, SystemExit):
                    self._history.report(game.describe(error), error=True)
            else:
                if self._running is None:
                    return
                self.stop()
