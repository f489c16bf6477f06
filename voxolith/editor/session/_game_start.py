"""Starts a game in the editor's app as it would start in its own, and notes how to take it out."""

import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from tecs import Phase, Time, Transform3D
from tecs.cameras import OrbitController
from tecs.ecs import Additions
from tecs.gfx import Camera3D, Lighting
from tecs.support import AssetFolder
from tecs.ui import Ui

from ...app import App
from ...scene import Scene
from ...scene.editing import LiveScene
from ...scene.games import Game, SceneSource
from ...world import BrickWorld

_NO_AUTOSAVE = "voxolith.editor.no_autosave"  # a game may start one at any time


def start_game(
    app: App, game: Game, edited: LiveScene, path: Path | None, ending: ExitStack
) -> bool:
    """Run a game's `build` in new voxels, and return whether it loaded the scene by itself.

    The scene that is being edited stands in for its own file, or else for the game's first.
    """
    world, level = app.world, _Level(app, game, edited, path)
    view = world.get(app.camera, Transform3D) or Transform3D()
    edited.clear_entities()
    ending.callback(lambda: level.live.stop_waiting())
    ending.callback(world.resources.add, world.resources[AssetFolder])
    ending.callback(world.resources.__delitem__, SceneSource)
    world.resources.add(AssetFolder(game.path.parent))
    world.resources.add(SceneSource(level.load))
    ending.callback(_shut_down_game, app)
    ending.callback(Additions(world).remove)
    _restore_interface_later(app, ending)
    world.add_system(lambda dt: app.autosave(None), phase=Phase.LAST, name=_NO_AUTOSAVE)
    ending.callback(world.remove_system, _NO_AUTOSAVE)
    app.voxels, app.lighting = BrickWorld(), Lighting()
    app.camera = world.spawn(Camera3D(), view, *([] if app.offscreen else [OrbitController()]))
    app.block_rules.enabled = True
    game.build(app)
    if level.scene is not None:
        return True
    level.live.settings.pop("camera", None)  # the game has aimed its own
    level.install(keep_blocks=True)
    return False


class _Level:
    def __init__(self, app: App, game: Game, edited: LiveScene, path: Path | None) -> None:
        self.live = edited.for_a_game()
        self.scene: Scene | None = None
        self._app, self._edited, self._is_handed_over = app, edited, False
        self._path = path if path in game.scenes or not game.scenes else game.scenes[0]

    def install(self, *, keep_blocks: bool) -> Scene:
        app = self._app
        self.live.build_voxels(app.voxels, app.voxels.palette if keep_blocks else None)
        self.live.install(app, app.lighting)
        self.scene = Scene(self.live)
        return self.scene

    def load(self, path: Path) -> Scene | None:
        if path != self._path:
            return None
        if self._is_handed_over:  # the game starts its level again
            self.live.stop_waiting()
            self.live, self.scene = self._edited.for_a_game(), None
        self._is_handed_over = True
        return self.install(keep_blocks=False) if self.scene is None else self.scene


def _restore_interface_later(app: App, ending: ExitStack) -> None:
    """Arrange to take away a game's text, menus, sounds and keys."""
    hud, time, ui = app.hud, app.world.resources[Time], app.world.resources.get(Ui)
    names, screens = set(hud.names), ui.screens if ui else ()
    visible, scale, bindings = hud.visible, time.scale, app.input.bindings

    def restore() -> None:
        ui = app.world.resources.get(Ui)
        for screen in reversed(ui.screens if ui else ()):
            if screen not in screens:
                with suppress(Exception):  # from the game's `on_close`
                    screen.close()
        for name in set(hud.names) - names:
            hud.remove(name)
        for action, controls in bindings.items():
            app.input.bind(action, *controls)
        app.audio.stop_all()
        hud.visible, time.scale, app.input.pointer_captured = visible, scale, False

    ending.callback(restore)


def _shut_down_game(app: App) -> None:
    """End the game's autosave and connections, and drop its last frame's unreported errors."""
    with suppress(Exception):
        app.world.commit()
    app.autosave(None)
    if "voxolith.net" in sys.modules:
        from ... import net

        resources = app.world.resources
        if (client := resources.get(net.Client)) is not None:  # type: ignore[type-abstract]
            client.close()
            del resources[net.Client]
        if (server := resources.get(net.Server)) is not None:
            server.close()
            del resources[net.Server]
