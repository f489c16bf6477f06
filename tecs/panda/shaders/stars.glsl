// Stars stand near the points of a grid on a cube, so a pixel need ask only the four around it.
// Each is a bell curve no narrower than a pixel: wherever it falls, its pixels sum to the same light.
const float STAR_PIXELS = 0.62;      // the curve's standard deviation,
const float LEAST_STAR_SIZE = 5e-4;  // and the least, in radians

// `cells` is half the cube's side. A share `kept` of the grid's points have a star.
vec3 star_grid(vec3 direction, vec3 forward, float cells, float kept, float size, uint seed) {
    vec3 lengths = abs(direction);
    int axis = lengths.x >= max(lengths.y, lengths.z) ? 0 : lengths.y >= lengths.z ? 1 : 2;
    vec3 outwards = vec3(equal(ivec3(axis), ivec3(0, 1, 2)));
    vec3 on_cube = direction * (cells / dot(lengths, outwards));
    vec3 corner = floor(on_cube + 0.5 * outwards), light = vec3(0.0);
    float ahead = dot(direction, forward);
    for (int i = 0; i < 4; i++) {
        vec3 point = corner + outwards.yzx * float(i & 1) + outwards.zxy * float(i >> 1);
        uint bits = hash_of(point, seed);
        vec4 place = bytes_in(bits), look = bytes_in(mixed_bits(bits));
        // The grid is closer towards the cube's corners, so fewer points there are kept.
        float nearness = cells * inversesqrt(dot(point, point));
        float present = step(place.w, kept * nearness * nearness * nearness);
        vec3 apart = normalize(point + (place.xyz - 0.5) * 0.55 * nearness) - direction;
        apart = (apart - direction * (dot(apart, forward) / ahead)) / ahead;  // as the screen has it
        float curve = exp(-0.5 * dot(apart, apart) / (size * size));
        float strength = 0.018 / (look.x + 0.018);  // a few are bright, and most are faint
        vec3 color = mix(vec3(0.65, 0.8, 1.0), vec3(1.0, 0.8, 0.6), look.y * look.y);
        light += color * (present * strength * curve);
    }
    return light;
}

// `sky` is the color that they must show against.
vec3 stars_along(vec3 direction, vec3 sky) {
    float glare = dot(sky, vec3(0.3, 0.5, 0.2));
    float seen = (1.0 - smoothstep(0.01, 0.11, glare)) * smoothstep(0.0, 0.15, direction.y);
    if (seen <= 0.0) return vec3(0.0);
    mat3 axes = mat3(u_sky_star_x.xyz, u_sky_star_y.xyz, u_sky_star_z.xyz);
    vec3 forward = u_forward.xyz * axes;
    direction *= axes;
    uint seed = mixed_bits(uint(u_sky_star_z.w) + 1u);
    float density = u_sky_star_y.w, size = max(STAR_PIXELS * u_eye.w, LEAST_STAR_SIZE);

    // The galaxy: a mottled band with a dark lane, in which faint stars crowd.
    vec4 mottle = 0.6 * noise_at(direction * 5.0, seed) + 0.4 * noise_at(direction * 13.0, ~seed);
    float across = dot(direction, vec3(0.36, 0.8, 0.48)) + 0.16 * (mottle.x - 0.5);
    float band = exp(-across * across * 36.0) * (0.2 + 2.4 * mottle.y * mottle.y);
    band *= 1.0 - exp(-across * across * 700.0) * mottle.z;
    vec3 faint = mix(vec3(0.45, 0.65, 1.0), vec3(0.95, 0.8, 1.0), mottle.w) * (0.034 * band * density);

    // A star must fit its cell, so the fine grid is left out of a small picture.
    float fits = 1.0 - smoothstep(0.0024, 0.0036, size);
    if (fits > 0.0) faint += star_grid(direction, forward, 48.0, density, size, ~seed) * (fits * (0.13 + 0.7 * band));
    vec3 bright = star_grid(direction, forward, 17.0, density, size, seed) * 2.0 * min(0.003 / size, 1.0);
    return (bright + faint * seen) * seen * u_sky_star_x.w;
}
