"""Layouts, as relations between rectangles. None depends on a pixel of the picture."""

import itertools
import math
import random
import subprocess
import sys

import numpy as np
import pytest

import tecs
from tecs import ui
from tecs.ui import Anchor, Button, Column, Grid, Label, Panel, Row, Scroll, Spacer, Stack, Widget


def box(width=None, height=None, **options):
    return Widget(width=width, height=height, **options)


def within(inner, outer):
    across = outer.x <= inner.x and inner.right <= outer.right
    return across and outer.y <= inner.y and inner.bottom <= outer.bottom


@pytest.mark.parametrize("scale", [1, 2])
def test_rows_and_columns(app, scale):
    app.ui.scale = scale
    a, b, c, d = box(30, 10), box(50, 20), box(height=6), box(10, 4)
    column = Column(Row(a, b, gap=4), c, d, gap=2, padding=(1, 3, 5, 7))
    app.ui.show(column, anchor="top_left", offset=(0, 0))
    expected = [(1, 8, 30, 10), (35, 3, 50, 20), (1, 25, 84, 6), (38, 33, 10, 4), (0, 0, 90, 44)]
    assert np.array_equal([w.rect for w in (a, b, c, d, column)], np.multiply(expected, scale))


def test_spare_room_is_shared_by_weight_to_the_last_pixel(app):
    fixed, one, two, wide = box(11, 5), box(grow=1), box(grow=2), box(200, 5, grow=1)
    row = Row(fixed, one, two, wide, gap=0, width=311)
    app.ui.show(row)
    assert [w.rect.width for w in row.children] == [11, 33, 67, 200]
    assert wide.rect.right == row.rect.right


def test_alignment_and_spacers(app):
    a, b, c = box(10, 10), box(10, 10), box(10, 10)
    column = Column(a, Row(b, Spacer(), c, width=100), align="end", justify="end", height=90)
    app.ui.show(column)
    assert a.rect.right == c.rect.right == column.rect.right and b.rect.x == column.rect.x
    assert c.rect.bottom == column.rect.bottom


def test_a_grid_lines_up_both_ways(app):
    cells = [box(w, h) for w, h in [(10, 4), (30, 8), (20, 6), (6, 2), (4, 4)]]
    app.ui.show(Grid(*cells, columns=2, gap=1, align="start"), anchor="top_left", offset=(0, 0))
    assert [cell.rect[:2] for cell in cells] == [(0, 2), (21, 0), (0, 9), (21, 11), (0, 16)]


@pytest.mark.parametrize(
    ("anchor", "offset", "corner"),
    [
        ("top_left", None, (12, 12)),
        ("bottom_right", (3, 5), (757, 575)),
        ("bottom", None, (380, 568)),
        ("center", (4, -2), (384, 288)),
        ("right", (-10, 7), (770, 297)),
    ],
)
def test_anchors(app, anchor, offset, corner):
    shown, stacked = box(40, 20), box(40, 20)
    app.ui.show(shown, anchor=anchor, offset=offset)
    app.ui.show(Stack(box(5, 5), Anchor(stacked, anchor, offset=offset)))
    assert shown.rect == stacked.rect == (*corner, 40, 20)


def test_a_hidden_widget_takes_no_room(app):
    a, b = box(10, 10), box(10, 10)
    column = Column(a, b)
    screen = app.ui.show(column, anchor="top_left")
    top = a.rect
    a.visible = False
    assert b.rect == top == column.rect and a.rect == (0, 0, 0, 0)
    screen.close()
    assert b.rect == (0, 0, 0, 0)


def test_text_wraps_to_its_room(app):
    one, many, word = Label("word"), Label("word " * 40), Label("w" * 100)
    beside, button = Label("word " * 40), Button("Go")
    column = Column(one, many, word, Row(beside, button), width=200)
    app.ui.show(column)
    for label in (many, word, beside):
        assert label.rect.height % one.rect.height == 0 and label.rect.height > 4 * one.rect.height
    assert within(button.rect, column.rect) and beside.rect.right < button.rect.x


def test_the_scale_follows_a_large_window():
    for size, scale in (((1280, 720), 1), ((2560, 1440), 1.25), ((3840, 2160), 2)):
        with tecs.App(size, headless=True) as app:
            shown = app.ui.show(box(100, 40)).widget
            assert app.ui.scale == scale and shown.rect[2:] == (100 * scale, 40 * scale)


def test_a_screen_shrinks_to_fit_a_small_window_and_grows_back():
    with tecs.App((320, 180), headless=True) as app:
        buttons = [Button(f"Button {n}") for n in range(8)]
        panel = app.ui.show(Panel(*buttons)).widget
        assert within(panel.rect, ui.Rect(0, 0, 320, 180)) and panel.rect.height > 150
        panel.children = buttons[:1]
        assert buttons[0].rect.height == app.ui.theme.control_height


