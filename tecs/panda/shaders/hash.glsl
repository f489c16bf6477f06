// Random numbers and smooth noise from integers, which are the same on every driver.
uint mixed_bits(uint bits) {
    bits = (bits ^ bits >> 16) * 0x7FEB352Du;
    bits = (bits ^ bits >> 15) * 0x846CA68Bu;
    return bits ^ bits >> 16;
}

uint hash_of(vec3 point, uint seed) {
    uvec3 whole = uvec3(ivec3(point) + 1024);
    return mixed_bits((whole.x | whole.y << 11 | whole.z << 22) ^ seed);
}

// Four numbers from 0 to 1.
vec4 bytes_in(uint bits) {
    return (vec4(uvec4(bits) >> uvec4(0u, 8u, 16u, 24u) & 255u) + 0.5) / 256.0;
}

// Four unrelated fields from 0 to 1, whose features are one unit wide.
vec4 noise_at(vec3 point, uint seed) {
    vec3 corner = floor(point), share = smoothstep(0.0, 1.0, point - corner);
    vec4 total = vec4(0.0);
    for (int i = 0; i < 8; i++) {
        vec3 far = vec3(i & 1, i >> 1 & 1, i >> 2), weights = mix(1.0 - share, share, far);
        total += bytes_in(hash_of(corner + far, seed)) * weights.x * weights.y * weights.z;
    }
    return total;
}
