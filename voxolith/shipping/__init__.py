"""`voxolith build`: a game that runs with no Python. See docs/shipping.md."""

from ._build import Built as Built
from ._build import build as build
from ._hooks import hook_dirs as hook_dirs
