"""Voxolith: a voxel-and-mesh world engine on Panda3D.

The public names are listed in `_api.py` and imported when the first is used, so that the pytest
plugin, which every pytest run loads, costs nothing.
"""

import importlib.util
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if (
            name.isidentifier()
            and name[0] != "_"
            and importlib.util.find_spec(f".{name}", __name__)
        ):
            return importlib.import_module(f".{name}", __name__)
        if name == "__all__" or not name.startswith("_"):
            api = importlib.import_module("._api", __name__)
            globals().update({key: getattr(api, key) for key in (*api.__all__, "__all__")})
            if name in globals():
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
