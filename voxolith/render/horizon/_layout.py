"""What far terrain's buffers, their kernels and the shader agree on.

A run's texel has its end in the list; what to add to a quad's place in the list to find its record;
its tile's x and z; and its tile's y with its stride and flags. The index gives the run that holds
every INDEX_STEP-th quad of the list.
"""

from ...horizon import layout

OFFSET_BITS = 20  # of a quad's address; the rest number its buffer
INDEX_STEP = 16
RECENT = 2 * layout.BESIDE_NEAR  # added to the stride of a run that is among the recent quads
