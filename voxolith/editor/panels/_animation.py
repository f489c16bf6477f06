"""The inspector's clips and morph sliders. Trying a clip changes the scene only once it is kept."""

from functools import partial

from imgui_bundle import imgui

from tecs.gfx import ModelNode

from .._workbench import Workbench
from ._chosen import Chosen

_REST = "(rest pose)"


def draw(editor: Workbench, chosen: Chosen) -> None:
    session, item = editor.session, chosen.item
    if clips := session.clips(item.id):
        if session.is_previewed(item.id):  # in the heading's place, where it cannot be missed
            _keep_or_revert(editor, chosen)
        else:
            imgui.separator_text("Animation")
        _clips(editor, chosen, clips)
    if names := session.morph_names(item.id):
        imgui.separator_text("Morphs")
        weights = item.values.get("morphs") or {}
        for name in names:
            if (new := editor.ui.slider(f"Morph/{name}", weights.get(name, 0), 0, 1)) is not None:
                editor.change("Set a morph", _set_morph, editor, chosen, name, round(new, 3))


def _set_morph(editor: Workbench, chosen: Chosen, name: str, weight: float) -> None:
    for item in map(editor.session.item, chosen.ids):
        editor.session.set(item.id, morphs={**(item.values.get("morphs") or {}), name: weight})


def _clips(editor: Workbench, chosen: Chosen, clips: list[tuple[str, float]]) -> None:
    ui, item, names = editor.ui, chosen.item, [name for name, _ in clips]
    node = editor.app.world.get(item.entity, ModelNode) if item.entity else None
    if node is None:
        return
    instance, index = node.instance, node.instance.animation
    now = {
        "clip": None if index is None else names[index],
        "time": round(instance.time, 3),
        "playing": instance.playing,
        "speed": round(instance.speed, 2),
        "loop": instance.loop,
    }

    def preview(**changes: object) -> None:
        for id in chosen.ids:
            editor.attempt(editor.session.preview_clip, id, **(now | changes))

    with ui.mixed(chosen.is_mixed("clip") and not editor.session.is_previewed(item.id)):
        picked = ui.choice("Clip/Clip", _REST if index is None else names[index], [_REST, *names])
    if picked is not None:
        first = {"speed": None, "loop": None} if index is None else {}
        preview(clip=names[picked - 1] if picked else None, time=0.0, playing=True, **first)
    if index is None:
        return
    duration = clips[index][1]
    ui.label("Clip/Time")
    if ui.button("Clip/Play", "\uf04c" if instance.playing else "\uf04b", width=28):
        ended = not instance.playing and instance.time >= duration
        preview(playing=not instance.playing, time=0.0 if ended else now["time"])
    imgui.same_line(0, 3)
    imgui.set_next_item_width(-1)
    form, clamp = f"%.2f / {duration:.2f} s", imgui.SliderFlags_.always_clamp
    scrubbed, time = imgui.slider_float("##time", instance.time, 0, duration, form, clamp)
    ui.mark("Clip/Time")
    if scrubbed:
        preview(playing=False, time=round(time, 3))
    if (speed := ui.slider("Clip/Speed", instance.speed, 0, 4)) is not None:
        preview(speed=round(speed, 2))
    if (loop := ui.check("Clip/Loop", instance.loop)) is not None:
        preview(loop=loop)


def _keep_or_revert(editor: Workbench, chosen: Chosen) -> None:
    session, ui = editor.session, editor.ui

    def keep() -> None:
        with session.step("Set the animation"):
            for id in filter(session.is_previewed, chosen.ids):
                session.keep_preview(id)

    ui.label("Preview")
    if ui.button("Clip/Keep", "Keep in scene", on=True):
        editor.later(keep)
    ui.tip("A preview is not saved, and ends when you select something else")
    imgui.same_line(0, 3)
    if ui.button("Clip/Revert", "Revert"):
        editor.later(partial(end_previews, editor, chosen.ids))


def end_previews(editor: Workbench, ids: tuple[int, ...]) -> None:
    for id in ids:
        if id in editor.session and editor.session.is_previewed(id):
            editor.session.end_preview(id)
