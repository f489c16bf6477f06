"""What the kernels of other folders may call to read the bricks. Importing this loads numba."""

from ._layout import VALUES as VALUES
from ._memory import brick_of as brick_of
from ._memory import bucket as bucket
from ._memory import cell_of as cell_of
from ._memory import find_entries as find_entries
from ._memory import find_row as find_row
from ._memory import record_entry as record_entry
from ._query_kernels import any_solid as any_solid
from ._query_kernels import sweep_box as sweep_box
from ._read_kernels import gather_chunk as gather_chunk
