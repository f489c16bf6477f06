"""Defers an import until first use, so that `import tecs` loads neither numba nor Panda3D.

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")
"""

import importlib
from typing import Any


class _LazyModule:
    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        value = getattr(importlib.import_module(self.__name), attribute)
        setattr(self, attribute, value)
        return value


def lazy_module(name: str) -> Any:
    """Return a stand-in that imports the module when one of its attributes is first read."""
    return _LazyModule(name)
