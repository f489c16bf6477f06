"""The columns of the tables that the kernels share with Python."""

# A row of playback state. Each of the two layers is CLIP, TIME, SPEED, LOOP; the second fades out.
CLIP, TIME, SPEED, LOOP, LAYER = range(5)
PLAYING, FADE, FADED, STALE, SHEARPROOF, PLACEMENT = range(2 * LAYER, 2 * LAYER + 6)
STATE_SIZE = PLACEMENT + 10

NO_CLIP, HELD_POSE = -1, -2  # values of CLIP
PAUSED, RUNNING, ENDED = range(3)  # values of PLAYING; a fade goes on after its clip has ended

# A row of the channel table. LAST is the number of the last key.
TIMES, LAST, VALUES, TARGET, WIDTH, MODE, TURNS = range(7)
STEP, LINEAR, CUBICSPLINE = range(3)  # values of MODE

# What one call counts: instances posed, still moving, with a negative speed, stretched unevenly.
POSED, MOVING, BACKWARDS, STRETCHED = range(4)

TRS = 10  # a pose holds position, rotation and scale for each node, and then the morph weights
