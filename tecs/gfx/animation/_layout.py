"""The columns of the tables that the kernels share with Python."""

# A track: a clip and its clock. A blend's TIME is the fraction of its cycle, and VALUE mixes it.
CLIP, TIME, SPEED, LOOP, VALUE, TRACK = range(6)
OLD = TRACK  # where the track that is fading out starts

# A player: two tracks, then the fade between them. KEEP asks for its pose to be held.
PLAYING, FADE, FADED, STALE, KEEP = range(2 * TRACK, 2 * TRACK + 5)
# The last step took the clock from WAS to HEARD, wrapping LAPS times.
WAS, HEARD, LAPS, JUST_ENDED, PLAYER = range(KEEP + 1, KEEP + 6)

# An instance's state is the player of its base, and then these.
SHEARPROOF, PLACEMENT = range(PLAYER, PLAYER + 2)
STATE_SIZE = PLACEMENT + 10

# A layer is a player, and then these. NAME is 0 in an unused row. LEVEL goes to GOAL, which is 0
# or 1, at a pace that covers the whole way in EASE seconds.
NAME, MASK, WEIGHT, HOLD, LEVEL, GOAL, EASE, LAYER_SIZE = range(PLAYER, PLAYER + 8)

NO_CLIP, HELD_POSE, FIRST_BLEND = -1, -2, -3  # values of CLIP; blend n is FIRST_BLEND - n
PAUSED, RUNNING, ENDED = range(3)  # values of PLAYING; a fade goes on after its clip has ended
REFUSED = -1  # the value of LOOP for a clip that was asked to repeat, and never does
NOT_BEGUN = -1  # the value of HEARD until the first step, so that a marker at 0 is passed

# A joint that code turns. BASIS is a quaternion from the axes of AIM to the joint's own. AIM is a
# quaternion, or a point to look at.
KIND, LIMIT, SHARE, BASIS, AIM, FORWARD, TURN_SIZE = 0, 1, 2, 3, 7, 11, 14
FREE, TURNED, LOOKING = range(3)  # values of KIND

# A row of the channel table. LAST is the number of the last key.
TIMES, LAST, VALUES, TARGET, WIDTH, MODE, TURNS = range(7)
STEP, LINEAR, CUBICSPLINE = range(3)  # values of MODE

# What one call counts: instances posed, players still moving, those with a negative speed, clips
# that ended, nodes shown or hidden, and instances stretched unevenly.
POSED, MOVING, BACKWARDS, ENDS, SWITCHED, STRETCHED = range(6)

# A pose holds position, rotation and scale for each node, then the morph weights, and then the
# visibility of each node that the file hides at some time.
TRS = 10
