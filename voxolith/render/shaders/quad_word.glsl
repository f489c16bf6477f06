// What a quad's second word says of its face.
const float OPENNESS[4] = float[4](1.0, 0.66, 0.48, 0.33);

vec3 unit(int axis) {
    return vec3(equal(ivec3(axis), ivec3(0, 1, 2)));
}

vec3 normal_of(int word) {
    int face = word >> FACE_BIT & 7;
    return unit(face >> 1) * float(1 - 2 * (face & 1));
}

// At the four corners.
vec4 openness_of(int word) {
    ivec4 shut = ivec4(word) >> (OCCLUSION_BIT + ivec4(0, 2, 4, 6)) & 3;
    // Choosing is cheaper than indexing, for which a software renderer goes to memory.
    bvec4 is_odd = bvec4(shut & 1);
    vec4 lighter = mix(vec4(OPENNESS[0]), vec4(OPENNESS[1]), is_odd);
    vec4 darker = mix(vec4(OPENNESS[2]), vec4(OPENNESS[3]), is_odd);
    return mix(lighter, darker, bvec4(shut & 2));
}
