// Lambert diffuse and Cook-Torrance (GGX) highlights from the sun, the surroundings and local lights.
// A light's colour is what a white matt surface facing it shows, so the usual 1 / pi is left out.
struct Light {
    vec3 diffuse;
    vec3 specular;
};

// What a surface that is no metal mirrors head on, and the share that this leaves for its body.
#ifdef OWN_REFLECTANCE
#define PLAIN_REFLECTANCE own_reflectance
#define UNMIRRORED (1.0 - max(own_reflectance.r, max(own_reflectance.g, own_reflectance.b)))
#else
#define PLAIN_REFLECTANCE vec3(0.04)
#define UNMIRRORED 0.96
#endif

vec3 reflectance(Surface surface) {
    return mix(PLAIN_REFLECTANCE, surface.color.rgb, surface.metallic);
}

// Of the surroundings. Grazing light is mirrored whatever the colour, less so the rougher it is.
vec3 mirrored_share(Surface surface, vec3 to_eye) {
#ifdef LAMBERT
    return vec3(0.0);
#else
    float smoothness = 1.0 - surface.roughness;
    float edge = 1.0 - clamp(dot(surface.normal, to_eye), 0.0, 1.0), edge5 = edge * edge * edge * edge * edge;
    return mix(reflectance(surface), vec3(1.0), edge5 * smoothness * smoothness);
#endif
}

void add_light(inout Light total, Surface surface, vec3 to_eye, vec3 to_light, vec3 color) {
    float n_l = max(dot(surface.normal, to_light), 0.0);
#ifdef LAMBERT
    total.diffuse += color * n_l;
#else
    vec3 between = to_eye + to_light;
    between *= inversesqrt(max(dot(between, between), 1e-12));
    float n_v = max(dot(surface.normal, to_eye), 1e-4), n_h = max(dot(surface.normal, between), 0.0);
    float a = max(surface.roughness * surface.roughness, 0.002), a2 = a * a;
    float spread = n_h * n_h * (a2 - 1.0) + 1.0;
    float masking = n_l * sqrt(n_v * n_v * (1.0 - a2) + a2) + n_v * sqrt(n_l * n_l * (1.0 - a2) + a2);
    float edge = 1.0 - max(dot(to_eye, between), 0.0), edge5 = edge * edge * edge * edge * edge;
    float lobe = min(0.5 * a2 / (spread * spread * masking), 100.0);
    total.diffuse += color * n_l * UNMIRRORED * (1.0 - edge5);
    total.specular += color * n_l * lobe * mix(reflectance(surface), vec3(1.0), edge5);
#endif
}

#ifdef LIGHT_BINS
uniform isamplerBuffer u_lights;

void add_local_light(inout Light total, Surface surface, vec3 to_eye, int texel) {
    vec4 place = intBitsToFloat(texelFetch(u_lights, texel));
    vec4 color = intBitsToFloat(texelFetch(u_lights, texel + 1));
    vec4 cone = intBitsToFloat(texelFetch(u_lights, texel + 2));  // w: whether it is occluded
    vec3 to_light = place.xyz - surface.position;
    float squared = max(dot(to_light, to_light), 1e-4);
    to_light *= inversesqrt(squared);
    float near_end = squared / (place.w * place.w);
    float within = clamp(color.w - dot(cone.xyz, to_light), 0.0, 1.0);
    float strength = max(1.0 - near_end * near_end, 0.0) * within * within / squared;
#ifdef OCCLUDED_LIGHTS
    if (cone.w > 0.0 && strength > 0.0 && dot(surface.normal, to_light) > 0.0) {
        vec3 start = volume_point(surface) + 0.02 * surface.face_normal, way = place.xyz - start;
        float reach = max(length(way), 1e-6);
        color.rgb *= volume_transmitted(VOLUME_OBSTACLES, start, way / reach, reach);
    }
#endif
    add_light(total, surface, to_eye, to_light, color.rgb * strength);
}

void add_local_lights(inout Light total, Surface surface, vec3 to_eye) {
    float slice = (-log2(gl_FragCoord.w) - u_light_bins.z) * u_light_bins.w;
    vec3 place = vec3(gl_FragCoord.xy * u_light_bins.xy * float(LIGHT_BINS), slice);
    int groups = int(u_light_count.x);
    ivec3 bin = (clamp(ivec3(place), 0, LIGHT_BINS - 1) + ivec3(0, 1, 2) * LIGHT_BINS) * groups;
    for (int word = 0; word < groups * 4; word++) {
        ivec3 at = bin + (word >> 2);
        ivec4 masks = texelFetch(u_lights, at.x) & texelFetch(u_lights, at.y) & texelFetch(u_lights, at.z);
        for (uint bits = uint(masks[word & 3]); bits != 0u; bits &= bits - 1u) {
            // GLSL 330 has no findLSB, but a power of two shows its exponent as a float.
            int bit = (floatBitsToInt(float(bits & (~bits + 1u))) >> 23) - 127;
            add_local_light(total, surface, to_eye, 3 * (LIGHT_BINS * groups + word * 32 + bit));
        }
    }
}
#endif

#ifdef LIGHT_VOLUME
// Dims the surroundings' light, and adds that of the cells. It comes from no direction, so each way
// that a surface can face takes a share of its own, or shapes would look flat.
vec3 within_volume(vec3 surroundings, vec3 normal) {
    float share = dot(normal * normal, vec3(0.7, normal.y > 0.0 ? 1.0 : 0.6, 0.85));
    return max(surroundings * surface_glow.sky, u_volume_light.x * share) + surface_glow.block * share;
}
#define WITHIN_VOLUME(surroundings, normal) within_volume(surroundings, normal)
#else
#define WITHIN_VOLUME(surroundings, normal) (surroundings)
#endif

Light light_on(Surface surface, vec3 to_eye, float range) {
    Light total = Light(WITHIN_VOLUME(ambient_on(surface.normal), surface.normal), vec3(0.0));
#ifndef LAMBERT
    vec3 share = mirrored_share(surface, to_eye);
    float blur = 0.99 * surface.roughness * surface.roughness * surface.roughness;
    vec3 mirrored = normalize(mix(reflect(-to_eye, surface.normal), surface.normal, blur));
    total.specular = WITHIN_VOLUME(reflected_along(mirrored, surface.roughness), mirrored) * share * surface.occlusion;
    total.diffuse *= UNMIRRORED;
#endif
    total.diffuse *= surface.occlusion;
    float sun = sunlight_at(surface.position, surface.face_normal, range);
#ifdef LIGHT_VOLUME
    if (dot(surface.normal, u_sun_direction.xyz) <= 0.0) sun = 0.0;
    vec3 let_in = sun_let_in(surface_glow, volume_point(surface), surface.face_normal, range, sun);
#ifdef IN_MEDIUM
    let_in *= sun_in_medium;
#endif
    add_light(total, surface, to_eye, u_sun_direction.xyz, u_sun_color.rgb * let_in);
#else
    add_light(total, surface, to_eye, u_sun_direction.xyz, u_sun_color.rgb * sun);
#endif
#ifdef LIGHT_BINS
    add_local_lights(total, surface, to_eye);
#endif
    return total;
}
