"""Saving and loading in two halves each, for the engine's plugins. None of this is public.

`capture` is quick and `Draft.sealed` may run on any thread. `read` changes nothing, and `replace`
cannot fail for what it read. `Packer` does the same for one value at a time.
"""

from ._field_mapping import FieldMapping as FieldMapping
from ._loading import Contents as Contents
from ._loading import read as read
from ._loading import replace as replace
from ._packing import Packer as Packer
from ._packing import Unavailable as Unavailable
from ._saving import Draft as Draft
from ._saving import capture as capture
