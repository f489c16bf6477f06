// Packed quads, with no vertex buffer. The *_BIT macros give the format.
// With COPIES it draws instances of a model, and otherwise a pool's list of the world's chunks.
// BLOCKS adds the looks of blocks. FACES reads the wider records, which may have holes.
#include "passes.glsl"
#if DRAWS_COLOR || defined(FACES)
#define READS_PICTURE 1
#else
#define READS_PICTURE 0
#endif
VARYING_IF(READS_PICTURE) vec3 v_position;
VARYING_IF(DRAWS_COLOR) vec2 v_corner;  // 0 to 1 across the quad
VARYING_IF(DRAWS_COLOR) flat vec4 v_color;
VARYING_IF(DRAWS_COLOR) flat vec4 v_material;  // metallic, roughness, emission, lit
#if defined(COPIES) || defined(BLOCKS)
VARYING_IF(DRAWS_COLOR) flat vec3 v_normal;
VARYING_IF(DRAWS_COLOR) flat vec4 v_openness;  // at the four corners
#else
// A plain cube of the world has both in one word of its quad. Each varying costs every triangle.
#define PASSES_WORD
VARYING_IF(DRAWS_COLOR) flat int v_word;
#endif
#include "quad_word.glsl"
#if (defined(LIGHT_VOLUME) || defined(OCCLUDED_LIGHTS)) && !defined(COPIES)
// A pixel's center may lie far off a face that covers part of it, and so beyond a wall. It is kept
// to the cells that the face belongs to: their lowest, and a byte for their count along each axis.
VARYING_IF(DRAWS_COLOR) flat ivec4 v_own_cells;
#define VOLUME_POINT clamp(v_position, vec3(v_own_cells.xyz) + 0.004, vec3(v_own_cells.xyz + (v_own_cells.www >> ivec3(0, 8, 16) & 255)) - 0.004)
#endif
#ifdef TEXTURED
VARYING_IF(DRAWS_COLOR) vec2 v_cells;
VARYING_IF(DRAWS_COLOR) flat vec2 v_size;
VARYING_IF(DRAWS_COLOR) flat ivec3 v_image;
#include "role_textures.glsl"
#endif
#ifdef BLOCKS
VARYING_IF(READS_PICTURE) vec2 v_uv;
VARYING_IF(READS_PICTURE) flat vec4 v_bounds;
VARYING_IF(READS_PICTURE) flat ivec2 v_picture;  // where it starts; the look's flags
VARYING_IF(READS_PICTURE) flat float v_rustle;
#include "block_looks.glsl"
#endif

#ifdef VERTEX
uniform mat4 p3d_ViewProjectionMatrix;
uniform samplerBuffer u_palette;  // two texels a value; value 0 serves those with no role

#ifdef COPIES
#include "instancing.glsl"
uniform isamplerBuffer u_quads;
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
#include "../pool/shaders/pooled_quad.glsl"
#endif

#include "quad_corner.glsl"
#ifdef BLOCKS
#include "block_corner.glsl"
#endif

