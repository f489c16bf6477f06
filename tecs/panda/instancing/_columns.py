"""The arrays that the kernels take, by name. `Table` and `Kinds` say what each holds."""

from typing import Any, NamedTuple


class Slots(NamedTuple):
    local: Any
    floats: Any
    words: Any
    spheres: Any
    flags: Any
    kinds: Any
    reach: Any
    bins: Any
    shadowed: Any
    needs: Any
    margins: Any
    fresh: Any
    places: Any
    centers: Any


class Poses(NamedTuple):
    """The kinds' joints and morphs, the pose pool as floats and doubles, and its copy to upload."""

    spans: Any
    joints: Any
    reaches: Any
    pool: Any
    origins: Any
    sent: Any


class Culling(NamedTuple):
    """The kinds' levels, the camera, the cascades, and two pages of scratch space."""

    level_from: Any
    level_shape: Any
    view: Any
    squares: Any
    seen: Any
    distance: Any
