// Meshes: morphed, skinned and instanced, with the glTF maps.
// A map's macro is its index in u_map_rows; a row's w picks the UV set.
#include "mesh_varyings.glsl"

#ifdef VERTEX
#include "instancing.glsl"

uniform mat4 p3d_ViewProjectionMatrix;
in vec3 p3d_Vertex;
in vec3 a_normal;
in vec4 a_tangent;
in vec4 a_color;
in vec2 a_uv0;
in vec2 a_uv1;
in vec4 a_joints;
in vec4 a_weights;

// Blocks of one texel a vertex. u_blocks holds the first texel of the normal targets, the tangent
// targets, the further joint sets and the rings; position targets come first.
uniform samplerBuffer u_extra;
uniform ivec4 u_blocks;
uniform ivec3 u_counts;  // vertices, targets, further joint sets

#ifdef PIXEL_ART
uniform samplerBuffer u_uv_bounds;  // two texels a vertex
uniform float u_uv_inset;
#endif

#ifdef MORPHED
vec3 morph_offset(Copy copy, int block, int vertex) {
    vec3 sum = vec3(0.0);
    for (int i = 0; i < min(copy.morph_count, u_counts.y); i++) {
        float weight = texelFetch(u_poses, copy.morph + (i >> 2))[i & 3];
        if (weight != 0.0) sum += weight * texelFetch(u_extra, block + i * u_counts.x + vertex).xyz;
    }
    return sum;
}
#endif

#ifdef REBUILT_NORMALS
// A vertex's ring lists the other two corners of each of its triangles, as (position, index).
vec3 rebuilt_normal(Copy copy, vec3 position) {
    ivec2 ring = u_blocks.w + ivec2(texelFetch(u_extra, u_blocks.w + gl_VertexID).xy) * 2;
    vec3 sum = vec3(0.0);
    for (int at = ring.x + u_counts.x; at < ring.y + u_counts.x; at += 2) {
        vec4 a = texelFetch(u_extra, at), b = texelFetch(u_extra, at + 1);
        sum += cross(a.xyz + morph_offset(copy, 0, int(a.w)) - position,
                     b.xyz + morph_offset(copy, 0, int(b.w)) - position);
    }
    return sum * inversesqrt(max(dot(sum, sum), 1e-36));
}
#endif

#ifdef SKINNED
mat3x4 blended_joints(int skin, vec4 joints, vec4 weights) {
    ivec4 j = ivec4(joints);
    return joint_matrix(skin, j.x) * weights.x + joint_matrix(skin, j.y) * weights.y
        + joint_matrix(skin, j.z) * weights.z + joint_matrix(skin, j.w) * weights.w;
}
#endif

#ifdef SHADER_MATERIAL
#include "shader_material.glsl"
#endif

