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
# And neither do the keys that version 2 added.
_SECOND = {
    "stamp": "edits",
    "instance": "edits",
    "light": "occluded",
    "lighting": "voxel_light min_light block_light_intensity stars moon clouds",
    "edits": "checksum",
}
_FIRST_KEYS = {table: frozenset(keys.split()) for table, keys in _FIRST.items()}
_SECOND_KEYS = {
    table: keys.union(_SECOND.get(table, "").split()) for table, keys in _FIRST_KEYS.items()
}
_BY_COLOR = {"recolor": 1, "materials": 2}


def version_for(tables: Iterable[tuple[str, Values]]) -> int:
    """Return the oldest version that has all these tables and their keys."""
    return max((_version_of(name, values) for name, values in tables), default=1)


def _version_of(table: str, values: Values) -> int:
    for version, known in enumerate((_FIRST_KEYS, _SECOND_KEYS), 1):
        if table in known and values.keys() <= known[table]:
            return version
    return _BY_COLOR.get(table, VERSION)
