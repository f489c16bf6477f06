"""Fonts and colours. The fonts come with imgui-bundle, or from the system for other scripts."""

import os
from pathlib import Path

import imgui_bundle
from imgui_bundle import imgui

FONT_SIZE = 15.0
_BUNDLED = Path(imgui_bundle.__file__).parent / "assets" / "fonts"
_WINDOWS = Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts")
# The first of each group that exists is added: one for many alphabets, and those for East Asia.
_FALLBACKS: list[list[str | Path]] = [
    [
        "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
        "/usr/share/fonts/dejavu-sans-fonts/DejaVuSans.ttf",
        "/usr/share/fonts/TTF/DejaVuSans.ttf",
        _WINDOWS / "segoeui.ttf",
    ],
    [
        "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
        "/usr/share/fonts/noto-cjk/NotoSansCJK-Regular.ttc",
        "/usr/share/fonts/google-noto-sans-cjk-fonts/NotoSansCJK-Regular.ttc",
        "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc",
        "/usr/share/fonts/truetype/droid/DroidSansFallbackFull.ttf",
        "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
        _WINDOWS / "msyh.ttc",
    ],
    [_WINDOWS / "malgun.ttf"],
]

_SHADES = {
    "#dfe3ea": "text input_text_cursor",
    "#8790a0": "text_disabled",
    "#1e2128": "window_bg tab scrollbar_bg",
    "#16181d": "menu_bar_bg title_bg title_bg_collapsed",
    "#262a33": "popup_bg",
    "#2e333e": "frame_bg title_bg_active table_header_bg",
    "#363c49": "button border separator tab_selected scrollbar_grab",
    "#454d5e": "button_hovered frame_bg_hovered header_hovered tab_hovered scrollbar_grab_hovered",
    "#2f5c9c": "header header_active frame_bg_active text_selected_bg checkbox_selected_bg",
    "#3d7bd6": "button_active slider_grab tab_selected_overline plot_histogram",
    "#8fbaf7": "check_mark slider_grab_active nav_cursor plot_lines",
}


def apply() -> None:
    """Give the current context its fonts and colours."""
    _add_fonts()
    imgui.style_colors_dark()
    style = imgui.get_style()
    style.font_size_base = FONT_SIZE
    style.window_rounding = style.window_border_size = 0
    style.frame_rounding = style.grab_rounding = style.tab_rounding = style.popup_rounding = 3
    style.window_padding, style.frame_padding = imgui.ImVec2(8, 8), imgui.ImVec2(6, 4)
    style.item_spacing, style.scrollbar_size = imgui.ImVec2(6, 5), 11
    for shade, names in _SHADES.items():
        red, green, blue = (part / 255 for part in bytes.fromhex(shade[1:]))
        for name in names.split():
            if name in imgui.Col_.__members__:
                style.set_color_(imgui.Col_[name], imgui.ImVec4(red, green, blue, 1))
    style.set_color_(imgui.Col_.modal_window_dim_bg, imgui.ImVec4(0, 0, 0, 0.5))


def _add_fonts() -> None:
    fonts, text = imgui.get_io().fonts, _BUNDLED / "Roboto" / "Roboto-Regular.ttf"
    if text.is_file():
        fonts.add_font_from_file_ttf(str(text), FONT_SIZE)
    else:
        fonts.add_font_default()
    icons: list[str | Path] = [_BUNDLED / "Font_Awesome_6_Free-Solid-900.otf"]
    for group, size in [(icons, FONT_SIZE - 2), *((group, FONT_SIZE) for group in _FALLBACKS)]:
        if path := next((path for path in group if os.access(path, os.R_OK)), None):
            merged = imgui.ImFontConfig()
            merged.merge_mode = True
            fonts.add_font_from_file_ttf(str(path), size, merged)
