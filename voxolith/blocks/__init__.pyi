from ._block import Block
from ._block import nearest_state as nearest_state
from ._geometry import GRID as GRID
from ._geometry import INSIDE as INSIDE
from ._geometry import SIDE_AXES as SIDE_AXES
from ._geometry import TURNS as TURNS
from ._geometry import turn_of as turn_of
from ._icon import mean_color as mean_color
from ._layout import AIR as AIR
from ._layout import ALL_SIDES as ALL_SIDES
from ._layout import CUBE as CUBE
from ._layout import CUBE_FORM as CUBE_FORM
from ._layout import CUTOUT as CUTOUT
from ._layout import LIQUID as LIQUID
from ._layout import NO_FORM as NO_FORM
from ._layout import SHAPE as SHAPE
from ._layout import SOURCE_HEIGHT as SOURCE_HEIGHT
from ._names import unknown as unknown
from ._registry import Blocks
from ._seams import Rule as Rule
from ._seams import RuleRunner as RuleRunner
from ._tables import BlockTables as BlockTables
from ._tables import FaceTables as FaceTables
from ._tables import LiquidTables as LiquidTables
from ._tables import ShapeTables as ShapeTables
from ._tables import tables_of as tables_of

__all__ = ["Block", "Blocks"]
