"""What an item shows of its file: a .vox file's part and frame, or a glTF model's meshes."""

from imgui_bundle import imgui

from .._widgets import printable
from .._workbench import Workbench
from ._chosen import Chosen

_ALL = "(all)"


def part_and_frame(editor: Workbench, chosen: Chosen) -> None:
    session, ui, item = editor.session, editor.ui, chosen.item
    parts, frames = session.parts(item.id), session.frame_count(item.id)
    if len(parts) > 1 or item.values["part"] is not None:
        with ui.mixed(chosen.is_mixed("part")):
            picked = ui.choice("Item/Part", str(item.values["part"] or _ALL), [_ALL, *parts])
        if picked is not None:
            part = parts[picked - 1] if picked else None
            editor.change("Set part", session.set_all, chosen.ids, part=part)
    if frames > 1:
        form = "mixed" if chosen.is_mixed("frame") else f"%d of 0 to {frames - 1}"
        key, clamp = ui.label("Item/Frame"), imgui.SliderFlags_.always_clamp
        changed, frame = imgui.slider_int(key, item.values["frame"], 0, frames - 1, form, clamp)
        ui.mark("Item/Frame")
        chosen.set("frame", frame if changed else None)


def meshes(editor: Workbench, chosen: Chosen) -> None:
    session, ui, item = editor.session, editor.ui, chosen.item
    names, hidden = session.mesh_names(item.id), item.values["hidden_meshes"]
    count = f"{len(hidden)} of {len(names)} hidden" if hidden else str(len(names))
    if not names or not ui.header("Item/Meshes", f"Meshes ({count})"):
        return

    def show(name: str, shown: bool) -> None:
        for id in chosen.ids:
            session.show_mesh(id, name, shown)

    for index in ui.rows(len(names)):
        name = names[index]
        changed, shown = imgui.checkbox(f"##mesh {index}", name not in hidden)
        ui.mark(f"Mesh/{name}")
        imgui.same_line()
        imgui.text_unformatted(printable(name))
        if changed:
            editor.change("Show a mesh" if shown else "Hide a mesh", show, name, shown)
