"""Where the colliders and characters are: the spatial index, and rays, overlaps and sensors."""

from ._index import SpatialIndex as SpatialIndex
from ._queries import Hits as Hits
from ._queries import Overlaps as Overlaps
from ._queries import Queries as Queries
from ._rows import DYNAMIC as DYNAMIC
from ._rows import FIXED as FIXED
from ._rows import KINEMATIC as KINEMATIC
from ._rows import POSITION as POSITION
from ._rows import Colliders as Colliders
from ._sensors import Sensors as Sensors
from ._table import Table as Table
from ._tree import Tree as Tree
