"""The inspector's clips and morph sliders."""

from functools import partial

from imgui_bundle import imgui

from tecs.gfx import ModelNode

from .._workbench import Workbench
from ..session import Item

_REST = "(rest pose)"


def draw(editor: Workbench, item: Item) -> None:
    if clips := editor.session.clips(item.id):
        imgui.separator_text("Animation")
        _clips(editor, item, clips)
    if names := editor.session.morph_names(item.id):
        imgui.separator_text("Morphs")
        weights = dict(item.values.get("morphs") or {})
        for name in names:
            if (new := editor.ui.slider(f"Morph/{name}", weights.get(name, 0), 0, 1)) is not None:
                morphs = weights | {name: round(new, 3)}
                editor.change("Set a morph", editor.session.set, item.id, morphs=morphs)


def _clips(editor: Workbench, item: Item, clips: list[tuple[str, float]]) -> None:
    ui, values = editor.ui, item.values
    change = partial(editor.change, "Set the animation", editor.session.set, item.id)
    node = editor.app.world.get(item.entity, ModelNode) if item.entity else None
    instance = node.instance if node else None
    names = [name for name, _ in clips]
    index = instance.animation if instance else None
    if instance is None and values.get("clip") in names:
        index = names.index(values["clip"])
    picked = ui.choice("Clip/Clip", _REST if index is None else names[index], [_REST, *names])
    if picked is not None:
        change(clip=names[picked - 1] if picked else None, time=None, playing=None)
    if index is None:
        return
    now, playing = (instance.time, instance.playing) if instance else (values["time"], False)
    duration = clips[index][1]
    ui.label("Clip/Time")
    if ui.button("Clip/Play", "\uf04c" if playing else "\uf04b", width=28):
        ended = not playing and now >= duration
        change(clip=names[index], playing=not playing, time=0.0 if ended else round(now, 3))
    imgui.same_line(0, 3)
    imgui.set_next_item_width(-1)
    clamp = imgui.SliderFlags_.always_clamp
    scrubbed, time = imgui.slider_float(
        "##time", now, 0, duration, f"%.2f / {duration:.2f} s", clamp
    )
    ui.mark("Clip/Time")
    if scrubbed:
        change(clip=names[index], playing=False, time=round(time, 3))
    if (speed := ui.slider("Clip/Speed", values["speed"], 0, 4)) is not None:
        change(speed=round(speed, 2))
    if (loop := ui.check("Clip/Loop", values["loop"])) is not None:
        change(loop=loop)
