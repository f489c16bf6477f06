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
from ._tree_kernels import passage as passage
from ._tree_kernels import path as path
from ._vectors import ZERO as ZERO
from ._vectors import Vector as Vector
from ._vectors import absolute as absolute
from ._vectors import add as add
from ._vectors import along as along
from ._vectors import dot as dot
from ._vectors import length as length
from ._vectors import scaled as scaled
from ._vectors import store as store
from ._vectors import sub as sub
from ._vectors import vector_at as vector_at
