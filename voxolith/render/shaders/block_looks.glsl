// What a value that is a block looks like. The layout is in _block_looks.py.
uniform isamplerBuffer u_block_looks;
uniform float u_block_time;  // the game's, starting again each hour

#ifdef VERTEX
struct Look {
    int row;  // its first texel, or 0 for a value that is drawn as a plain role
    int flags;
    float sway;
};

Look look_of(int value) {
    int row = 1 + LOOK_TEXELS * value;
    if (value >= texelFetch(u_block_looks, 0).x) return Look(0, 0, 0.0);
    ivec2 words = texelFetch(u_block_looks, row).xy;
    return Look(words.x == 0 ? 0 : row, words.x, intBitsToFloat(words.y));
}

// Returns where the frame that is due starts, or 0. `image` is 0, 1 or 2: side, top or bottom.
int picture_of(Look look, int image) {
    if (look.row == 0) return 0;
    ivec2 strip = texelFetch(u_block_looks, look.row + 3 + image).xy;
    ivec2 pace = texelFetch(u_block_looks, look.row + 2).xy;
    return strip.x + strip.y * (int(u_block_time * intBitsToFloat(pace.y) + 1e-3) % pace.x);
}

// For a cube's face: the image in bits 0 and 1, then whether to swap u and v, flip u, and flip v.
int turn_of(Look look, int face) {
    return texelFetch(u_block_looks, look.row + 1).x >> 5 * face & 31;
}

// How fast a liquid's picture slides, in cells a second.
float flow_of(Look look) {
    return intBitsToFloat(texelFetch(u_block_looks, look.row + 1).y);
}
#endif

// Gusts that roll over the land, never longer than 1. Their lengths divide the render origin's
// step and their periods the clock's, so neither shows when it jumps.
vec2 wind_at(vec3 position, float time) {
    vec3 waves = position * mat3(37.0, 0.0, 23.0, 131.0, 41.0, -59.0, -97.0, 53.0, 171.0) / 512.0;
    vec3 swing = sin(6.2831853 * (waves - fract(time / vec3(4.0, 1.5, 2.4))));
    return vec2(0.58 * swing.x + 0.27 * swing.y, 0.25 * swing.x + 0.27 * swing.z);
}
