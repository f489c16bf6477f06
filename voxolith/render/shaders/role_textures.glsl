// Samples the images that _textures.py packs: the nearest texel, blended between two mipmap levels.
uniform isamplerBuffer u_textures;

int texture_word(int at) {
    return texelFetch(u_textures, at).x;
}

#ifdef VERTEX
// Returns where a face's image starts, or 0, then its width and height.
ivec3 image_on(int value, int face) {
    if (value >= texture_word(0)) return ivec3(0, 1, 1);
    int start = texture_word(1 + 3 * value + (face >> 1 == 1 ? face - 1 : 0));
    return start == 0 ? ivec3(0, 1, 1) : ivec3(start, texture_word(start), texture_word(start + 1));
}

#else
vec4 texel_of(ivec3 image, int level, vec2 within) {
    ivec2 size = max(image.yz >> level, 1), at = min(ivec2(within * vec2(size)), size - 1);
    int word = texture_word(image.x + texture_word(image.x + 2 + level) + at.y * size.x + at.x);
    vec4 color = vec4(ivec4(word) >> ivec4(0, 8, 16, 24) & 255) / 255.0;
    vec3 curved = pow((color.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(mix(curved, color.rgb / 12.92, lessThan(color.rgb, vec3(0.04045))), color.a);
}

// `cells` is the position on a quad of `size` cells. Antialiasing can put it a little outside.
vec4 image_color(ivec3 image, vec2 cells, vec2 size) {
    vec2 across = dFdx(cells) * vec2(image.yz), down = dFdy(cells) * vec2(image.yz);
    if (image.x == 0) return vec4(1.0);
    float last = floor(log2(float(max(image.y, image.z)) + 0.5));
    float level = min(0.5 * log2(max(max(dot(across, across), dot(down, down)), 1.0)), last);
    vec2 within = fract(clamp(cells, vec2(0.0), size - 1e-4));
    vec4 color = texel_of(image, int(level), within);
    if (fract(level) > 0.0) color = mix(color, texel_of(image, int(level) + 1, within), fract(level));
    return color;
}
#endif
