"""Lists the public names with their signatures.

    python tools/api_reference.py    writes docs/api.md, and adds new names to tests/public_api.json

The pins are what released programs rely on, so it refuses a change that would break one.
"""

import ast
import dataclasses
import enum
import importlib
import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tecs.panda.instancing import Instancer
from tecs.support import Assignable
from voxolith.editor._editor import Editor
from voxolith.model import Role

ROOT = Path(__file__).resolve().parent.parent
REFERENCE, PINNED = ROOT / "docs" / "api.md", ROOT / "tests" / "public_api.json"
MODULES = (
    "tecs",
    "tecs.gfx",
    "tecs.gfx.models",
    "tecs.gfx.shapes",
    "tecs.cameras",
    "tecs.input",
    "tecs.hud",
    "tecs.ui",
    "tecs.audio",
    "tecs.net",
    "tecs.kernels",
    "tecs.panda",
    "tecs.panda.plugins",
    "voxolith",
    "voxolith.generators",
    "voxolith.net",
    "voxolith.editor",
    "voxolith.editor.session",
)
# What these export is pinned as well. Most of it is in the reference under `tecs` or `voxolith`.
FURTHER_MODULES = (
    "tecs.app",
    "tecs.ecs",
    "tecs.gfx.gltf",
    "voxolith.animation",
    "voxolith.app",
    "voxolith.cli",
    "voxolith.components",
    "voxolith.editor.gui",
    "voxolith.editor.panels",
    "voxolith.formats",
    "voxolith.formats.glb",
    "voxolith.formats.vox",
    "voxolith.formats.world_file",
    "voxolith.meshing",
    "voxolith.model",
    "voxolith.physics",
    "voxolith.physics.character",
    "voxolith.render",
    "voxolith.scene",
    "voxolith.scene.editing",
    "voxolith.streaming",
    "voxolith.world",
)
# What the manual teaches from modules that are otherwise internal.
FURTHER_NAMES = (
    "tecs.gfx.particles.plugin",
    "voxolith.light.LightWatcher",
    "voxolith.navigation.agents.plugin",
    "voxolith.navigation.plugin",
    "voxolith.particles.plugin",
    "voxolith.physics.characters.plugin",
    "voxolith.rules.plugin",
    "voxolith.testing.Network",
)
# The public members of internal classes, by the way that a program reaches them.
REACHED = {
    "tecs.panda.plugins.Renderer.instancing.add_source": Instancer,
    "voxolith.editor.attach(app).close": Editor,
    "voxolith.editor.attach(app).session": Editor,
}
# Classes that only the engine constructs, so their constructors are no promise. One whose name
# another class shares is given with its package.
MADE_FOR_YOU = [
    "Animation",
    "Archetype",
    "Audio",
    "Block",
    "BlockEvent",
    "BlockRules",
    "BlockState",
    "Blocks",
    "CharacterHooks",
    "CharacterStep",
    "Edit",
    "FaceArrays",
    "Frame",
    "Hit",
    "Horizon",
    "Hud",
    "Instance",
    "LightWatcher",
    "Mesh",
    "MeshMaterial",
    "Model",
    "Navigation",
    "PaletteRun",
    "Particles",
    "Passes",
    "Peer",
    "PeerInput",
    "Physics",
    "Primitive",
    "QuadArrays",
    "Query",
    "RayHit",
    "Renderer",
    "Scene",
    "Screen",
    "ShaderUniforms",
    "Stats",
    "Streamer",
    "Ui",
    "VoxPart",
    "VoxelLight",
    "VoxelMesh",
    "Watcher",
    "voxolith.net.Client",
    "voxolith.net.Server",
]
# Members that other folders of the engine use, and that are no promise.
INTERNAL = {
    "Audio": "open_device",
    "Blocks": "bound_to locate value_for",
    "BrickWorld": "with_palette",
    "ChunkCalls": "bricks generated has_own_cells is_mixed log_changes note_loading own_chunks "
    "pager read_cells saves stored_chunks turns",
    "ChunkMesher": "finished follow_paging is_allowed on_meshed pack progress shown_keys",
    "ChunkRecord": "highest_value renumbered",
    "Chunks": "clock cull_passes revision shown streamed",
    "Client": "disconnected greeting local_address player_changed welcomed world",
    "EntityModel": "has_blocks",
    "Entry": "patch",
    "Flipbook": "tracks",
    "GeneratorInfo": "described",
    "Gui": "forget_image image make_room size zoom",
    "Horizon": "backlog",
    "Hud": "names open_canvas",
    "Input": "begin_frame controls_of feed feed_pointer held intercept is_bound late_binders "
    "rebind set_modal swallow wake",
    "Instance": "bound_skin",
    "Layer": "has_still_casters",
    "Lighting": "revision",
    "Link": "cut mend open",
    "LiveScene": "app await_block_entities box component_problems draft edits_checksum faults "
    "for_a_game games_palette has_ground holds_stamps in_view inherits is_hidden layers looks "
    "mismatch place plain_value player_start preview previewed stamp_of stamps_after stop_waiting "
    "stream switch_voxel_light tree",
    "MeshInstances": "all_revisions has_values revision",
    "MeshMaterial": "shader specular specular_glossiness_map",
    "MeshMorph": "pool_offset",
    "MeshSkin": "pool_offset",
    "Model": "borrowing original parts played_once source with_materials",
    "Navigation": "graph",
    "Numeric": "parse",
    "Palette": "add_distinct adopt allocate_run allocations answer_to_originals become "
    "block_revision block_roles block_tables blocks changed_since copy declare declared "
    "define_block defined_blocks definition disagreement first_id hardness has_blocks has_registry "
    "keeps_blocks media_revision on_registry original restore revision truncate values_for "
    "was_preset",
    "Panels": "blocks terrain",
    "Part": "finish_node",
    "Peer": "backlog knows server",
    "PendingControls": "drive driven pending pending_clip",
    "Playable": "copy_of first_playback for_entity note_given playback restarted",
    "Renderer": "prepare_shaders submersion",
    "RoleTexture": "still",
    "RowTracker": "is_stale replace",
    "RuleCalls": "add_rule rules runner",
    "Server": "admit before_send joined left peer_type world",
    "Session": "centers choices copied_items copied_region descendants entities frame_count game "
    "game_scene is_previewed on_grid pick_ground root_of shared_values terrain_refusal topmost",
    "ShaderUniforms": "arrays checked revision type_of",
    "Shape": "is_scripted reads_backdrop solid_parts solid_tint sync_script vertex_reach",
    "Source": "usual",
    "Stage": "has_haze has_shadows keep_to_cascade local_view still_casters volume",
    "Streamer": "areas backlog lighter place residency",
    "Symmetry": "mirrors",
    "Uploads": "most_texels",
    "View": "flattened_from orthographic perspective",
    "VoxelLight": "at gather optics read read_packed",
    "VoxelMesh": "grouping",
    "Watcher": "by_cell has_news follows_paging take_background",
    "World": "has_custom_derived total_writes warm_up_jobs",
}
# Likewise arguments. Each has a default, and comes last or is given by keyword.
INTERNAL_ARGUMENTS = {
    "Buffer": "rotating",
    "Client": "mappings",
    "Entry": "patch",
    "GlbWriter.add_node": "light weights",
    "Numeric": "parse",
    "Server": "mappings",
    "Session.sculpt": "rounding",
    "Source": "usual",
    "Stage.build_voxels": "game",
    "View": "flattened_from",
    "World.add_system": "wakers",
    "write_atomic": "draft_name",
}
OLD_MEMBERS = ("add_to_veil", "copies", "dress", "veils")  # pinned, and left out of the reference
HEADER = f"""# API reference

Every name listed here keeps working in later releases, with the arguments shown. Anything else is
internal, even where it can be imported. A class shown without arguments is one that the engine
makes for you. `help()` gives the full docstrings.

So does every old spelling in `tecs/aliases.py` and `voxolith/aliases.py`, and every name in the
`__all__` of {", ".join(f"`{name}`" for name in FURTHER_MODULES)}.

So do {", ".join(f"`{name}`" for name in (*FURTHER_NAMES, *REACHED))}.
The pytest fixtures are in [Testing](testing.md).

<!-- Written by tools/api_reference.py -->
"""