def test_a_scroll_gives_way_before_anything_shrinks(app):
    rows, done = [Button(f"Row {n}") for n in range(40)], Button("Done")
    scroll = Scroll(Column(*rows))
    panel = app.ui.show(Panel(Label("Worlds"), scroll, done)).widget
    assert panel.rect.height == 600 and done.rect.height == app.ui.theme.control_height
    assert rows[0].rect.y == scroll.rect.y
    scroll.position = math.inf
    assert rows[-1].rect.bottom == scroll.rect.bottom
    assert scroll.position == scroll.rect.y - rows[0].rect.y


def random_tree(rng, depth):
    if not depth or rng.random() < 0.2:
        grow = rng.choice([0, 0, 1])
        return rng.choice([Label, Button, ui.Toggle])("some words " * rng.randint(1, 3), grow=grow)
    children = [random_tree(rng, depth - 1) for _ in range(rng.randint(1, 3))]
    kind = rng.choice([Row, Column, Panel, Grid])
    return kind(*children, **{"columns": 2} if kind is Grid else {})


def flattened(widget):
    return [widget, *(w for child in getattr(widget, "children", ()) for w in flattened(child))]


@pytest.mark.parametrize("seed", range(12))
def test_any_tree_nests_and_a_change_gives_what_a_new_layout_does(seed):
    with tecs.App((1500, 1000), headless=True) as app:
        rng = random.Random(seed)
        widgets = flattened(app.ui.show(Column(random_tree(rng, 3))).widget)
        for _ in range(4):
            app.step()
            leaf = rng.choice([w for w in widgets if hasattr(w, "text")])
            leaf.text = "other " * rng.randint(1, 9)
        changed = [w.rect for w in widgets]
        app.ui.theme = app.ui.theme.replace()  # forgets every size
        assert changed == [w.rect for w in widgets]
        for parent in widgets:
            rects = [child.rect for child in getattr(parent, "children", ())]
            assert all(within(rect, parent.rect) for rect in rects)
            for a, b in itertools.combinations(rects, 2):
                assert a.right <= b.x or b.right <= a.x or a.bottom <= b.y


def test_a_widget_has_one_place_until_its_screen_closes(app):
    label = Label("Here")
    column = Column(label)
    screen = app.ui.show(column)
    for mistake in (lambda: Row(label), lambda: app.ui.show(column), lambda: column.add(label)):
        with pytest.raises(ValueError, match="only one place"):
            mistake()
    with pytest.raises(ValueError, match="cannot hold itself"):
        column.add(column)
    assert column.children == (label,) and len(app.ui.screens) == 1
    screen.close()
    app.ui.show(column).close()
    app.ui.show(Row(label))
    assert label.rect.width and not column.children


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Label(5), TypeError, "text is a string"),
        (lambda: Label(color="reddish"), ValueError, "color is"),
        (lambda: Label(widht=3), TypeError, "widht"),
        (lambda: Label(width=-1), ValueError, "width is from"),
        (lambda: Button("Go", on_click=lambda button: 0), TypeError, r"on_click\(\)"),
        (lambda: ui.Toggle(on_change=lambda: 0), TypeError, r"on_change\(value\)"),
        (lambda: ui.Slider(2), ValueError, "from 0 to 1"),
        (lambda: ui.Slider(minimum=1), ValueError, "below maximum"),
        (lambda: ui.Choice([]), ValueError, "at least one"),
        (lambda: ui.Choice(["a"], "b"), ValueError, "one of"),
        (lambda: ui.Bar(math.nan), ValueError, "finite"),
        (lambda: Column([Label()]), TypeError, r"Put \* before"),
        (lambda: Grid(columns=0), ValueError, "columns"),
        (lambda: Anchor(Label(), "middle"), ValueError, "anchor is one of"),
        (lambda: ui.Image(np.zeros((4, 4, 3))), ValueError, "uint8"),
        (lambda: ui.Image("absent.png"), tecs.AssetError, "absent.png"),
        (lambda: ui.NineSlice(np.zeros((4, 4, 3), np.uint8), 2), ValueError, "no middle"),
        (lambda: ui.Theme(fonts=["absent.ttf"]), tecs.AssetError, "absent.ttf"),
        (lambda: ui.Theme(panel="#000"), TypeError, "Flat or a NineSlice"),
    ],
)
def test_mistakes_raise_at_the_call(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_an_unused_ui_is_not_even_imported_and_its_name_can_be_taken():
    code = """
import sys, tecs
app = tecs.App(headless=True)
app.ui = "mine"
app.step()
assert app.ui == "mine" and not {"tecs.ui", "PIL"} & set(sys.modules)
del app.ui
app.ui.show(sys.modules["tecs.ui"].Label("Hello"))
app.step()
assert "panda3d" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
