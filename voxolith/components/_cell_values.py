"""`CellValue`: the annotation of a field that holds a palette value."""

from typing import Annotated, TypeAlias

from tecs.ecs import Refers

CELL_VALUE = Refers("CellValue")

CellValue: TypeAlias = Annotated[int, CELL_VALUE]
