"""What the registry needs of the folders above it, which it cannot import."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from numpy.typing import ArrayLike

from ..model import Role
from ._tables import BlockTables

Callback = Callable[[Any], object]


class Rule(NamedTuple):
    """A callback for a block, which goes by name because a load may bring more of its states."""

    kind: str  # placed, removed, neighbor_changed, timer, random_tick or liquids_meet
    block: str
    callback: Callback
    every: float = 0.0  # seconds, for random_tick
    other: str = ""  # the second liquid, for liquids_meet


class RuleRunner(Protocol):
    """What runs the rules of a world sets itself as `blocks.runner`."""

    def notice_definitions(self) -> None: ...
    def schedule(self, cells: ArrayLike, seconds: ArrayLike) -> None: ...
    def entity_at(self, x: int, y: int, z: int) -> int | None: ...


class Roles(Protocol):
    """A palette."""

    block_revision: int
    defined_blocks: set[str]

    @property
    def block_tables(self) -> BlockTables | None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, value: int) -> Role: ...
    def block_roles(self) -> dict[int, Role]: ...
    def define_block(self, name: str, roles: Sequence[Role], held: dict[int, int]) -> list[int]: ...


class Cells(Protocol):
    """A voxel world."""

    def get(self, x: int, y: int, z: int) -> int: ...
