// The moon: a mottled ball, lit from the side that its phase gives.
const vec3 MOON_COLOR = vec3(0.92, 0.95, 1.0);

float moon_albedo(vec3 normal) {
    vec4 broad = noise_at(normal * 2.1 + 7.3, 11u), fine = noise_at(normal * 6.5, 23u);
    float seas = smoothstep(0.44, 0.6, 0.75 * broad.x + 0.25 * fine.x);
    return mix(0.9, 0.42, seas) * (0.86 + 0.28 * fine.y);
}

// Returns its light, with its halo, and the share of the pixel that its disc covers.
vec4 moon_along(vec3 direction) {
    vec3 center = -u_sky_sun.xyz;
    float facing = dot(direction, center), radius = u_sky_moon.x;
    if (facing <= 0.0) return vec4(0.0);
    // It keeps its top towards the pole of the sun's path, unless it stands there.
    vec3 right = cross(center, abs(center.z) < 0.95 ? vec3(0.0, 0.53, -0.85) : vec3(0.0, 1.0, 0.0));
    right = normalize(right);
    vec2 at = vec2(dot(direction, right), dot(direction, cross(right, center))) / radius;
    float out_by = length(at), pixel = u_eye.w / radius;

    float halo = 0.13 / (0.6 + max(out_by * out_by, 1.0)) + 0.022 * exp(-0.2 * out_by);
    vec3 light = vec3(0.55, 0.7, 1.0) * (halo * u_sky_moon.y * u_sky_moon.y * facing);
    float covered = clamp((1.0 - out_by) / pixel + 0.5, 0.0, 1.0);
    if (covered > 0.0) {
        vec3 normal = normalize(vec3(at, sqrt(max(1.0 - out_by * out_by, 0.0))));
        float sunlit = dot(normal.xz, u_sky_moon.zw);
        // Dust throws light back, so a full moon is as bright at its rim as in its middle.
        float shade = clamp(2.0 * sunlit / (abs(sunlit) + normal.z + 0.08), 0.0, 1.0);
        shade = mix(shade, 1.0, smoothstep(0.98, 1.0, u_sky_moon.y));
        light += MOON_COLOR * (moon_albedo(normal) * (shade + 0.005) * covered);
    }
    return vec4(light, covered) * smoothstep(-0.01, 0.02, direction.y);
}
