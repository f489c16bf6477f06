"""What local lights' kernels, their caller and `lighting.glsl` agree on."""

BINS = 32  # along each of the three axes
GROUP = 128  # lights to a texel of masks

# A light's row. Its place comes first. CONE is its direction times the cone's scale.
RANGE, COLOR, CONE_OFFSET, CONE, OCCLUDED, WORDS = 3, 4, 7, 8, 11, 12
