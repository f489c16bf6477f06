"""What the kernels of other folders may call to use the index. Importing this loads numba."""

from ._cast_kernels import cast as cast
from ._cast_kernels import cast_past as cast_past
from ._cast_kernels import interacts as interacts
from ._cast_kernels import next_near as next_near
from ._convex import Convex as Convex
from ._convex import ball as ball
from ._convex import box as box
from ._tree_kernels import next_along as next_along
from ._tree_kernels import next_within as next_within
from ._tree_kernels import path as path
