"""What each `voxolith` command does. `voxolith.cli` reads the arguments."""

from ._new_project import create as create
