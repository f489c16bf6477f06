"""The errors and the log that the whole engine shares."""

import logging

log = logging.getLogger("tecs")


class AssetError(Exception):
    """A file cannot be read. The message names the file and the cause."""


class GraphicsError(RuntimeError):
    """There is no window or OpenGL 3.3, or the app is headless. The message says what to do."""