def _is_ours(thing: Any) -> bool:
    return getattr(thing, "__module__", "").split(".")[0] in ("tecs", "voxolith")


def _assigned(cls: type) -> list[str]:
    """Return the attributes that the class's own `__init__` assigns."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(vars(cls)["__init__"])))
    except (KeyError, OSError, TypeError):  # none, or a generated one
        return []
    stored = (
        n for n in ast.walk(tree) if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)
    )
    return [node.attr for node in stored if getattr(node.value, "id", "") == "self"]


def members(cls: type) -> dict[str, Any]:
    """Return a class's public members; None stands for a plain attribute."""
    found: dict[str, Any] = {}
    for base in filter(_is_ours, reversed(cls.__mro__)):
        found |= dict.fromkeys([*inspect.get_annotations(base), *_assigned(base)])
        for name, value in vars(base).items():
            is_method = isinstance(value, (classmethod, staticmethod)) or inspect.isfunction(value)
            has_doc = isinstance(value, property | Assignable) and value.__doc__
            found[name] = getattr(cls, name) if is_method else value if has_doc else None
    hidden = " ".join(INTERNAL.get(base.__name__, "") for base in cls.__mro__).split()
    return {name: value for name, value in found.items() if name[0] != "_" and name not in hidden}


def _default(value: Any) -> str:
    if isinstance(value, Role):
        return f"Role({value.id!r}, ...)"
    text = str(value) if isinstance(value, enum.Enum) else repr(value)
    return "..." if "<" in text or value is dataclasses.MISSING else text


def _is_made_for_you(cls: type) -> bool:
    package = cls.__module__.partition("._")[0]
    return cls.__name__ in MADE_FOR_YOU or f"{package}.{cls.__name__}" in MADE_FOR_YOU


