"""Blocks that act: callbacks, timers, entities, liquids and falling. See docs/block-rules.md."""

from ._components import BlockEntity, BlockEvent, FallingBlock
from ._plugin import BlockRules, plugin

__all__ = ["BlockEntity", "BlockEvent", "BlockRules", "FallingBlock", "plugin"]
