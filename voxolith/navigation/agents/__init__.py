"""Agents: characters that find their own way to a target or a goal. See docs/agents.md."""

from ._components import NavAgent
from ._overlay import PathOverlay as PathOverlay
from ._overlay import show_paths
from ._system import plugin
from ._system import route_lines as route_lines

__all__ = ["NavAgent", "plugin", "show_paths"]