void main() {
    Copy copy = this_copy();
    vec3 position = p3d_Vertex, normal = vec3(0.0), tangent = vec3(0.0);
#ifdef NORMALS
    normal = a_normal;
#endif
#ifdef TANGENTS
    tangent = a_tangent.xyz;
#endif
#ifdef MORPHED
    position += morph_offset(copy, 0, gl_VertexID);
#ifdef NORMAL_TARGETS
    normal += morph_offset(copy, u_blocks.x, gl_VertexID);
#endif
#ifdef TANGENT_TARGETS
    tangent += morph_offset(copy, u_blocks.y, gl_VertexID);
#endif
#ifdef REBUILT_NORMALS
    normal = rebuilt_normal(copy, position);
#endif
#endif

    mat3x4 matrix = copy.matrix;
#ifdef SKINNED
    if (copy.skin >= 0) {
        matrix = blended_joints(copy.skin, a_joints, a_weights);
#ifdef FURTHER_JOINTS
        for (int i = 0; i < u_counts.z; i++) {
            int at = u_blocks.z + 2 * i * u_counts.x + gl_VertexID;
            matrix += blended_joints(copy.skin, texelFetch(u_extra, at), texelFetch(u_extra, at + u_counts.x));
        }
#endif
        matrix = placed_skin(copy, matrix);
    }
#endif

    v_position = vec4(position, 1.0) * matrix;
    normal = turned_normal(matrix, normal);
    v_normal = normal * inversesqrt(max(dot(normal, normal), 1e-36));
    v_tangent = vec4(0.0);
#ifdef TANGENTS
    v_tangent = vec4(vec4(tangent, 0.0) * matrix, u_batch.y == 0 ? a_tangent.w : -a_tangent.w);
#endif
    v_color = copy.tint;
#ifdef COLORS
    v_color *= a_color;
#endif
    v_uv = vec4(0.0);
#ifdef UV0
    v_uv = a_uv0.xyxy;
#endif
#ifdef UV1
    v_uv.zw = a_uv1;
#endif
    float c = cos(copy.uv_rotation), s = sin(copy.uv_rotation);
    v_uv_turn = vec4(c, s, -s, c) * copy.uv_place.zwzw;
    v_uv_offset = copy.uv_place.xy;
#ifdef PIXEL_ART
    vec4 low = texelFetch(u_uv_bounds, 2 * gl_VertexID), high = texelFetch(u_uv_bounds, 2 * gl_VertexID + 1);
    vec4 inset = min(vec4(u_uv_inset), 0.5 * (high - low));
    v_uv_low = low + inset;
    v_uv_high = max(high - inset, v_uv_low);
#ifdef OWN_VERTEX
    v_mesh_uv = v_uv;
#endif
#endif
#ifdef SHADER_MATERIAL
    run_vertex_function(copy, position, matrix, v_position, v_normal, v_uv, v_color);
#endif
#ifdef TRANSMISSIVE
    mat3 axes = transpose(mat3(matrix));
    v_scale = (length(axes[0]) + length(axes[1]) + length(axes[2])) / 3.0;
#endif
    gl_Position = p3d_ViewProjectionMatrix * vec4(v_position, 1.0);
#ifdef DEPTH_ONLY
    // A little further, so that the colour passes its own depth, as do layers that lie flat on it.
    gl_Position.z += 2e-4 * (gl_Position.w - gl_Position.z) + 5e-7 * gl_Position.w;
#endif
}

#else
#include "surface.glsl"

uniform ivec2 u_batch;
uniform vec4 u_base_color;
uniform vec4 u_emissive;  // w: the alpha cutoff
uniform vec4 u_factors;   // metallic, roughness, normal scale, occlusion strength
uniform vec4 u_map_rows[2 * MAP_COUNT];
uniform sampler2D u_base_map;
uniform sampler2D u_normal_map;
uniform sampler2D u_metallic_roughness_map;
uniform sampler2D u_occlusion_map;
uniform sampler2D u_emission_map;
uniform sampler2D u_transmission_map;
uniform sampler2D u_thickness_map;
uniform sampler2D u_specular_glossiness_map;
uniform vec4 u_reflectance;  // w: the index of refraction
uniform vec4 u_volume;       // absorption; thickness
uniform float u_transmission;

vec4 face_uv() {
#if defined(PIXEL_ART) && defined(OWN_VERTEX)
    return v_uv - v_mesh_uv + clamp(v_mesh_uv, v_uv_low, v_uv_high);
#elif defined(PIXEL_ART)
    return clamp(v_uv, v_uv_low, v_uv_high);
#else
    return v_uv;
#endif
}

vec2 moved_uv(vec2 uv) {
    return vec2(dot(v_uv_turn.xy, uv), dot(v_uv_turn.zw, uv)) + v_uv_offset;
}

vec2 uv_of(int map, vec4 sets) {
    vec3 uv = vec3(u_map_rows[2 * map].w > 0.0 ? sets.zw : sets.xy, 1.0);
    return moved_uv(vec2(dot(u_map_rows[2 * map].xyz, uv), dot(u_map_rows[2 * map + 1].xyz, uv)));
}

vec4 texel_of(sampler2D image, int map) {
    vec2 uv = uv_of(map, v_uv);
#ifdef PIXEL_ART
    return textureGrad(image, uv_of(map, face_uv()), dFdx(uv), dFdy(uv));
#else
    return texture(image, uv);
#endif
}

#ifdef SHADER_MATERIAL
#include "shader_material.glsl"
#endif

