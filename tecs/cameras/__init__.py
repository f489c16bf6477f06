"""Camera controllers: components for `app.camera`, of which it has one at a time."""

from ._fly import FlyController
from ._follow import FirstPersonController, ThirdPersonController
from ._follow import Obstacles as Obstacles
from ._follow import Stance as Stance
from ._follow import obstacles_of as obstacles_of
from ._look import yaw_and_pitch
from ._main import Eye as Eye
from ._orbit import OrbitController
from ._plugin import current_view as current_view
from ._plugin import plugin
from ._view_distance import ViewDistance as ViewDistance
from ._view_distance import view_distance_of as view_distance_of

__all__ = [
    "FirstPersonController",
    "FlyController",
    "OrbitController",
    "ThirdPersonController",
    "plugin",
    "yaw_and_pitch",
]
