"""Which version of the format a scene needs. A file is saved as the oldest one that holds it."""

from collections.abc import Iterable

from ._schema import VERSION, Values

_PLACED = "position yaw_degrees pitch_degrees roll_degrees"
# Version 1 is released, so this never changes.
_FIRST = {
    "stamp": "name source origin orientation anchor kind hidden",
    "instance": f"name source {_PLACED} scale anchor kind clip time speed loop playing morphs "
    "hidden components",
    "light": f"name type {_PLACED} color intensity range inner_degrees outer_degrees hidden "
    "components",
    "camera": "position target fov_degrees near far",
    "lighting": "time_of_day sun_direction sun_color ambient_color ground_color sky_color "
    "horizon_color sun_intensity ambient_intensity shadow_distance exposure bloom tone_mapping "
    "fog environment",
    "terrain": "seed size depth radius sea_level relief hill_width caves scatter",
    "world": "source",
    "edits": "source",
}
_FIRST_KEYS = {table: frozenset(keys.split()) for table, keys in _FIRST.items()}


def version_for(tables: Iterable[tuple[str, Values]]) -> int:
    """Return the oldest version that has all these tables and their keys."""
    for name, values in tables:
        if name != "recolor" and not (name in _FIRST_KEYS and values.keys() <= _FIRST_KEYS[name]):
            return VERSION
    return 1
