"""What the editor's commands on items need of a scene. None of it is public."""

from ._checks import number, point
from ._components import field_choices, registered_name
from ._draft import Draft
from ._poses import Pose

__all__ = ["Draft", "Pose", "field_choices", "number", "point", "registered_name"]
