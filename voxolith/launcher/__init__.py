"""What runs in a built game, before and around its `game.py`. See docs/shipping.md."""

from ._layout import BUILD_FILE as BUILD_FILE
from ._layout import GAME_FOLDER as GAME_FOLDER
from ._layout import ICON_FILES as ICON_FILES
from ._layout import TRIAL_VARIABLE as TRIAL_VARIABLE
from ._main import main as main
from ._processors import runnable_targets as runnable_targets
