"""Sun, voxel light, sky, fog, quality and the size of the player."""

import dataclasses
import math
from typing import Any

from imgui_bundle import imgui

from tecs.gfx import QUALITIES, Fog

from .._workbench import Workbench

_QUALITIES = tuple(QUALITIES)
_NOON = 12.0
_Slider = tuple[str, str, float, float]  # a field, its caption and its range
_SKY_OPTIONS: dict[str, tuple[str, list[_Slider]]] = {
    "stars": (
        "They show at night",
        [("brightness", "Brightness", 0, 4), ("density", "Density", 0, 1)],
    ),
    "moon": (
        "It lights the night by how full it is",
        [("phase", "Phase", 0, 0.99), ("light", "Light", 0, 4), ("size_degrees", "Size", 1, 20)],
    ),
    "clouds": ("They drift with the wind", [("cover", "Cover", 0, 1)]),
}


def draw(editor: Workbench) -> None:
    ui, lighting, session = editor.ui, editor.app.lighting, editor.session

    def put(key: str, value: Any) -> None:
        if value is not None:
            editor.change(f"Set {key.replace('_', ' ')}", session.set_lighting, **{key: value})

    def slide(key: str, name: str, most: float, form: str = "%.2f") -> None:
        value = ui.slider(name, getattr(lighting, key), 0, most, form)
        put(key, value and round(value, 2))

    def tint(key: str, name: str) -> None:
        put(key, ui.light_color(name, getattr(lighting, key)))

    imgui.separator_text("Play mode")
    height = ui.slider("Play/Player height", session.player_height, 1, 32, "%.1f cells")
    ui.tip("Its speeds, jump and step follow. This is not saved.")
    if height is not None:
        editor.attempt(setattr, session, "player_height", round(height, 1))
    imgui.separator_text("Sun")
    hour = lighting.time_of_day
    form = "not set" if hour is None else "%.1f h"
    hour = ui.slider("Sun/Time of day", _NOON if hour is None else hour, 0, 23.9, form)
    put("time_of_day", hour and round(hour, 1))
    x, y, z = lighting.sun_direction
    bearing, height = math.degrees(math.atan2(x, z)), math.degrees(math.atan2(y, math.hypot(x, z)))
    turned = ui.slider("Sun/Bearing", bearing, -180, 180, "%.0f\u00b0")
    raised = ui.slider("Sun/Height", height, -10, 89, "%.0f\u00b0")
    if turned is not None or raised is not None:
        around = math.radians(bearing if turned is None else turned)
        up = math.radians(height if raised is None else raised)
        way = math.sin(around) * math.cos(up), math.sin(up), math.cos(around) * math.cos(up)
        put("sun_direction", [round(part, 4) for part in way])
    tint("sun_color", "Sun/Colour")
    slide("sun_intensity", "Sun/Intensity", 4)
    slide("ambient_intensity", "Sun/Ambient", 4)
    imgui.separator_text("Voxel light")
    if _switch(editor, "voxel_light", "Voxel light/On", "Dark caves, and lamps that light them"):
        least = ui.slider("Voxel light/Least light", lighting.min_light, 0, 0.2, "%.3f")
        ui.tip("What a white wall shows where no light reaches")
        put("min_light", least and round(least, 3))
        slide("block_light_intensity", "Voxel light/Lamps", 4)
    imgui.separator_text("Fog")
    _fog(editor)
    imgui.separator_text("Picture")
    if (picked := ui.choice("Picture/Quality", editor.app.quality, _QUALITIES)) is not None:
        editor.later(lambda: session.set_quality(_QUALITIES[picked]))
    slide("exposure", "Picture/Exposure", 4)
    slide("bloom", "Picture/Bloom", 2)
    slide("shadow_distance", "Picture/Shadows to", 2000, "%.0f")
    imgui.separator_text("Sky")
    tint("sky_color", "Sky/Overhead")
    tint("horizon_color", "Sky/Horizon")
    for key, (tip, sliders) in _SKY_OPTIONS.items():
        if _switch(editor, key, f"Sky/{key.title()}", tip):
            _sky_option(editor, key, sliders)


def _switch(editor: Workbench, key: str, name: str, tip: str) -> bool:
    """Show a check box, and return whether its setting is on."""
    session = editor.session
    on = editor.ui.check(name, bool(session.lighting[key]))
    editor.ui.tip(tip)
    if on is not None:
        label = f"Turn {key.replace('_', ' ')} {'on' if on else 'off'}"
        editor.change(label, session.switch_lighting, key, on)
    return bool(session.lighting[key])


def _sky_option(editor: Workbench, key: str, sliders: list[_Slider]) -> None:
    ui, option = editor.ui, getattr(editor.app.lighting, key)
    changes: dict[str, Any] = {}
    for field, caption, low, high in sliders:
        value = ui.slider(f"{key.title()}/{caption}", getattr(option, field), low, high)
        if value is not None:
            changes[field] = round(value, 2)
    if key == "clouds" and (wind := ui.numbers("Clouds/Wind", list(option.wind), 0.2)):
        changes["wind"] = wind
    if key != "moon" and (seed := ui.number(f"{key.title()}/Seed", option.seed)) is not None:
        changes["seed"] = max(seed, 0)

    def apply() -> None:  # a value that was typed may be refused
        editor.session.set_lighting(**{key: dataclasses.replace(option, **changes)})

    if changes:
        editor.change(f"Set {key}", apply)


def _fog(editor: Workbench) -> None:
    ui, fog = editor.ui, editor.app.lighting.fog
    new = fog
    if (on := ui.check("Fog/On", fog is not None)) is not None:
        reach = max(round(editor.navigator.distance), 1)
        new = Fog(reach / 2, reach * 3) if on else None
    if fog is not None and (
        ends := ui.numbers("Fog/From, to", [*map(float, (fog.start, fog.end))], 1)
    ):
        start = max(ends[0], 0.0)
        new = Fog(start, max(ends[1], start + 1), fog.color)
    if new != fog:
        editor.change("Set fog", editor.session.set_lighting, fog=new)
