"""How much a file may ask for. A few kilobytes of scene graph can describe any amount of work."""

MODEL_SIDE = 256  # a coordinate is one byte
MAX_FILE_BYTES = (1 << 31) - 1  # a length is an int32
MAX_CHUNKS = 1_000_000
MAX_KEYS = 1_000_000  # keyframes in all
MAX_FRAMES = 10_000  # that are built to be played
MAX_INSTANCES = 100_000
MAX_VISITS = 500_000  # nodes met on all paths from the root, which also bounds the depth
MAX_VOXELS = 1 << 28  # summed over the instances
MAX_MODEL_BYTES = 1 << 29  # of the result