def parameters(name: str, thing: Any) -> list[str] | None:
    """Return what a call takes, as it would be written, or None if it is not called."""
    thing = inspect.unwrap(thing) if callable(thing) else thing
    if not (inspect.isfunction(thing) or inspect.ismethod(thing) or inspect.isclass(thing)):
        return None
    if inspect.isclass(thing) and (
        issubclass(thing, (enum.Enum, Exception)) or _is_made_for_you(thing)
    ):
        return None
    written: list[str] = []
    is_method = "." in name and inspect.isfunction(thing)
    hidden = INTERNAL_ARGUMENTS.get(name, "").split()
    for p in list(inspect.signature(thing).parameters.values())[is_method:]:
        if p.name.startswith("_") or p.name in hidden:
            continue
        if p.kind is p.KEYWORD_ONLY and not any(word.startswith("*") for word in written):
            written.append("*")
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        written.append(stars + p.name + ("" if p.default is p.empty else f"={_default(p.default)}"))
    return written


def _with_members(module: str, item: str) -> Iterator[tuple[str, str, Any]]:
    thing = getattr(importlib.import_module(module), item)
    if not inspect.ismodule(thing):
        yield module, item, thing
    for member, value in members(thing).items() if inspect.isclass(thing) else ():
        yield module, f"{item}.{member}", value


def public(modules: Iterable[str]) -> Iterator[tuple[str, str, Any]]:
    """Yield each public thing as (module, dotted name, the thing)."""
    for module in modules:
        for item in sorted(importlib.import_module(module).__all__, key=str.lower):
            yield from _with_members(module, item)


def signatures() -> dict[str, list[str] | None]:
    everything = list(public((*MODULES, *FURTHER_MODULES)))
    for dotted in FURTHER_NAMES:
        everything += _with_members(*dotted.rsplit(".", 1))
    found = {f"{module}.{name}": parameters(name, thing) for module, name, thing in everything}
    for path, cls in REACHED.items():
        found[path] = parameters(path, members(cls)[path.rpartition(".")[2]])
    return found


def still_accepts(old, new):
    """Whether every call that fitted the old parameters means the same with the new ones."""
    if old is None or new is None:
        return old is None

    def split(words):
        end = next((i for i, word in enumerate(words) if word.startswith("*")), len(words))
        return words[:end], set(words[end:]) - {"*"}

    def serves(was, now):
        return was == now or now.startswith(f"{was}=")

    (old_places, old_keywords), (places, keywords) = split(old), split(new)
    rest = [*places[len(old_places) :], *keywords]
    starred = any(word[0] == "*" != word[1] for word in old_keywords)
    return (
        (len(places) == len(old_places) if starred else len(places) >= len(old_places))
        and all(map(serves, old_places, places))
        and all(any(serves(was, now) for now in rest) for was in old_keywords)
        and all("=" in now or now in old_keywords or now.startswith("*") for now in rest)
    )


def breaks(pinned: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [
        name for name, was in pinned.items() if name not in now or not still_accepts(was, now[name])
    ]


def _summary(thing: Any) -> str:
    has_own = (
        inspect.isroutine(thing)
        or isinstance(thing, property | Assignable)
        or (inspect.isclass(thing) and _is_ours(thing))
    )
    text = " ".join((thing.__doc__ or "").split("\n\n")[0].split()) if has_own else ""
    return "" if re.match(r"\w+\(", text) else text.replace("|", "\\|")


def reference() -> str:
    lines, module_now, shown, fields = [HEADER.rstrip()], "", {}, []
    rows: list[tuple[str, str, Any, list[str]]] = []
    for module, name, thing in public(MODULES):
        if name.partition(".")[2] in OLD_MEMBERS:
            continue
        owner = name.partition(".")[0]
        if "." in name and thing is None:
            fields.append(name.partition(".")[2])
        elif "." not in name:
            rows.append((module, name, thing, fields := []))
        elif shown.setdefault(id(getattr(thing, "__func__", thing)), (module, owner)) == (
            module,
            owner,
        ):
            rows.append((module, name, thing, []))
    for module, name, thing, attributes in rows:
        if module != module_now:
            lines += ["", f"## {(module_now := module)}", "", "| Name | Meaning |", "| --- | --- |"]
        taken = parameters(name, thing)
        call = "" if taken is None else f"({', '.join(taken)})"
        more = [a for a in attributes if a not in {word.split("=")[0] for word in taken or ()}]
        has = f" Has {', '.join(f'`{a}`' for a in more)}." if more else ""
        lines.append(f"| `{name}{call}` | {(_summary(thing) + has).strip()} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
    pinned = signatures()
    released = json.loads(PINNED.read_text()) if PINNED.exists() else {}
    if broken := breaks(released, pinned):
        raise SystemExit(f"Released programs would break on: {', '.join(broken)}")
    entries = (f"{json.dumps(name)}: {json.dumps(pinned[name])}" for name in sorted(pinned))
    PINNED.write_text("{\n" + ",\n".join(entries) + "\n}\n")