void main() {
#ifdef COPIES
    int quad = gl_VertexID / 6, vertex = gl_VertexID - quad * 6;
    ivec4 words = texelFetch(u_quads, quad);
#else
    PooledQuad quad = pooled_quad();
    int vertex = quad.vertex == 3 ? 5 : quad.vertex;  // of the two triangles' six
    ivec4 words = quad.words;
#endif
    int value = words.y >> VALUE_BIT & 0xffff;
#ifdef COPIES
    int bone = value >> BONE_BIT;
    value &= (1 << BONE_BIT) - 1;
#endif
#ifdef BLOCKS
    Look look = look_of(value);
    Paint paint;
    Corner corner = block_corner(words, vertex, look, paint);
#else
    Corner corner = quad_corner(words.xy, vertex);
#endif
    vec3 local = corner.position, u = corner.u, v = corner.v, normal = corner.normal;
    v_corner = corner.within;

#ifdef COPIES
    Copy copy = this_copy();
    mat3x4 matrix = copy.matrix;
#ifdef RIGGED
    if (copy.skin >= 0) matrix = placed_skin(copy, joint_matrix(copy.skin, bone));
#endif
    v_position = vec4(local + tile_origin(quad) - u_anchor, 1.0) * matrix;
    u = vec4(u, 0.0) * matrix;
    v = vec4(v, 0.0) * matrix;
    normal = normalize(turned_normal(matrix, normal));
    vec4 tint = copy.tint;
    bool mirrored = u_batch.y != 0;
#else
    v_position = local + quad.corner;
    vec4 tint = vec4(1.0);
    bool mirrored = false;
#endif
#ifdef VOLUME_POINT
    ivec3 counts = ivec3(1.5 + u * (corner.size.x - 1.0) + v * (corner.size.y - 1.0));
    vec3 lowest = cell_of(words.x) + quad.corner;
    v_own_cells = ivec4(round(lowest), counts.x | counts.y << 8 | counts.z << 16);
#endif
#ifdef FACES
    if (paint.bend > 0.0) {
        float scale = 1.0;
#ifdef COPIES
        scale = length(vec4(0.0, 1.0, 0.0, 0.0) * matrix);
#endif
        v_position.xz += wind_at(v_position, u_block_time) * paint.bend * scale;
    }
#endif

#if (!defined(BLENDED) && !defined(SHADOW_PASS)) || defined(MEDIUM_PASS)
    // Merged quads meet in T-junctions, where rounding opens pinholes. Growing each quad by a
    // small part of a pixel closes them.
    vec3 to_eye = u_eye.xyz - v_position;
    float range = length(to_eye);
    float grow = 0.02 * u_eye.w * range * range / max(abs(dot(normal, to_eye)), 0.03 * range);
#ifdef FACES
    if (paint.is_triangle) grow = 0.0;
#endif
#if defined(COPIES) || defined(BLOCKS)
    vec2 per_length = inversesqrt(vec2(dot(u, u), dot(v, v)));
#else
    vec2 per_length = vec2(1.0);
#endif
    vec2 outwards = (v_corner * 2.0 - 1.0) * min(grow * per_length, 0.05);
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
    v_cells = upright(v_corner, corner.face, mirrored) * corner.size;
    v_size = corner.size;
    v_image = image_on(value, corner.face);
#endif
#ifdef BLOCKS
    v_uv = paint.uv;
    v_bounds = paint.bounds;
    v_picture = ivec2(DRAWS_COLOR != 0 || (look.flags & HAS_HOLES) != 0 ? paint.picture : 0, look.flags);
    v_rustle = paint.rustle;
#endif
    value = 2 * value < textureSize(u_palette) ? value : 0;
    v_color = texelFetch(u_palette, 2 * value) * tint;
    v_material = texelFetch(u_palette, 2 * value + 1);
#ifdef FACES
    v_color *= paint.color;
    v_material.xyz = mix(paint.material, v_material.xyz, lessThan(paint.material, vec3(0.0)));
#endif
    bool liquid = v_material.w >= 2.0;
    v_material.w -= liquid ? 2.0 : 0.0;
#ifdef BLENDED
    // A liquid has a surface from inside too. Glass shows its front alone, or it would count twice.
    if (!liquid && dot(normal, u_eye.xyz - v_position) < 0.0) gl_Position = vec4(0.0, 0.0, 2.0, 1.0);
#endif
#ifdef MEDIUM_PASS
    if (!liquid) gl_Position = vec4(0.0, 0.0, 2.0, 1.0);
#endif
#ifdef PASSES_WORD
    v_word = words.y;
#else
    v_normal = normal;
    v_openness = corner.openness;
#endif
}

#else
#include "surface.glsl"
#ifdef BLOCKS
#include "block_images.glsl"

vec4 block_color() {
    vec2 uv = v_uv;
    if (v_rustle > 0.0) uv += wind_at(v_position * 3.0, u_block_time) * v_rustle;
    bool has_holes = (v_picture.y & HAS_HOLES) != 0;
#if defined(DIRECT) || !DRAWS_COLOR
    vec4 color = picture_color(v_picture.x, uv, v_bounds, 1.0);
#else
    // A cut-out must have the same holes in every pass.
    vec4 color = picture_color(v_picture.x, uv, v_bounds, has_holes ? 1.0 : 3.0);
#endif
    return has_holes ? vec4(color.rgb, color.a < 0.5 ? -1.0 : 1.0) : color;
}
#endif

void main() {
#ifdef PASSES_WORD
    vec3 normal = normal_of(v_word);
    vec4 openness = openness_of(v_word);
#else
    vec3 normal = v_normal;
    vec4 openness = v_openness;
#endif
#ifdef BLENDED
    if (dot(normal, u_eye.xyz - v_position) < 0.0) normal = -normal;
#endif
    vec4 color = max(v_color, 0.0);
#ifdef TEXTURED
    color *= image_color(v_image, v_cells, v_size);
#endif
#if defined(BLOCKS) && READS_PICTURE
    vec4 painted = block_color();
    color *= painted;
#endif
    Surface surface = plain_surface(v_position, normal, color);
#ifdef FACES
    if ((v_picture.y & IS_PLANT) != 0) {  // lit like the ground that it grows on, from either side
        surface.normal = vec3(0.0, 1.0, 0.0);
        if (dot(normal, u_sun_direction.xyz) < 0.0) surface.face_normal = -normal;
    }
#endif
    vec2 corner = clamp(v_corner, 0.0, 1.0);
    vec2 rows = mix(openness.xz, openness.yw, corner.x);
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
#if defined(IN_MEDIUM) && defined(BLENDED) && !defined(COPIES)
    if (!gl_FrontFacing) o_color = boundary_from_within(o_color, v_position, normal, color, surface_glow);
#endif
#ifdef FACES
    if (painted.a < 0.0) discard;  // last, as draw takes derivatives
#endif
}
#endif
