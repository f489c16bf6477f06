vec3 srgb(vec3 color) {
    color = clamp(color, 0.0, 1.0);
    vec3 curve = 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055;
    return mix(color * 12.92, curve, greaterThan(color, vec3(0.0031308)));
}

// What an opaque surface writes: linear light, or with DIRECT the finished pixel.
vec3 written(vec3 color) {
#ifdef DIRECT
    if (u_tonemap.w > 0.0) return srgb(color * u_tonemap.x);
#endif
    return color;
}
