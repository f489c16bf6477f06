"""Blasts: holes, the pieces that come loose, and crumbs."""

from ._system import Destruction as Destruction
