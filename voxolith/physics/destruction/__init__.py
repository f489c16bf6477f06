"""Blasts: holes, the pieces that come loose, and crumbs."""
