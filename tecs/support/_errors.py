"""The errors and the log that the whole engine shares."""

import logging

log = logging.getLogger("tecs")


class AssetError(Exception):
    """A file cannot be read. The message names the file and the cause."""


class GraphicsError(RuntimeError):
    """No window or OpenGL 3.3 context can be opened. The message says what to install."""
