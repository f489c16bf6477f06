"""What the kernels of other folders may call in a world with blocks. Importing this loads numba."""

from ._block_kernels import current_at as current_at
from ._block_kernels import form_at as form_at
from ._block_kernels import height_at as height_at
from ._block_kernels import value_at as value_at
from ._shape_kernels import any_box as any_box
from ._shape_kernels import sweep_shapes as sweep_shapes
