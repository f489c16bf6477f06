// The one way out of every fragment shader: describe a Surface, then call draw().
// UNLIT skips the lights and LAMBERT the highlights. BLENDED gives premultiplied alpha.
struct Surface {
    vec3 position;     // from the render origin
    vec3 normal;       // for shading
    vec3 face_normal;  // before any normal map
    vec4 color;
    vec3 emission;
    float metallic;
    float roughness;
    float occlusion;
    float lit;    // 0 shows the colour as it is
    float glass;  // 1 if alpha is clearness, which leaves reflections whole, and not coverage
};

#ifdef OWN_REFLECTANCE
vec3 own_reflectance = vec3(0.0);  // set before drawing
#endif

#ifdef TRANSMISSIVE
struct Glass {
    float transmission;
    float ior;
    float thickness;  // in the world's units
    vec3 absorption;  // for each of those units
};
Glass glass = Glass(0.0, 1.0, 0.0, vec3(0.0));  // set before drawing
#endif

Surface plain_surface(vec3 position, vec3 normal, vec4 color) {
    return Surface(position, normal, normal, color, vec3(0.0), 0.0, 1.0, 1.0, 1.0, 0.0);
}

// For triangles that bring no normals. It faces the eye.
vec3 flat_normal(vec3 position) {
    return normalize(cross(dFdx(position), dFdy(position)));
}

// Applies a tangent-space normal. `towards_u` and `towards_top` follow the image across the surface.
vec3 bumped(vec3 normal, vec3 towards_u, vec3 towards_top, vec3 bump) {
    return normalize(towards_u * bump.x + towards_top * bump.y + normal * bump.z);
}

// The same with the frame worked out from UVs whose v grows downwards.
vec3 bumped_by_uv(vec3 normal, vec3 position, vec2 uv, vec3 bump) {
    vec3 a = cross(dFdy(position), normal), b = cross(normal, dFdx(position));
    float side = dot(dFdx(position), a) < 0.0 ? -1.0 : 1.0;
    vec3 towards_u = a * dFdx(uv.x) + b * dFdy(uv.x), towards_v = a * dFdx(uv.y) + b * dFdy(uv.y);
    towards_u *= side * inversesqrt(max(dot(towards_u, towards_u), 1e-36));
    towards_v *= side * inversesqrt(max(dot(towards_v, towards_v), 1e-36));
    return bumped(normal, towards_u, -towards_v, bump);
}

#ifdef MEDIUM_PASS
out vec4 o_color;

void draw(Surface surface) {  // see u_medium_depths
    vec2 out_and_in = vec2(!gl_FrontFacing, gl_FrontFacing);
    o_color = vec4(out_and_in * gl_FragCoord.w, out_and_in / gl_FragCoord.w);
}

#elif defined(SHADOW_PASS) || defined(DEPTH_ONLY)
void draw(Surface surface) {}

#elif defined(ID_PASS)
out vec4 o_color;
#ifdef COPIES
flat in int v_copy;
#else
uniform vec3 u_entity;
#endif

void draw(Surface surface) {
    float depth = 1.0 / gl_FragCoord.w;
#ifdef COPIES
    o_color = vec4(-1.0, 0.0, float(v_copy), depth);
#else
    o_color = vec4(u_entity.zyx, depth);
#endif
}

#else
#ifdef FILTERING
layout(location = 0, index = 0) out vec4 o_color;
layout(location = 0, index = 1) out vec4 o_filter;  // multiplies what is already there
#else
out vec4 o_color;
#endif
#include "output.glsl"
#include "surroundings.glsl"
#include "shadows.glsl"
// Without these, none of the volume's names is declared, so a game's own shaders may use them.
#if defined(LIGHT_VOLUME) || defined(OCCLUDED_LIGHTS)
#include "light_volume.glsl"

// Where a surface meets the light volume. A shader may define VOLUME_POINT to say so more exactly.
vec3 volume_point(Surface surface) {
#ifdef VOLUME_POINT
    return VOLUME_POINT;
#else
    return surface.position;
#endif
}

Glow surface_glow = Glow(0.0, 0.0, vec3(0.0));  // set by draw
#endif
#ifdef IN_MEDIUM
#include "medium.glsl"
float sun_in_medium = 1.0;  // set by draw
#endif
#include "lighting.glsl"
#if defined(FILTERING) || defined(REFRACTING)
#include "glass.glsl"
#endif

#if defined(BLENDED) && defined(COPIES) && !defined(SOLID_ONLY)
#define SORTED_BY_PIXEL
uniform sampler2D u_transparent_depth;
uniform float u_behind_transparent;
#endif

