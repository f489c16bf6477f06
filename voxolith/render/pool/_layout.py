"""What the store, the kernel and `pooled_quad.glsl` agree on.

A list is texels of four words. First come runs of quads: a chunk's corner; and twice what to add to
a quad's place in the list to find its record, plus 1 if that is among the recent ones. Then each
BLOCK quads have two words: the last run that starts before them, and a bit for each start.
"""

# A part's row. CORNER starts an (x, y, z) in cells. A free row has no GROUPS.
CORNER, BANK, LENGTH, GROUPS, BLENDED, MARGIN, SIGHT, START, RECENT, PART_WORDS = 0, *range(3, 12)
MARGIN_STEPS = 16  # to a cell

# A view's rows, about the render origin: six planes, the eye, and the way in which depth grows.
EYE, FORWARD, VIEW_ROWS = 6, 7, 8
# What a list holds, and whether it is for a camera and not the sun, as bits.
WITH_BLENDED, FRONTS_ONLY, FROM_EYE = 1, 2, 4

# A draw's row: its bank, its quads in the list, and the middle of its first chunk.
DRAW_BANK, DRAW_FIRST, DRAW_END, DRAW_MIDDLE, DRAW_WORDS = 0, 1, 2, 3, 6

BLOCK = 32
MAX_QUADS = 1 << 30

# Occlusion. Round the eye stand LAYERS square walls, a block apart, each of four sides. A side has
# WEDGES columns, which reach a little past its corners, and a column has a bit for each elevation.
LAYERS, WEDGES, WIDEST = 96, 160, 1.25
# The chunks whose solid blocks are looked at: from so many before the eye's, and so many in all.
BESIDE, ACROSS, BELOW, TALL = 13, 27, 4, 8
