from tests.levels import folder, game, s  # noqa: F401
from tests.sample_level import level  # noqa: F401
