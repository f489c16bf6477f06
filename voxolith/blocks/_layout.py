"""The numbers in the tables of blocks."""

AIR, CUBE, CUTOUT, SHAPE, LIQUID = range(5)  # kinds
NO_FORM, CUBE_FORM = 0, 1

# Bits of `attaches`. Bits 0 to 5 say that the value is solid and fills that side of its cell.
FENCE, PANE = 64, 128
ALL_SIDES = 63

SOURCE_HEIGHT = 0.875  # of a liquid's source with none of it above, in cells
