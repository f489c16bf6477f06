"""The kernels that Python calls. Importing this loads numba."""

from functools import cache

from . import _memory
from ._field_kernels import find_goal as find_goal
from ._field_kernels import find_legs as find_legs
from ._field_kernels import inherit as inherit
from ._field_kernels import sweep as sweep
from ._queue_kernels import forget as forget
from ._repair_kernels import find_changed as find_changed
from ._repair_kernels import index_chunks as index_chunks
from ._repair_kernels import rehash as rehash
from ._repair_kernels import repair as repair
from ._search_kernels import find_paths as find_paths

routine_addresses = cache(_memory.routine_addresses)
