// How much of the sun reaches a point. SHADOW_TAPS is the filter's width in bilinear samples.
#ifdef SHADOW_TAPS
uniform sampler2DShadow u_shadow_atlas;

// A smooth normal is not its triangle's, which may slope more steeply as the sun sees it. Returns
// what must be added to `lift` along the normal, in texels, to clear the triangle. On a flat face
// that is nothing.
vec3 missing_lift(vec3 face, vec3 normal, float lift) {
    float largest = max(abs(face.x), max(abs(face.y), abs(face.z)));
    if (!(largest > 1e-36)) return vec3(0.0);  // a line or a point
    face = normalize(face / largest);
    float agreement = dot(face, normal), facing = dot(face, u_sun_direction.xyz);
    float needed = 0.7072 * float(SHADOW_TAPS + 1) * sqrt(max(1.0 - facing * facing, 0.0)) + 0.1;
    return face * sign(agreement) * max(needed - lift * abs(agreement), 0.0);
}

float sunlight_at(vec3 position, vec3 normal, float range) {
    vec3 face = cross(dFdx(position), dFdy(position));
    vec2 across = vec2(dot(position, u_shadow_right.xyz), dot(position, u_shadow_up.xyz));
    vec4 cascade = vec4(0.0);
    float column = -1.0;
    for (int i = MAX_CASCADES - 1; i >= 0; i--) {
        vec2 from_middle = abs(across - u_cascade(i).xy) * u_cascade(i).z;
        if (float(i) < u_shadow.x && max(from_middle.x, from_middle.y) < 0.5 - 5.0 * u_shadow.z) {
            cascade = u_cascade(i);
            column = float(i);
        }
    }
    if (column < 0.0) return 1.0;

    // Lift the point off its surface by the filter's reach, so that no tap lies beneath the surface.
    float facing = dot(normal, u_sun_direction.xyz);
    float lift = 0.75 * float(SHADOW_TAPS + 1) * sqrt(max(1.0 - facing * facing, 0.0)) + 0.3;
    position += normal * lift * cascade.w;
    position += missing_lift(face, normal, lift) * cascade.w;
    across = vec2(dot(position, u_shadow_right.xyz), dot(position, u_shadow_up.xyz));
    vec2 middle = (across - cascade.xy) * cascade.z + 0.5;
    float depth = (u_shadow_right.w - dot(position, u_sun_direction.xyz)) * u_shadow_up.w;
    depth = min(depth - 1e-6, 0.999999);

    float lit = 0.0;
    for (int tap = 0; tap < SHADOW_TAPS * SHADOW_TAPS; tap++) {
        vec2 offset = vec2(tap % SHADOW_TAPS, tap / SHADOW_TAPS) - 0.5 * float(SHADOW_TAPS - 1);
        vec2 at = middle + offset * u_shadow.z;
        lit += textureLod(u_shadow_atlas, vec3((at.x + column) * u_shadow.w, at.y, depth), 0.0);
    }
    float faded = clamp((range / u_shadow.y - 0.9) * 10.0, 0.0, 1.0);
    return mix(lit / float(SHADOW_TAPS * SHADOW_TAPS), 1.0, faded);
}
#else
float sunlight_at(vec3 position, vec3 normal, float range) {
    return 1.0;
}
#endif
