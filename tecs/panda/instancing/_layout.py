"""The layout of the copy table. The kernels take these as constants, the shaders as macros."""

from ...gfx import MAX_CASCADES, SKIN_HEADER

PAGE = 64  # copies; the unit of allocation, culling and upload

# A copy has a place and a row, in 32-bit words. All places lie before all rows, so that copies
# which only move touch little memory. A place is the position, and the last entry of the 3x3
# matrix. A row ends with the other eight, from LINEAR.
PLACE_WORDS = 4
TINT, UV_PLACE, UV_ROTATION, SKIN, MORPH, MORPH_COUNT, LINEAR = 0, 4, 8, 9, 10, 11, 12
ROW_WORDS = 20
MOVES_SKIN = 1 << 30  # in MORPH_COUNT

# A copy's flags.
MIRRORED, POSE_MIRRORED, CASTS, PICKABLE = 1, 2, 4, 8

# What a page needs. One whose copies have only MOVED needs part of a cull.
UPLOAD, CULL, BOUND, MOVED = 1, 2, 4, 8

VIEWS = 1 + MAX_CASCADES  # the camera is view 0

COPY_DEFINES = {
    "COPIES": True,
    "PAGE": PAGE,
    "ROW_TEXELS": ROW_WORDS // 4,
    "MOVES_SKIN": MOVES_SKIN,
    "SKIN_HEADER": SKIN_HEADER,
}
