// Far terrain's quads, six vertices each, with no vertex buffer. The *_BIT macros give the format.
// Water and glass are opaque here, and are mixed with the color of what lies beneath them.
#include "passes.glsl"
VARYING_IF(DRAWS_COLOR) vec3 v_position;
VARYING_IF(DRAWS_COLOR) vec2 v_corner;  // 0 to 1 across the quad, before it is grown
VARYING_IF(DRAWS_COLOR) flat vec3 v_normal;
VARYING_IF(DRAWS_COLOR) flat vec4 v_color;
VARYING_IF(DRAWS_COLOR) flat vec4 v_material;  // metallic, roughness, emission, lit
VARYING_IF(DRAWS_COLOR) flat vec4 v_extra;     // openness at the corners; or the bed, and a wet wall's height

#ifdef VERTEX
uniform mat4 p3d_ViewProjectionMatrix;
uniform isamplerBuffer u_quads;
uniform isamplerBuffer u_recent_quads;
uniform isamplerBuffer u_runs;       // the layout is in _layout.py
uniform isamplerBuffer u_run_index;  // the run that holds every INDEX_STEP-th quad of the list
uniform samplerBuffer u_looks;       // the layout is in _looks.py

const vec4 OPENNESS = vec4(1.0, 0.66, 0.48, 0.33);  // as for near quads
const vec3 UNKNOWN_BED = vec3(0.2);

vec4 look_texel(int value, int texel) {
    int row = LOOK_TEXELS * value;
    return texelFetch(u_looks, (row < textureSize(u_looks) ? row : 0) + texel);
}

// What is left of the daylight under so many cells of something that takes `dimming` from each.
float daylight_below(float cells, float dimming) {
#ifdef LIGHT_VOLUME
    float level = max(15.0 - cells * (dimming + 1.0), 0.0);
    return mix(pow(level / 15.0, 3.0), smoothstep(10.0, 15.0, level), 0.6);
#else
    return 1.0;
#endif
}

void main() {
    int number = gl_VertexID / 6, row = texelFetch(u_run_index, number / INDEX_STEP).x;
    ivec4 run = texelFetch(u_runs, row);
    for (int i = 0; i < INDEX_STEP && number >= run.x; i++) run = texelFetch(u_runs, ++row);
    int record = number + run.y;
    ivec2 words = ((run.w & RECENT) == 0 ? texelFetch(u_quads, record) : texelFetch(u_recent_quads, record)).xy;

    int face = words.x >> FACE_BIT & 7, axis = face >> 1;
    vec3 outwards = vec3(equal(ivec3(axis), ivec3(0, 1, 2)));
    vec3 u = axis == 0 ? vec3(0.0, 0.0, 1.0) : vec3(1.0, 0.0, 0.0);
    vec3 v = axis == 1 ? vec3(0.0, 0.0, 1.0) : vec3(0.0, 1.0, 0.0);
    vec3 cube = vec3(words.xxx >> ivec3(X_BIT, Y_BIT, Z_BIT) & 31) + outwards * float(1 - (face & 1));
    vec2 size = vec2((words.xx >> ivec2(WIDTH_BIT, HEIGHT_BIT) & 31) + 1);
    vec3 normal = outwards * float(1 - 2 * (face & 1));

    // Corners 0 1 3 0 3 2, two bits each; swapping u and v turns the triangles over.
    int corner = 0xb34 >> 2 * (gl_VertexID - number * 6) & 3;
    v_corner = vec2(corner & 1, corner >> 1);
    if (dot(cross(u, v), normal) < 0.0) v_corner = v_corner.yx;
    float stride = float(run.w & BESIDE_NEAR - 1);
    vec3 tile = vec3(run.z >> 16, run.w >> 16, run.z << 16 >> 16);
    v_position = tile + (cube + u * (v_corner.x * size.x) + v * (v_corner.y * size.y)) * stride;

    // Quads meet in T-junctions. Growing each by a small part of a pixel closes the pinholes.
    vec3 to_eye = u_eye.xyz - v_position;
    float range = length(to_eye);
    float grow = 0.03 * u_eye.w * range * range / max(abs(dot(normal, to_eye)), 0.03 * range);
    vec2 sides = (v_corner * 2.0 - 1.0) * min(grow, 0.1 * stride);
    v_position += u * sides.x + v * sides.y;
    v_corner += sides / (size * stride);
    gl_Position = p3d_ViewProjectionMatrix * vec4(v_position, 1.0);

    int value = words.y >> VALUE_BIT & 0xffff, extra = words.y >> EXTRA_BIT & 0xffff;
    vec4 top = look_texel(value, 0), side = look_texel(value, 1);
    v_material = look_texel(value, 2);
    v_color = vec4(face == 2 ? top.rgb : side.rgb, top.a);
    v_normal = normal;
    ivec4 shut = ivec4(extra) >> ivec4(0, 2, 4, 6) & 3;
    v_extra = vec4(OPENNESS[shut.x], OPENNESS[shut.y], OPENNESS[shut.z], OPENNESS[shut.w]);
    if (top.a < 1.0) {
        float cubes = float(words.x >> DEPTH_BIT & 15);
        float light = cubes == 0.0 ? 1.0 : daylight_below((cubes - 0.5) * stride, side.a);
        v_extra = vec4((extra == 0 ? UNKNOWN_BED : look_texel(extra, 0).rgb) * light, 0.0);
        // Nothing says what is behind a wall of glass, and it is not the ground that it stands on.
        if (v_material.w < 2.0 && face != 2) v_extra.rgb = side.rgb;
        // Levels may round a liquid's surface differently. The step between them must not show.
        if (v_material.w >= 2.0) v_normal = vec3(0.0, 1.0, 0.0);
        // This one is seen through a near chunk's own water, so it stands for the bed alone.
        if (v_material.w >= 2.0 && (run.w & BESIDE_NEAR) != 0) v_extra.a = size.y * stride;
    }
    v_material.w = mod(v_material.w, 2.0);
}

#else
uniform float u_near_radius;
#define VOLUME_RADIUS u_near_radius
#include "surface.glsl"

const float ABOVE_NEAR_WATER = 0.13;  // a near liquid block is not quite full

void main() {
    Surface surface = plain_surface(v_position, v_normal, vec4(v_color.rgb, 1.0));
    surface.metallic = v_material.x;
    surface.roughness = v_material.y;
    surface.emission = v_color.rgb * (v_material.z * v_color.a);
    surface.lit = v_material.w;
    if (v_color.a < 1.0 && (1.0 - v_corner.y) * v_extra.a > ABOVE_NEAR_WATER) {
        surface = plain_surface(v_position, v_normal, vec4(v_extra.rgb, 1.0));
    } else if (v_color.a < 1.0) {  // as `draw` blends a near face over its bed
        float grazing = pow(1.0 - min(abs(dot(v_normal, normalize(u_eye.xyz - v_position))), 1.0), 5.0);
        float cover = mix(v_color.a, 1.0, grazing * surface.lit * (1.0 - surface.roughness));
        surface.color.rgb = v_color.rgb * v_color.a + v_extra.rgb * (1.0 - cover);
    } else {
        vec2 corner = clamp(v_corner, 0.0, 1.0), rows = mix(v_extra.xz, v_extra.yw, corner.x);
        surface.occlusion = mix(rows.x, rows.y, corner.y);
        surface.color.rgb *= mix(1.0, surface.occlusion, 0.4 * surface.lit);
    }
    draw(surface);
}
#endif
