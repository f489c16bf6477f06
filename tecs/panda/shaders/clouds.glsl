// Clouds are heaps on a flat base, one altitude above the eye, whose heights come from the map that
// _cloud_map.py describes. A ray climbs through them in a few steps. Lengths are in altitudes.
uniform sampler2D u_cloud_map;

#ifdef DIRECT
const int CLOUD_STEPS = 8;
#else
const int CLOUD_STEPS = 16;
#endif
const float CLOUD_DEPTH = 0.34;
const float CLOUD_DENSITY = 70.0;
const float CURVATURE = 0.012;  // the layer bends down to meet the horizon

// How far a ray goes to reach this height.
float reach_to(float height, float rise) {
    return 2.0 * height / (rise + sqrt(rise * rise + 2.0 * CURVATURE * height));
}

// The mean of max(f, 0) while f runs evenly from a to b. With it the steps do not show as bands.
float mean_inside(float a, float b) {
    float high = max(max(a, b), 0.0), low = min(a, b);
    return low >= 0.0 ? 0.5 * (a + b) : 0.5 * high * high / (high - low);
}

// How far a point is inside a cloud, from about -1 to 1. `up` is 0 at the base and 1 at the top.
float inside_cloud(vec2 place, float up, float level, out vec2 slope) {
    vec4 map = textureLod(u_cloud_map, place - u_sky_drift.xy, level);
    vec2 fine = place * BILLOW_REPEATS - u_sky_drift.zw + up * vec2(0.031, 0.017);
    float billow = textureLod(u_cloud_map, fine, level + log2(BILLOW_REPEATS)).g;
    float cover = u_sky_clouds.x, span = 0.25 + cover;
    float threshold = mix(0.94 - cover, 1.1, 1.0 - smoothstep(0.0, 0.1, cover)) - 0.3 * smoothstep(0.8, 1.0, cover);
    slope = (2.0 * map.ba - 1.0) * (STEEPEST / MAP_WIDTH / span);
    return (map.r - threshold + 0.24 * (billow - 0.5)) / span - up * (0.3 + 0.7 * up);
}

// Returns their light, and the share of what is behind them that they hide.
vec4 clouds_along(vec3 direction) {
    if (direction.y <= 0.0) return vec4(0.0);
    float near = reach_to(1.0, direction.y);
    float stride = (reach_to(1.0 + CLOUD_DEPTH, direction.y) - near) / float(CLOUD_STEPS);
    float footprint = u_eye.w * near * sqrt(near) * (MAP_SIDE / MAP_WIDTH);
    float level = log2(max(footprint, 0.8 * stride * length(direction.xz) * (MAP_SIDE / MAP_WIDTH)));

    vec3 to_light = u_sky_sun.xyz * (2.0 * u_sky_sun.w - 1.0);
    float towards = max(dot(direction, to_light), 0.0);
    float silver = 0.55 * pow(towards, 8.0) + 2.4 * pow(towards, 70.0);
    // Against the light their edges shine and their bodies darken. At night, stars must show too.
    float body = mix(0.42, 0.88, u_sky_sun.w) * (1.0 - 0.6 * towards * towards * (1.0 - to_light.y));
    // A low sun reaches under them.
    float climb = mix(-0.1, 1.0, smoothstep(0.05, 0.6, to_light.y));
    vec3 skylight = ambient_on(vec3(0.0, 1.0, 0.0));
    vec3 glow = sky_along(normalize(vec3(direction.x, 0.04, direction.z)));
    vec3 shaded = (0.72 * skylight + 0.14 * glow) * mix(0.7, 1.0, smoothstep(-0.2, 0.3, u_sky_sun.y));
    // Around sunset their thin parts catch the red of the horizon, most of all on the sun's side.
    float sunward = 0.5 + 0.5 * dot(direction, u_sky_sun.xyz);
    float dusk = 1.0 - smoothstep(0.06, 0.24, abs(u_sky_sun.y));
    vec3 afterglow = glow * vec3(1.3, 0.9, 0.35) * (dusk * (0.2 + 0.9 * sunward * sunward));

    vec2 slope;
    float before = inside_cloud(direction.xz * (near / MAP_WIDTH), 0.0, level, slope);
    // How much cloud stands on the base here. A ray that meets a side sees only its skin.
    float depth = 0.5 * (before + sqrt(before * before + 0.004));
    float clear = 1.0;
    vec3 light = vec3(0.0);
    for (int i = 1; i <= CLOUD_STEPS; i++) {
        float up = float(i) / float(CLOUD_STEPS);
        vec2 entry_slope = slope;
        float inside = inside_cloud(direction.xz * ((near + stride * float(i)) / MAP_WIDTH), up, level, slope);
        float amount = mean_inside(before, inside);
        float hidden = clear * (1.0 - exp(-CLOUD_DENSITY * amount * min(stride, 0.12)));
        // How much cloud lies towards the light: more if it is deep here, or thickens that way.
        float beyond = depth + 0.1 * dot(entry_slope, to_light.xz) - climb * (0.06 + 0.35 * up);
        float shadow = 1.2 * depth * max(climb, 0.25) + 2.6 * max(beyond + 0.12, 0.0);
        float sunlit = 0.12 + 0.88 * exp(-1.5 * shadow);
        vec3 color = shaded * (1.0 - 0.4 * min(depth, 1.0)) + u_sky_light.rgb * sunlit * (body + silver * sunlit);
        light += (color + afterglow * exp(-9.0 * depth)) * hidden;
        clear -= hidden;
        before = inside;
        if (clear < 0.004) break;
    }
    // The last of what lies behind is hidden too, or the sun would show through any cloud.
    float alpha = min((1.0 - clear) / 0.996, 1.0);
    float haze = 1.0 - exp(-0.012 * near * near);
    light = mix(light, sky_along(direction) * alpha, haze);
    return vec4(light, alpha) * smoothstep(0.0, 0.05, direction.y);
}
