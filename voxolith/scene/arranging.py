"""What the editor's commands on items need of a scene. None of it is public."""

from ._checks import number, point
from ._components import field_choices, registered_name
from ._draft import Draft
from ._poses import Pose
from ._schema import ASSET_SUFFIXES

__all__ = ["ASSET_SUFFIXES", "Draft", "Pose", "field_choices", "number", "point", "registered_name"]
