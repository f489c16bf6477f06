// What passes from a mesh's vertices to its fragments: in each variant, only what is read.
// A game's own surface function may read any of it.
#include "passes.glsl"
#if defined(OWN_SURFACE) || (DRAWS_COLOR && !defined(UNLIT))
#define READS_NORMAL 1
#else
#define READS_NORMAL 0
#endif
#if DRAWS_COLOR || defined(OWN_SURFACE) || defined(MASKED) || defined(SOLID_ALPHA)
#define READS_COLOR 1
#else
#define READS_COLOR 0
#endif
#if defined(NORMAL_MAP) || defined(METALLIC_ROUGHNESS_MAP) || defined(OCCLUSION_MAP) || defined(SPECULAR_GLOSSINESS_MAP) || defined(TRANSMISSION_MAP) || defined(THICKNESS_MAP)
#define READS_UV_FOR_LIGHT READS_NORMAL
#else
#define READS_UV_FOR_LIGHT 0
#endif
#if defined(OWN_SURFACE) || READS_UV_FOR_LIGHT || (READS_COLOR && defined(BASE_MAP)) || (DRAWS_COLOR && defined(EMISSION_MAP))
#define READS_UV 1
#elif defined(SHADOW_PASS) && defined(TRANSMISSIVE) && (defined(TRANSMISSION_MAP) || defined(METALLIC_ROUGHNESS_MAP))
#define READS_UV 1
#else
#define READS_UV 0
#endif

VARYING_IF(DRAWS_COLOR || defined(OWN_SURFACE)) vec3 v_position;
VARYING_IF(READS_NORMAL && (defined(NORMALS) || defined(REBUILT_NORMALS))) vec3 v_normal;
VARYING_IF(READS_NORMAL && defined(TANGENTS)) vec4 v_tangent;
VARYING_IF(READS_COLOR) vec4 v_color;
VARYING_IF(READS_UV) vec4 v_uv;  // both sets
VARYING_IF(READS_UV) flat vec4 v_uv_turn;
VARYING_IF(READS_UV) flat vec2 v_uv_offset;
#ifdef PIXEL_ART
// With antialiasing, a pixel's centre may lie off the triangle, and so on another tile of an atlas.
// These bound the face's own tile. v_mesh_uv is v_uv as it was before any vertex function.
VARYING_IF(READS_UV) flat vec4 v_uv_low;
VARYING_IF(READS_UV) flat vec4 v_uv_high;
#ifdef OWN_VERTEX
VARYING_IF(READS_UV) vec4 v_mesh_uv;
#endif
#endif
#ifdef TRANSMISSIVE
VARYING_IF(DRAWS_COLOR && (defined(FILTERING) || defined(REFRACTING))) flat float v_scale;
#endif
