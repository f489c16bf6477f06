// What the medium that the camera is in does to the light on its way to the eye. See _medium.py.
// Include it after light_volume.glsl. A density of 0 means that the camera is in none.
// It looks nothing up in the volume: with a third look-up in a shader, Mesa's software renderer may
// never finish compiling.

// The depths of the boundary: 1 / the first way out, 1 / the first way in, the last out, the last in.
uniform sampler2D u_medium_depths;

const float NO_BOUNDARY = 1e4;
const float OFF_COLOR_ABSORPTION = 1.6;  // what a channel that the medium lacks loses besides, by density
const float LIGHT_PATH = 2.5;            // light has come this far through it before it meets anything

// This pixel's ray. It is in the medium up to `ends.x`, and again from `ends.y` to `ends.z`.
struct MediumRay {
    bool is_wet;  // whether it starts in the medium; if not, the rest means nothing
    vec3 direction;
    vec3 ends;
};

// It comes from the pixel and not from a surface, whose position is wild where it is seen edge on.
MediumRay medium_ray() {
    if (u_medium_color.w <= 0.0) return MediumRay(false, vec3(0.0), vec3(0.0));
    vec2 at = 2.0 * gl_FragCoord.xy / vec2(textureSize(u_medium_depths, 0)) - 1.0;
    vec3 way = u_forward.xyz + u_right.xyz * at.x * u_right.w + u_up.xyz * at.y * u_up.w;
    vec3 start = way * u_medium_look.w;
    bool in_box = all(greaterThanEqual(start, u_medium_lo.xyz)) && all(lessThanEqual(start, u_medium_hi.xyz));
    bool is_wet = in_box && dot(start, u_medium_plane.xyz) < u_medium_plane.w;

    vec4 depths = texelFetch(u_medium_depths, ivec2(gl_FragCoord.xy), 0);
    vec2 firsts = 1.0 / max(depths.xy, 1.0 / NO_BOUNDARY);
    float last_out = depths.z > depths.w ? depths.z : NO_BOUNDARY;
    return MediumRay(is_wet, normalize(way), vec3(firsts.x, max(firsts.x, firsts.y), last_out) * length(way));
}

bool lies_in_medium(MediumRay ray, float range) {
    return ray.is_wet && ray.ends.x > 0.97 * range;
}

// The share of the daylight that gets down to this height above the eye.
float daylight_at(float height) {
    return exp(-u_medium_color.w * max(u_medium_lo.w - height, 0.0));
}

// What a white thing would show that floats where this light is.
vec3 light_in_medium(Glow glow) {
    vec3 daylight = ambient_on(vec3(0.0, 1.0, 0.0)) + 0.5 * u_sun_color.rgb * max(u_sun_direction.y, 0.0);
    vec3 light = daylight * glow.sky + 0.5 * glow.block + u_volume_light.x;
    return mix(vec3(1.0), light, u_medium_look.y) + u_medium_look.x;
}

struct MediumHaze {
    vec3 passed;     // the share of what lies behind that is seen
    vec3 scattered;  // the medium's own light
};

MediumHaze medium_haze(MediumRay ray, float range) {
    if (!ray.is_wet) return MediumHaze(vec3(1.0), vec3(0.0));
    vec3 ends = min(ray.ends, range), color = u_medium_color.rgb;
    float wet = ends.x + max(ends.z - ends.y, 0.0), density = u_medium_color.w;
    vec3 lacking = 1.0 - sqrt(color / max(max(color.r, color.g), max(color.b, 1e-4)));
    float clear = exp(-density * wet);
    vec3 tint = exp(-density * OFF_COLOR_ABSORPTION * lacking * (wet + LIGHT_PATH));
    Glow glow = glow_of(u_medium_levels);
    glow.sky = min(glow.sky, daylight_at(0.0)) * exp2(1.3 * ray.direction.y);  // it comes from above
    return MediumHaze(tint * clear, color * light_in_medium(glow) * (1.0 - clear));
}

// The slope of the ripples along x and z. Their lengths divide the render origin's step, and their
// periods the clock's, so neither shows when it jumps.
vec2 medium_ripples(vec2 place) {
    const vec4 ALONG_X = vec4(83.0, -151.0, 59.0, 337.0) / 512.0, ALONG_Z = vec4(47.0, 101.0, -241.0, 173.0) / 512.0;
    vec4 turns = 2.0 * (place.x * ALONG_X + place.y * ALONG_Z) - fract(u_medium_look.z / vec4(5.0, 4.0, 3.0, 2.4));
    vec4 swing = cos(6.2831853 * turns + 1.1 * sin(6.2831853 * turns.wxyz));
    vec4 weights = swing * vec4(2.6, 1.3, 0.8, 0.4);
    return vec2(dot(weights, ALONG_X), dot(weights, ALONG_Z));
}

// How they tilt the boundary where the ray first leaves. Far off they are finer than pixels, and fade.
vec3 boundary_tilt(MediumRay ray) {
    vec3 exit = u_eye.xyz + ray.direction * ray.ends.x;
    vec2 slope = medium_ripples(exit.xz + exit.y) / (1.0 + 12.0 * ray.ends.x * u_eye.w);
    return vec3(slope.x, 0.0, slope.y);
}

// Ripples gather the sunlight into a net. Returns a factor on it, whose mean is about 1.
float medium_caustics(vec3 position, float range) {
    vec2 slope = medium_ripples(position.xz + position.y * vec2(0.5, -0.5));
    vec2 lines = 1.0 - min(abs(vec2(slope.x + slope.y, slope.x - slope.y)) * 3.0, 1.0);
    float net = 0.66 + 1.1 * dot(lines * lines, lines);
    return mix(net, 1.0, smoothstep(0.04, 0.25, range * u_eye.w));
}

// The boundary from inside, premultiplied: a window where it is seen head on, and a mirror of the
// depths where it is grazed. `normal` faces the eye. Other water, such as a fall, looks as it did.
vec4 boundary_from_within(vec4 from_outside, vec3 position, vec3 normal, vec4 color, Glow glow) {
    MediumRay ray = medium_ray();
    bool is_edge_on = dot(ray.direction, normal) > -0.02;
    if (!ray.is_wet || !(is_edge_on || lies_in_medium(ray, 0.93 * distance(position, u_eye.xyz)))) return from_outside;
    vec3 tilt = boundary_tilt(ray);
    float mirrored = 1.0 - smoothstep(0.2, 0.62, -dot(normalize(normal + 0.25 * tilt), ray.direction));
    float alpha = mix(0.3 * clamp(color.a, 0.0, 1.0), 0.94, mirrored * abs(normal.y));

    vec3 light = color.rgb * light_in_medium(glow) * alpha;
    float glint = max(dot(normalize(ray.direction - 0.4 * tilt), u_sun_direction.xyz), 0.0);
    light += u_sun_color.rgb * (glow.sky * glow.sky * (1.6 * pow(glint, 160.0) + 0.14 * pow(glint, 10.0)));
    MediumHaze haze = medium_haze(ray, ray.ends.x);
    return vec4(light * haze.passed + haze.scattered * alpha, alpha);
}
