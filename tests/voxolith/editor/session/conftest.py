from tests.levels import folder, game, s  # noqa: F401
