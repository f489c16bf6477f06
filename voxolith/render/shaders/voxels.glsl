// Packed quads, six vertices each, with no vertex buffer. The *_BIT macros give the format.
// With COPIES it draws instances of a model, and otherwise one chunk of the world.
#include "passes.glsl"
VARYING_IF(DRAWS_COLOR) vec3 v_position;
VARYING_IF(DRAWS_COLOR) vec2 v_corner;  // 0 to 1 across the quad
VARYING_IF(DRAWS_COLOR) flat vec3 v_normal;
VARYING_IF(DRAWS_COLOR) flat vec4 v_color;
VARYING_IF(DRAWS_COLOR) flat vec4 v_material;  // metallic, roughness, emission, lit
VARYING_IF(DRAWS_COLOR) flat vec4 v_openness;  // at the four corners
#ifdef TEXTURED
VARYING_IF(DRAWS_COLOR) vec2 v_cells;
VARYING_IF(DRAWS_COLOR) flat vec2 v_size;
VARYING_IF(DRAWS_COLOR) flat ivec3 v_image;
#include "role_textures.glsl"
#endif

#ifdef VERTEX
uniform mat4 p3d_ViewProjectionMatrix;
uniform isamplerBuffer u_quads;
uniform samplerBuffer u_palette;  // two texels a value; value 0 serves those with no role

#ifdef COPIES
#include "instancing.glsl"
uniform vec3 u_anchor;
uniform ivec2 u_tiles;  // where the tile table starts in u_quads, and its length

// The table has two texels a tile: (one past its last quad, x) and (y, z).
vec3 tile_origin(int quad) {
    int low = 0;
    for (int high = u_tiles.y - 1; low < high;) {
        int middle = (low + high) >> 1;
        if (quad < texelFetch(u_quads, u_tiles.x + 2 * middle).x) high = middle;
        else low = middle + 1;
    }
    return vec3(texelFetch(u_quads, u_tiles.x + 2 * low).y, texelFetch(u_quads, u_tiles.x + 2 * low + 1).xy);
}
#else
uniform mat4 p3d_ModelMatrix;
#endif

const float OPENNESS[4] = float[4](1.0, 0.66, 0.48, 0.33);

vec3 unit(int axis) {
    return vec3(equal(ivec3(axis), ivec3(0, 1, 2)));
}

void main() {
    int quad = gl_VertexID / 6;
    ivec2 words = texelFetch(u_quads, quad).xy;
    vec3 cell = vec3(words.xxx >> ivec3(X_BIT, Y_BIT, Z_BIT) & 63);
    vec2 size = vec2((words.xx >> ivec2(WIDTH_BIT, HEIGHT_BIT) & 63) + 1);
    int face = words.y >> FACE_BIT & 7, axis = face >> 1, value = words.y >> VALUE_BIT & 0xffff;
    vec3 u = unit(U_AXES[axis]), v = unit(V_AXES[axis]), normal = unit(axis);
    cell += normal * float(1 - (face & 1));
    normal *= float(1 - 2 * (face & 1));

    // Corners 0 1 3 0 3 2, two bits each; swapping u and v turns the triangles over.
    int corner = 0xb34 >> 2 * (gl_VertexID - quad * 6) & 3;
    v_corner = vec2(corner & 1, corner >> 1);
    if (dot(cross(u, v), normal) < 0.0) v_corner = v_corner.yx;
    vec3 local = cell + u * (v_corner.x * size.x) + v * (v_corner.y * size.y);

#ifdef COPIES
    Copy copy = this_copy();
    mat3x4 matrix = copy.matrix;
#ifdef RIGGED
    if (copy.skin >= 0) matrix = placed_skin(copy, joint_matrix(copy.skin, value >> BONE_BIT));
#endif
    value &= (1 << BONE_BIT) - 1;
    v_position = vec4(local + tile_origin(quad) - u_anchor, 1.0) * matrix;
    u = vec4(u, 0.0) * matrix;
    v = vec4(v, 0.0) * matrix;
    normal = normalize(turned_normal(matrix, normal));
    vec4 tint = copy.tint;
    bool mirrored = u_batch.y != 0;
#else
    v_position = local + (p3d_ModelMatrix[3].xyz - 0.5 * float(CHUNK));
    vec4 tint = vec4(1.0);
    bool mirrored = false;
#endif

#if !defined(BLENDED) && !defined(SHADOW_PASS)
    // Merged quads meet in T-junctions, where rounding opens pinholes. Growing each quad by a
    // small part of a pixel closes them.
    vec3 to_eye = u_eye.xyz - v_position;
    float range = length(to_eye);
    float grow = 0.02 * u_eye.w * range * range / max(abs(dot(normal, to_eye)), 0.03 * range);
    vec2 outwards = (v_corner * 2.0 - 1.0) * min(grow * inversesqrt(vec2(dot(u, u), dot(v, v))), 0.05);
    v_position += u * outwards.x + v * outwards.y;
#endif
#ifdef GHOST
    // Drawing it a little nearer, in the same pixels, puts it in front of faces that it lies on.
    gl_Position = p3d_ViewProjectionMatrix * vec4(mix(v_position, u_eye.xyz, 0.002), 1.0);
    if (tint.a >= 1.0) tint.a = 0.5;
#else
    gl_Position = p3d_ViewProjectionMatrix * vec4(v_position, 1.0);
#endif

#ifdef TEXTURED
    v_cells = upright(v_corner, face, mirrored) * size;
    v_size = size;
    v_image = image_on(value, face);
#endif
    value = 2 * value < textureSize(u_palette) ? value : 0;
    v_color = texelFetch(u_palette, 2 * value) * tint;
    v_material = texelFetch(u_palette, 2 * value + 1);
    bool liquid = v_material.w >= 2.0;
    v_material.w -= liquid ? 2.0 : 0.0;
#ifdef BLENDED
    // A liquid has a surface from inside too. Glass shows its front alone, or it would count twice.
    if (!liquid && dot(normal, u_eye.xyz - v_position) < 0.0) gl_Position = vec4(0.0, 0.0, 2.0, 1.0);
#endif
    v_normal = normal;
    ivec4 shut = words.yyyy >> (OCCLUSION_BIT + ivec4(0, 2, 4, 6)) & 3;
    v_openness = vec4(OPENNESS[shut.x], OPENNESS[shut.y], OPENNESS[shut.z], OPENNESS[shut.w]);
}

#else
#include "surface.glsl"

void main() {
    vec3 normal = v_normal;
#ifdef BLENDED
    if (dot(normal, u_eye.xyz - v_position) < 0.0) normal = -normal;
#endif
    vec4 color = max(v_color, 0.0);
#ifdef TEXTURED
    color *= image_color(v_image, v_cells, v_size);
#endif
    Surface surface = plain_surface(v_position, normal, color);
    vec2 corner = clamp(v_corner, 0.0, 1.0);
    vec2 rows = mix(v_openness.xz, v_openness.yw, corner.x);
    surface.occlusion = mix(rows.x, rows.y, corner.y);
    // Corners also lose a little direct light, or sunlit ones would look flat.
    surface.color.rgb *= mix(1.0, surface.occlusion, 0.4 * v_material.w);
    surface.metallic = v_material.x;
    surface.roughness = v_material.y;
    surface.emission = color.rgb * v_material.z;
    surface.lit = v_material.w;
#ifndef GHOST
    surface.glass = 1.0;
#endif
    draw(surface);
}
#endif
