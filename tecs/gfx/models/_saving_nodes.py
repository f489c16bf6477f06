"""How a `ModelNode` goes into a snapshot: its files, its playback, and all that was set up."""

import weakref
from typing import Any

from ...ecs import register_codec
from ...support import AssetError, found_path, saved_paths
from ..animation import Model, ModelNode, Playback, clip_label, labeled_clip
from ._library import load

_tuned: weakref.WeakValueDictionary[tuple[int, str], Model] = weakref.WeakValueDictionary()
_TUNABLE = ("name", "model", "metallic", "roughness")


def _save_model(model: Model) -> dict[str, Any]:
    if (made := model.borrowing) is not None:
        saved = _save_model(made.body)
        donors = [[_save_model(donor.model), donor.name] for donor in made.donors]
        step = {"from": donors, "match_rest": made.match_rest}
        if made.joints:
            step["joints"] = made.joints
        return saved | {"with_clips": [*saved.get("with_clips", ()), step]}
    if model.source is None:
        raise TypeError("A ModelNode can be saved only if its model came from a file")
    saved = {**saved_paths(model.source)}
    if model.original is not None:
        saved["materials"] = [[getattr(m, name) for name in _TUNABLE] for m in model.materials]
    return saved


def _load_model(saved: dict[str, Any]) -> Model:
    path = found_path(saved)
    model = load(path)
    if (materials := saved.get("materials")) is not None:
        if len(materials) != len(model.materials):
            raise AssetError(f"{path} no longer has the materials that were saved")
        key, rows = (model.id, repr(materials)), iter(materials)

        def tune(info: Any) -> None:
            info.name, info.model, info.metallic, info.roughness = next(rows)

        model = _tuned.get(key) or _tuned.setdefault(key, load(path, material=tune))
    for step in saved.get("with_clips", ()):
        donors = [{name: _load_model(donor)} for donor, name in step["from"]]
        model = model.with_clips(*donors, match_rest=step["match_rest"], joints=step.get("joints"))
    return model


def _save(node: ModelNode) -> dict[str, Any]:
    model, clip, playback = node.model, node.instance.animation, node.playback()
    saved = {
        **_save_model(model),
        "clip": clip,
        "clip_name": None if clip is None else model.animations[clip].name,
        **{name: getattr(playback, name) for name in ("time", "speed", "loop", "playing")},
    }
    if isinstance(playback.clip, dict):
        saved["blend"] = [[clip_label(model, c), value] for c, value in playback.clip.items()]
    if playback.setup is not None:
        saved["setup"] = playback.setup
    return saved


def _restore(saved: dict[str, Any]) -> ModelNode:
    model = _load_model(saved)
    clip: int | dict[int, float] | None = None
    if "blend" in saved:
        clip = {labeled_clip(model, label): value for label, value in saved["blend"]}
    elif saved["clip_name"] is not None:
        clip = labeled_clip(model, [saved["clip"], saved["clip_name"]])
    # It starts without looping, as the end must not wrap to 0.
    start = Playback(clip, 1, False, saved["playing"], saved["time"], saved.get("setup"))
    node = ModelNode(model).restarted(start.checked())
    node.instance.speed, node.instance.loop = saved["speed"], saved["loop"]
    return node


register_codec(ModelNode, serialize=_save, deserialize=_restore)
