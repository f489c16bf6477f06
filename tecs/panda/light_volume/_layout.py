"""How a light volume lies in its buffers, for the shader and for whoever fills it.

Space is a grid of unit cells, in chunks of 32 cubed and bricks of 8 cubed. A hash table leads from
a chunk to an entry for each of its 64 bricks (x fastest), and an entry is one value or a page.

A page has a row for each y and z from 0 to 8, at `y + 9 * z`: one more than the brick has, so that
all eight cells round a point lie on one page. First come the rows' 16-bit values for x from 0 to
7. Then each row has two words: the value at x = 8 with a bit for each cell that is solid, and nine
bits each for the cells whose way to the next one is open along x, along y and along z.
"""

CHUNK_BITS = 5
CHUNK, BRICK = 1 << CHUNK_BITS, 8
BRICKS = (CHUNK // BRICK) ** 3
SPAN = BRICK + 1
ROWS = SPAN * SPAN
PAGE_TEXELS = ROWS + (ROWS + 1) // 2
PAGE_WORDS = 4 * PAGE_TEXELS
TABLE_TEXELS = BRICKS // 4

# A volume has three grids. LIGHT holds four levels of four bits: from the lowest, sky, red, green
# and blue. The others use a page's values alone: a bit for each side that is closed, then a
# decimal digit for how much is filtered of red, of green and of blue. Occluded lights are traced
# through OBSTACLES, and the sun through GLASS.
LIGHT, OBSTACLES, GLASS, GRIDS = range(4)
MOST_LEVEL = OPEN_SKY = 15
HUE_RATIO = 1.3  # between two channels that are one level apart
ALL_SIDES = 63  # from the lowest bit: +x, -x, +y, -y, +z, -z
FILTER_BIT = 6
FILTER_STEPS = 10
DEFAULTS = (OPEN_SKY, 0, 0)  # what each grid holds where nothing has been written

UNCHANGED = -(2**31)  # in place of an entry

RECENT = 1  # the lowest bit of an address
PAGE_STRIDE = 2 * PAGE_TEXELS  # between the addresses of pages

# A key lies in one of two slots. These give a sum for each, which is then mixed.
HASH_FACTORS = ((0x1E3779B1, 0x05EBCA77, 0x42B2AE3D), (0x27D4EB2F, 0x165667B1, 0x7FEB352D))
HASH_SHIFT = 10

VOLUME_FORMAT = (
    ("VOLUME_CHUNK_BITS", CHUNK_BITS),
    ("VOLUME_CHUNK", CHUNK),
    ("VOLUME_BRICK", BRICK),
    ("VOLUME_SPAN", SPAN),
    ("VOLUME_GRIDS", GRIDS),
    ("VOLUME_TABLE_TEXELS", TABLE_TEXELS),
    *(
        (f"VOLUME_HASH_{name}", f"uvec2{pair}")
        for name, pair in zip("XYZ", zip(*HASH_FACTORS, strict=True), strict=True)
    ),
    ("VOLUME_HASH_SHIFT", HASH_SHIFT),
    ("VOLUME_LIGHT", LIGHT),
    ("VOLUME_OBSTACLES", OBSTACLES),
    ("VOLUME_GLASS", GLASS),
    ("VOLUME_MOST_LEVEL", MOST_LEVEL),
    ("VOLUME_HUE_RATIO", HUE_RATIO),
    ("VOLUME_OPEN_SKY", OPEN_SKY),
    ("VOLUME_ALL_SIDES", ALL_SIDES),
    ("VOLUME_FILTER_BIT", FILTER_BIT),
    ("VOLUME_FILTER_STEPS", FILTER_STEPS),
)