void main() {
    vec4 color = u_base_color * v_color;
#ifdef BASE_MAP
    color *= texel_of(u_base_map, BASE_MAP);
#endif

    float side = 1.0;
#ifdef DOUBLE_SIDED
    side = (gl_FrontFacing ? 1.0 : -1.0) * (u_batch.y == 0 ? 1.0 : -1.0);
#endif
#if defined(NORMALS) || defined(REBUILT_NORMALS)
    vec3 normal = v_normal * side * inversesqrt(max(dot(v_normal, v_normal), 1e-12));
#else
    vec3 normal = flat_normal(v_position);
#endif
    Surface surface = plain_surface(v_position, normal, max(color, 0.0));
    surface.emission = u_emissive.rgb;
    surface.metallic = u_factors.x;
    surface.roughness = u_factors.y;

#ifdef NORMAL_MAP
    vec3 bump = (texel_of(u_normal_map, NORMAL_MAP).xyz * 2.0 - 1.0) * vec3(u_factors.zz, 1.0);
#ifdef TANGENTS
    // The tangents follow the mesh's UVs, so the copy's turn of the image is undone on the bump.
    vec2 turn = normalize(v_uv_turn.xy / max(abs(v_uv_turn.xy).x + abs(v_uv_turn.xy).y, 1e-12) + vec2(1e-12, 0.0));
    bump.xy = vec2(bump.x * turn.x + bump.y * turn.y, bump.y * turn.x - bump.x * turn.y);
    vec3 along = v_tangent.xyz - normal * dot(normal, v_tangent.xyz);
    along *= side * inversesqrt(max(dot(along, along), 1e-36));
    surface.normal = bumped(normal, along, cross(normal, along) * side * sign(v_tangent.w), bump);
#else
    surface.normal = bumped_by_uv(normal * side, v_position, uv_of(NORMAL_MAP, v_uv), bump) * side;
#endif
#endif
#ifdef METALLIC_ROUGHNESS_MAP
    vec2 factors = texel_of(u_metallic_roughness_map, METALLIC_ROUGHNESS_MAP).gb;
    surface.roughness *= factors.x;
    surface.metallic *= factors.y;
#endif
#ifdef OCCLUSION_MAP
    surface.occlusion = mix(1.0, texel_of(u_occlusion_map, OCCLUSION_MAP).r, u_factors.w);
#endif
#ifdef EMISSION_MAP
    surface.emission *= texel_of(u_emission_map, EMISSION_MAP).rgb;
#endif
#ifdef OWN_REFLECTANCE
    own_reflectance = u_reflectance.rgb;
#endif
#if defined(SPECULAR_GLOSSINESS_MAP) && defined(OWN_REFLECTANCE)
    vec4 gloss = texel_of(u_specular_glossiness_map, SPECULAR_GLOSSINESS_MAP);
    own_reflectance *= gloss.rgb;
    surface.roughness = 1.0 - (1.0 - surface.roughness) * gloss.a;
#endif
#ifdef TRANSMISSIVE
    glass = Glass(u_transmission, u_reflectance.w, u_volume.w * v_scale, u_volume.rgb);
#ifdef TRANSMISSION_MAP
    glass.transmission *= texel_of(u_transmission_map, TRANSMISSION_MAP).r;
#endif
#ifdef THICKNESS_MAP
    glass.thickness *= texel_of(u_thickness_map, THICKNESS_MAP).g;
#endif
#endif
#ifdef OWN_SURFACE
    run_surface_function(surface);
    color = surface.color;
#endif
#ifdef LAMBERT
    surface.metallic = 0.0;
#endif
#ifdef MASKED
    if (color.a < u_emissive.w) discard;
#endif
#ifdef SOLID_ONLY
    if (color.a < SOLID_ALPHA) discard;
#elif defined(SOLID_ALPHA)
    if (color.a >= SOLID_ALPHA) discard;
#endif
#if defined(TRANSMISSIVE) && defined(SHADOW_PASS)
    if (glass.transmission * (1.0 - surface.metallic) >= 0.5) discard;
#endif
    draw(surface);
}
#endif
