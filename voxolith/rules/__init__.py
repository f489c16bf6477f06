"""Blocks that act: callbacks, timers, entities, liquids and falling. See docs/block-rules.md."""

from ._components import BlockEntity, BlockEvent, FallingBlock
from ._plugin import BlockRules, plugin
from ._plugin import follow_mirror as follow_mirror
from ._plugin import rewind as rewind

__all__ = ["BlockEntity", "BlockEvent", "BlockRules", "FallingBlock", "plugin"]
