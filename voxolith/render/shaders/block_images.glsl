// Samples the pictures that _block_images.py packs. Up close a texel is a square whose edge is one
// pixel soft. Further off the filter becomes trilinear, with more taps along a slanted surface.

vec2 unpacked_size(int word) {
    return vec2(word & 0xffff, word >> 16);
}

vec4 block_texel(int at) {
    return vec4(texelFetch(u_block_looks, at).xxyy >> ivec4(0, 16, 0, 16) & 0xffff);
}

// `uv` and `pixel`, the filter's width, are in whole pictures. The picture repeats within `bounds`
// and is clamped at them, so that its far edge never bleeds in.
vec4 level_color(int picture, int level, vec2 uv, vec2 pixel, vec4 bounds) {
    ivec2 entry = texelFetch(u_block_looks, picture + 1 + level).xy;
    vec2 size = unpacked_size(entry.y);
    vec2 place = clamp(uv * size, bounds.xy * size + 0.5, bounds.zw * size - 0.5) - 0.5;
    vec2 first = floor(place);
    vec2 share = clamp((place - first - 0.5) / clamp(pixel * size, 1e-4, 1.0) + 0.5, 0.0, 1.0);
    vec4 around = vec4(first, first + 1.0);
    ivec4 at = ivec4(around - size.xyxy * floor((around + 0.5) / size.xyxy));
    ivec2 rows = picture + entry.x + at.yw * int(size.x);
    vec4 upper = mix(block_texel(rows.x + at.x), block_texel(rows.x + at.z), share.x);
    vec4 lower = mix(block_texel(rows.y + at.x), block_texel(rows.y + at.z), share.x);
    return mix(upper, lower, share.y) / 65535.0;
}

vec4 picture_color(int picture, vec2 uv, vec4 bounds, float most_taps) {
    vec2 across = dFdx(uv), down = dFdy(uv);
    if (picture == 0) return vec4(1.0);
    ivec2 header = texelFetch(u_block_looks, picture).xy;
    vec2 size = unpacked_size(header.x);
    vec2 spans = vec2(length(across * size), length(down * size));  // texels a pixel
    float longer = max(max(spans.x, spans.y), 1.0), shorter = max(min(spans.x, spans.y), 1.0);
    float taps = min(ceil(longer / shorter - 0.25), most_taps);
    float level = min(log2(max(longer / most_taps, shorter)), float(header.y - 1));
    vec2 stride = (spans.x > spans.y ? across : down) / taps, pixel = abs(across) + abs(down);

    vec4 sum = vec4(0.0);
    int levels = fract(level) > 0.0 ? 2 : 1;
    for (int tap = 0; tap < int(taps); tap++) {
        vec2 at = uv + stride * (float(tap) - 0.5 * (taps - 1.0));
        for (int i = 0; i < levels; i++) {
            float weight = i == 0 ? 1.0 - fract(level) : fract(level);
            sum += weight * level_color(picture, int(level) + i, at, pixel, bounds);
        }
    }
    return sum / taps;
}
