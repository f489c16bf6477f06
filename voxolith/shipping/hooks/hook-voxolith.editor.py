"""PyInstaller's hook for the editor, which only a game that imports it gets."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

hiddenimports = collect_submodules("voxolith.editor")
datas = collect_data_files("voxolith.editor")
datas += collect_data_files("imgui_bundle", subdir="assets/fonts")
