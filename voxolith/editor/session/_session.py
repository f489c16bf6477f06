"""`Session`: one scene being edited. Its parts do the work, and it offers their commands."""

import functools
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from tecs.support import Alias

from ...app import App
from ...world import Box
from ._avatar import Avatar
from ._blocks import BlockCommands
from ._cells import CellEditor, Symmetry
from ._clips import Clip
from ._components import Components
from ._copies import Copies
from ._files import Files, state_folder
from ._games import Games
from ._groups import Groups
from ._history import History, Message
from ._items import Items
from ._models import Models
from ._play import PlayMode
from ._regions import Regions
from ._settings import Settings
from ._terrain import Terrain
from ._transforms import Transforms
from ._voxels import Voxels

P = ParamSpec("P")
R = TypeVar("R")


def _command(
    part: str, method: Callable[Concatenate[Any, P], R]
) -> Callable[Concatenate["Session", P], R]:
    @functools.wraps(method)
    def forward(session: "Session", /, *arguments: P.args, **options: P.kwargs) -> R:
        return method(getattr(session, part), *arguments, **options)

    return forward


class Session:
    """Edits a scene in an app. It starts empty, over the voxels and lighting that the app has.

    Each command is one undo step. One that raises changes nothing. Autosaves go under `state`,
    which by default is the user's folder for such files.
    """

    def __init__(self, app: App, *, state: str | os.PathLike[str] | None = None) -> None:
        folder = state_folder() if state is None else Path(state).absolute()
        self._history = history = History(app)
        self._items = Items(history)
        self._groups = Groups(history, self._items)
        self._transforms = Transforms(history, self._items)
        self._copies = Copies(history, self._items)
        self._models = Models(history, self._items)
        self._components = Components(history, self._items)
        self._cells = cells = CellEditor(history)
        self._voxels = Voxels(history, cells)
        self._blocks = BlockCommands(history, cells)
        self._regions = Regions(history, self._items, self._groups, cells, self._blocks)
        self._terrain = Terrain(history, cells)
        self._settings = Settings(history)
        self._avatar = Avatar(history)
        self._games = Games(history)
        self._play = PlayMode(history, self._avatar, self._games)
        self._files = Files(history, self._items, self._play, self._games, folder)
        self._files.new()

    app: Alias[App] = Alias("_history.app")
    messages: Alias[list[Message]] = Alias("_history.messages")
    revision: Alias[int] = Alias("_history.revision")
    list_revision: Alias[int] = Alias("_history.list_revision")
    playing: Alias[bool] = Alias("_history.playing")
    selection: Alias[tuple[int, ...]] = Alias("_history.selection")
    dirty: Alias[bool] = Alias("_history.dirty")
    undo_label: Alias[str | None] = Alias("_history.undo_label")
    redo_label: Alias[str | None] = Alias("_history.redo_label")
    report = _command("_history", History.report)
    begin = _command("_history", History.begin)
    end = _command("_history", History.end)
    cancel = _command("_history", History.cancel)
    step = _command("_history", History.step)
    undo = _command("_history", History.undo)
    redo = _command("_history", History.redo)

    path: Alias[Path | None] = Alias("_files.path")
    recovery: Alias[Path | None] = Alias("_files.recovery")
    title: Alias[str] = Alias("_files.title")
    changed_on_disk: Alias[list[str]] = Alias("_files.changed_on_disk")
    new = _command("_files", Files.new)
    open = _command("_files", Files.open)
    revert = _command("_files", Files.revert)
    save = _command("_files", Files.save)
    update = _command("_files", Files.update)
    reload = _command("_files", Files.reload)
    autosave = _command("_files", Files.autosave)
    recover = _command("_files", Files.recover)
    discard_recovery = _command("_files", Files.discard_recovery)
    close = _command("_files", Files.close)
    export = _command("_files", Files.export)

    ids: Alias[list[int]] = Alias("_items.ids")
    __contains__ = _command("_items", Items.__contains__)
    item = _command("_items", Items.item)
    item_of = _command("_items", Items.item_of)
    entities = _command("_items", Items.entities)
    item_at = _command("_items", Items.item_at)
    pick_item = _command("_items", Items.pick_item)
    transform = _command("_items", Items.transform)
    bounds = _command("_items", Items.bounds)
    centers = _command("_items", Items.centers)
    select = _command("_items", Items.select)
    asset = _command("_items", Items.asset)
    add_stamp = _command("_items", Items.add_stamp)
    add_instance = _command("_items", Items.add_instance)
    add_light = _command("_items", Items.add_light)
    add_group = _command("_items", Items.add_group)
    add_marker = _command("_items", Items.add_marker)
    add_sensor = _command("_items", Items.add_sensor)
    add_player_start = _command("_items", Items.add_player_start)
    delete = _command("_items", Items.delete)
    rename = _command("_items", Items.rename)
    set = _command("_items", Items.set)
    set_all = _command("_items", Items.set_all)
    shared_values = _command("_items", Items.shared_values)
    to_instance = _command("_items", Items.to_instance)
    to_stamp = _command("_items", Items.to_stamp)

    parent = _command("_groups", Groups.parent)
    children = _command("_groups", Groups.children)
    descendants = _command("_groups", Groups.descendants)
    root_of = _command("_groups", Groups.root_of)
    topmost = _command("_groups", Groups.topmost)
    on_grid = _command("_groups", Groups.on_grid)
    set_parent = _command("_groups", Groups.set_parent)
    group = _command("_groups", Groups.group)
    ungroup = _command("_groups", Groups.ungroup)

    set_transform = _command("_transforms", Transforms.set_transform)
    move = _command("_transforms", Transforms.move)
    turn = _command("_transforms", Transforms.turn)
    mirror = _command("_transforms", Transforms.mirror)
    fit_height = _command("_transforms", Transforms.fit_height)

    copied_items: Alias[int] = Alias("_copies.copied_items")
    duplicate = _command("_copies", Copies.duplicate)
    copy = _command("_copies", Copies.copy)
    cut = _command("_copies", Copies.cut)
    paste = _command("_copies", Copies.paste)

    clips = _command("_models", Models.clips)
    morph_names = _command("_models", Models.morph_names)
    play_clip = _command("_models", Models.play_clip)
    preview_clip = _command("_models", Models.preview_clip)
    is_previewed = _command("_models", Models.is_previewed)
    end_preview = _command("_models", Models.end_preview)
    keep_preview = _command("_models", Models.keep_preview)
    mesh_names = _command("_models", Models.mesh_names)
    show_mesh = _command("_models", Models.show_mesh)
    parts = _command("_models", Models.parts)
    frame_count = _command("_models", Models.frame_count)

    components = _command("_components", Components.components)
    component_names = _command("_components", Components.component_names)
    choices = _command("_components", Components.choices)
    fields = _command("_components", Components.fields)
    set_field = _command("_components", Components.set_field)
    add_component = _command("_components", Components.add_component)
    remove_component = _command("_components", Components.remove_component)

    instance_colors: Alias[dict[str, str]] = Alias("_voxels.instance_colors")
    add_voxels = _command("_voxels", Voxels.add_voxels)
    erase_voxels = _command("_voxels", Voxels.erase_voxels)
    paint_voxels = _command("_voxels", Voxels.paint_voxels)
    fill_box = _command("_voxels", Voxels.fill_box)
    pick_voxel = _command("_voxels", Voxels.pick_voxel)
    add_color = _command("_voxels", Voxels.add_color)
    set_color = _command("_voxels", Voxels.set_color)
    recolor = _command("_voxels", Voxels.recolor)
    set_material = _command("_voxels", Voxels.set_material)
    draw_line = _command("_voxels", Voxels.draw_line)
    flood_fill = _command("_voxels", Voxels.flood_fill)
    has_edits = _command("_voxels", Voxels.has_edits)
    discard_edits = _command("_voxels", Voxels.discard_edits)
    symmetry: Alias[Symmetry] = Alias("_cells.symmetry")
    attach_to_stamps: Alias[bool] = Alias("_cells.attach")

    place_block = _command("_blocks", BlockCommands.place_block)
    set_block_state = _command("_blocks", BlockCommands.set_block_state)
    block_components = _command("_blocks", BlockCommands.block_components)
    set_block_field = _command("_blocks", BlockCommands.set_block_field)

    region: Alias[Box | None] = Alias("_regions.region")
    copied_region: Alias[Clip | None] = Alias("_regions.copied")
    select_region = _command("_regions", Regions.select_region)
    copy_region = _command("_regions", Regions.copy_region)
    cut_region = _command("_regions", Regions.cut_region)
    paste_region = _command("_regions", Regions.paste_region)
    move_region = _command("_regions", Regions.move_region)
    turn_region = _command("_regions", Regions.turn_region)
    mirror_region = _command("_regions", Regions.mirror_region)
    erase_region = _command("_regions", Regions.erase_region)
    fill_region = _command("_regions", Regions.fill_region)
    replace_in_region = _command("_regions", Regions.replace_in_region)
    save_region = _command("_regions", Regions.save_region)

    terrain: Alias[Mapping[str, Any] | None] = Alias("_terrain.terrain")
    terrain_refusal: Alias[str | None] = Alias("_terrain.terrain_refusal")
    set_terrain = _command("_terrain", Terrain.set_terrain)
    remove_terrain = _command("_terrain", Terrain.remove_terrain)
    pick_ground = _command("_terrain", Terrain.pick_ground)
    sculpt = _command("_terrain", Terrain.sculpt)

    lighting: Alias[Mapping[str, Any]] = Alias("_settings.lighting")
    has_camera: Alias[bool] = Alias("_settings.has_camera")
    has_ground: Alias[bool] = Alias("_settings.has_ground")
    set_lighting = _command("_settings", Settings.set_lighting)
    switch_lighting = _command("_settings", Settings.switch_lighting)
    set_quality = _command("_settings", Settings.set_quality)
    store_camera = _command("_settings", Settings.store_camera)
    restore_camera = _command("_settings", Settings.restore_camera)

    game: Alias[Path | None] = Alias("_games.game")
    game_scene: Alias[Path | None] = Alias("_games.game_scene")
    load_game = _command("_games", Games.load_game)

    player: Alias[int | None] = Alias("_avatar.player")
    player_start: Alias[int | None] = Alias("_avatar.player_start")
    player_height: Alias[float] = Alias("_avatar.player_height")
    respawn = _command("_avatar", Avatar.respawn)
    play = _command("_play", PlayMode.play)
    stop = _command("_play", PlayMode.stop)
    run = _command("_play", PlayMode.run)