void draw(Surface surface) {
#ifdef SORTED_BY_PIXEL
    if (u_transparent.x > 0.0) {
        bool behind = gl_FragCoord.z > texelFetch(u_transparent_depth, ivec2(gl_FragCoord.xy), 0).r;
        if (behind != (u_behind_transparent > 0.0)) discard;
    }
#endif
    vec3 to_eye = u_eye.xyz - surface.position;
    float range = length(to_eye);
    to_eye /= range;
    range = max(range - u_forward.w, 0.0);  // an orthographic view's eye is set back

#if defined(LIGHT_VOLUME) && defined(UNLIT)
    surface_glow = glow_at(volume_point(surface));  // for the fog
#elif defined(LIGHT_VOLUME)
    surface_glow = glow_on(volume_point(surface), surface.face_normal);
#endif
#if defined(LIGHT_VOLUME) && defined(VOLUME_RADIUS)  // of a shader that draws beyond the volume
    surface_glow = glow_seen_past(surface_glow, surface.position + to_eye * max(range - VOLUME_RADIUS, 0.5));
#endif
#ifdef IN_MEDIUM
    MediumRay ray = medium_ray();
    if (lies_in_medium(ray, range)) {
        float daylight = daylight_at(surface.position.y - u_eye.y);
        surface_glow.sky = min(surface_glow.sky, daylight);
        sun_in_medium = daylight * medium_caustics(surface.position, range);
    }
#endif
    vec3 body = surface.color.rgb, shine = vec3(0.0);
#ifndef UNLIT
    Light light = light_on(surface, to_eye, range);
    body = mix(body, body * (1.0 - surface.metallic) * light.diffuse, surface.lit);
    shine = light.specular * surface.lit;
#endif
    float fog = hidden_by_air(range);
    vec3 fog_color = u_fog_color.rgb;
    if (fog > 0.0 && u_fog_color.w == 0.0) fog_color = color_of_air(-to_eye, fog);
#ifdef LIGHT_VOLUME
    if (fog > 0.0) fog_color *= sky_in_air(surface_glow.sky);
#endif
    vec3 scattered = vec3(0.0);
#ifdef IN_MEDIUM
    MediumHaze haze = medium_haze(ray, range);
    body *= haze.passed;
    shine *= haze.passed;
    surface.emission *= haze.passed;
    fog_color *= haze.passed;
    scattered = haze.scattered;
#endif

#if defined(FILTERING) || defined(REFRACTING)
    // What lies behind has been fogged already, for the whole way to the eye.
    vec3 passed = passed_through(surface, to_eye);
    vec3 own = body * (1.0 - glass.transmission) + shine + surface.emission;
    own = mix(own, fog_color * max(1.0 - passed, 0.0), fog) + scattered * max(1.0 - passed, 0.0);
#ifdef REFRACTING
    own += passed * seen_through(surface, to_eye);
    passed = vec3(0.0);
#endif
    own = min(own, 6e4);
    float unemitted = 1.0 - min(dot(surface.emission, vec3(1.0 - fog)) / max(dot(own, vec3(1.0)), 1e-4), 1.0);
    float cover = 1.0;
#ifdef COVERAGE
    cover = clamp(surface.color.a, 0.0, 1.0);
    unemitted = 1.0;
#endif
    float behind = min(dot(passed, vec3(1.0 / 3.0)), 1.0);
    o_color = vec4(own, unemitted * (1.0 - behind)) * cover;
#ifdef FILTERING
    o_filter = mix(vec4(1.0), vec4(passed, behind), cover);
#endif

#elif defined(BLENDED)
    float alpha = clamp(surface.color.a, 0.0, 1.0);
    float grazing = pow(1.0 - min(abs(dot(surface.normal, to_eye)), 1.0), 5.0);
    vec3 color = (body + surface.emission) * alpha + shine * mix(alpha, 1.0, surface.glass);
    alpha = mix(alpha, 1.0, grazing * surface.glass * surface.lit * (1.0 - surface.roughness));
    o_color = vec4(mix(color, fog_color * alpha, fog) + scattered * alpha, alpha);
#else
    vec3 color = min(mix(body + shine + surface.emission, fog_color, fog) + scattered, 6e4);
    float emitted = dot(surface.emission, vec3(1.0 - fog)) / max(dot(color, vec3(1.0)), 1e-4);
    o_color = vec4(written(color), 1.0 - min(emitted, 1.0));
#endif
}
#endif
