"""Compile a plugin's loops as the engine does its own. See docs/plugins.md. It loads numba."""

from .support.jit import helper, kernel

__all__ = ["helper", "kernel"]
