"""Where things lie among a built game's libraries."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

GAME_FOLDER = "game"  # holds the project's folder, under its own name, which a game may read
KERNELS_FOLDER = "kernels"  # holds an archive for each kind of processor
BUILD_FILE = "voxolith-build.json"
ICON_FILES = {"win32": "icon.ico", "other": "icon.png"}
# `voxolith build` sets it to a JSON request, to have the program compile its kernels.
TRIAL_VARIABLE = "VOXOLITH_BUILD_TRIAL"


class Build(NamedTuple):
    root: Path
    name: str
    id: str  # differs from build to build
    game: Path  # the folder of game.py

    def packed_kernels(self, target: str) -> Path:
        return self.root / KERNELS_FOLDER / f"{target}.zip.xz"

    @property
    def icon(self) -> Path:
        return self.root / ICON_FILES.get(sys.platform, ICON_FILES["other"])


def this_build() -> Build:
    root = Path(vars(sys)["_MEIPASS"])
    facts = json.loads((root / BUILD_FILE).read_text(encoding="utf-8"))
    return Build(root, facts["name"], facts["id"], root / GAME_FOLDER / facts["folder"])
