"""The game whose components and blocks a session has. It follows the game's files."""

from pathlib import Path

from tecs import AssetError

from ...scene.games import Game, copy_blocks
from ...world import Palette
from ._history import History
from ._items import Source


class Games:
    def __init__(self, history: History) -> None:
        self._history = history
        self._game: Game | None = None

    @property
    def game(self) -> Path | None:
        """The file that `load_game` was given."""
        return self._game.path if self._game else None

    @property
    def game_scene(self) -> Path | None:
        """The first scene file that the game's `build` loads. It may not exist yet."""
        return next(iter(self._game.scenes), None) if self._game else None

    @property
    def palette(self) -> Palette | None:
        """The game's blocks."""
        return self._game.palette if self._game else None

    def load_game(self, path: Source) -> None:
        """Take the components and blocks of a file that has `build(app)`, and play with it.

        This runs the file. Raises AssetError with the line at fault, and changes nothing, if it
        cannot be imported. An error in `build` is added to `messages`.
        """
        self._history.refuse_in_play()
        if self._history.over_a_game:
            raise ValueError("A game is running here already: start a new scene to load another")
        self.close()
        game = Game(path)
        try:
            game.read()
            self._take(game)
        except AssetError:
            game.forget_modules()
            raise

    def _take(self, game: Game) -> None:
        scene = self._history.scene
        self._history.end()
        try:
            copy_blocks(game.palette, scene.layers.colors)
        except ValueError as error:  # the palette is full
            raise AssetError(f"{game.path.name}: {error}") from None
        self._game = game
        scene.respawn()
        self._history.changed(listed=True)
        if game.problem:
            self._history.report(game.problem, error=True)
        for problem in scene.component_problems():
            self._history.report(problem, error=True)

    def follow_files(self) -> None:
        """Read the game again if one of its files has changed."""
        if (game := self._game) is not None and game.has_changed():
            try:
                game.read()
                self._history.report(f"Reloaded {game.path.name}")
                self._take(game)
            except AssetError as error:
                self._history.report(str(error), error=True)

    def current(self) -> Game | None:
        """Return the game as its files now have it. Raises AssetError."""
        if (game := self._game) is not None and game.has_changed():
            game.read()
            self._take(game)
        return game

    def close(self) -> None:
        if self._game is not None:
            self._game.forget_modules()
