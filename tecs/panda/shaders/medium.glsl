// What the medium that the camera is in does to the light on its way to the eye. See _medium.py.
// Include it after light_volume.glsl. A density of 0 means that the camera is in none.
struct Haze {
    vec3 passed;     // the share of what lies behind that is seen
    vec3 scattered;  // the medium's own light
};

// The depths of the boundary: 1 / the first way out, 1 / the first way in, the last out, the last in.
uniform sampler2D u_medium_depths;

const float NO_BOUNDARY = 1e4;
const float OFF_COLOR_ABSORPTION = 1.6;  // what a channel that the medium lacks loses besides, by density
const float LIGHT_PATH = 2.5;            // light has come this far through it before it meets anything

bool starts_in_medium(vec3 direction) {
    if (u_medium_color.w <= 0.0) return false;
    vec3 start = direction * (u_medium_look.w / dot(direction, u_forward.xyz));
    bool in_box = all(greaterThanEqual(start, u_medium_lo.xyz)) && all(lessThanEqual(start, u_medium_hi.xyz));
    return in_box && dot(start, u_medium_plane.xyz) < u_medium_plane.w;
}

// How far a ray that starts in the medium goes before it first leaves, and in it altogether.
vec2 lengths_in_medium(vec3 direction, float range) {
    vec4 depths = texelFetch(u_medium_depths, ivec2(gl_FragCoord.xy), 0);
    vec2 firsts = 1.0 / max(depths.xy, 1.0 / NO_BOUNDARY);
    float ahead = dot(direction, u_forward.xyz);
    float last_out = depths.z > depths.w ? depths.z : NO_BOUNDARY;
    vec3 ends = min(vec3(firsts.x, max(firsts.x, firsts.y), last_out) / ahead, range);
    return vec2(ends.x, ends.x + max(ends.z - ends.y, 0.0));
}

// What a white thing would show that floats where this light is.
vec3 light_in_medium(Glow glow) {
    vec3 daylight = ambient_on(vec3(0.0, 1.0, 0.0)) + 0.5 * u_sun_color.rgb * max(u_sun_direction.y, 0.0);
    vec3 light = daylight * glow.sky + 0.5 * glow.block + u_volume_light.x;
    return mix(vec3(1.0), light, u_medium_look.y) + u_medium_look.x;
}

Haze haze_along(vec3 direction, float range) {
    if (!starts_in_medium(direction)) return Haze(vec3(1.0), vec3(0.0));
    float wet = lengths_in_medium(direction, range).y, density = u_medium_color.w;
    vec3 color = u_medium_color.rgb;
    vec3 lacking = 1.0 - sqrt(color / max(max(color.r, color.g), max(color.b, 1e-4)));
    float clear = exp(-density * wet);
    vec3 tint = exp(-density * OFF_COLOR_ABSORPTION * lacking * (wet + LIGHT_PATH));
    Glow glow = glow_at(u_eye.xyz);
    glow.sky *= exp2(1.3 * direction.y);  // daylight comes from above
    return Haze(tint * clear, color * light_in_medium(glow) * (1.0 - clear));
}

// The slope of the ripples along x and z. Their lengths divide the render origin's step, and their
// periods the clock's, so neither shows when it jumps.
vec2 ripples_at(vec2 place) {
    const vec4 ALONG_X = vec4(83.0, -151.0, 59.0, 337.0) / 512.0, ALONG_Z = vec4(47.0, 101.0, -241.0, 173.0) / 512.0;
    vec4 turns = place.x * ALONG_X + place.y * ALONG_Z - fract(u_medium_look.z / vec4(5.0, 4.0, 3.0, 2.4));
    vec4 swing = cos(6.2831853 * turns + 1.1 * sin(6.2831853 * turns.wxyz));
    vec4 weights = swing * vec4(2.6, 1.3, 0.8, 0.4);
    return vec2(dot(weights, ALONG_X), dot(weights, ALONG_Z));
}

// Ripples gather the sunlight into a net. Returns a factor on it, whose mean is about 1.
float caustics_at(vec3 position, vec3 direction, float range) {
    if (!starts_in_medium(direction) || lengths_in_medium(direction, range).x < 0.99 * range) return 1.0;
    vec2 slope = ripples_at(2.0 * (position.xz + position.y * vec2(0.5, -0.5)));
    vec2 lines = 1.0 - min(abs(vec2(slope.x + slope.y, slope.x - slope.y)) * 3.0, 1.0);
    float net = 0.66 + 1.1 * dot(lines * lines, lines);
    return mix(net, 1.0, smoothstep(0.04, 0.25, range * u_eye.w));  // before it is finer than pixels
}

// The boundary from inside, premultiplied: a window where it is seen head on, and a mirror of the
// depths where it is grazed. `normal` faces the eye. Other water, such as a fall, looks as it did.
vec4 boundary_from_within(vec4 from_outside, vec3 position, vec3 normal, vec4 color) {
    vec3 direction = position - u_eye.xyz;
    float range = length(direction);
    direction /= range;
    if (!starts_in_medium(direction) || lengths_in_medium(direction, range).x < 0.9 * range) return from_outside;
    vec2 slope = ripples_at(position.xz + position.y) / (1.0 + 6.0 * range * u_eye.w);
    vec3 rippled = normalize(normal + vec3(slope.x, 0.0, slope.y) * 0.3);
    float mirrored = 1.0 - smoothstep(0.2, 0.62, -dot(rippled, direction));
    float alpha = mix(0.3 * clamp(color.a, 0.0, 1.0), 0.94, mirrored * abs(normal.y));

    Glow glow = glow_at(position + 0.3 * normal);
    vec3 light = color.rgb * light_in_medium(glow) * alpha;
    float glint = max(dot(normalize(direction + (normal - rippled) * 1.5), u_sun_direction.xyz), 0.0);
    light += u_sun_color.rgb * (glow.sky * glow.sky * (1.2 * pow(glint, 90.0) + 0.12 * pow(glint, 8.0)));
    Haze haze = haze_along(direction, range);
    return vec4(light * haze.passed + haze.scattered * alpha, alpha);
}
