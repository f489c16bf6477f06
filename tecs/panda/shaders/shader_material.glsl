// What a game's own vertex and surface functions see, and how the mesh shader calls them.
// Their positions are in the world, where the engine's are from the render origin.
uniform vec4 u_clock;  // the render origin; the game's time
VARYING_IF(defined(OWN_SURFACE)) flat vec4 v_value;
VARYING_IF(defined(OWN_SURFACE)) flat vec3 v_pivot;
VARYING_IF(defined(OWN_SURFACE)) vec4 v_data;

// These are expressions, so that assigning to one is an error.
#define TIME (u_clock.w)
#define EYE (u_eye.xyz + u_clock.xyz)
#define PIVOT (v_pivot + u_clock.xyz)
#define VALUE (v_value + 0.0)

#ifdef VERTEX
uniform isamplerBuffer u_values;
uniform isamplerBuffer u_values_patch;
uniform float u_reach;

mat3 mesh_axes = mat3(1.0);
#define AXES (mesh_axes + 0.0)

struct Vertex {
    vec3 position;
    vec3 local;
    vec3 normal;
    vec2 uv;
    vec4 color;
    vec4 data;
};

vec4 value_of(int slot) {
    if (slot / PAGE >= textureSize(u_values) / PAGE) return vec4(0.0);
    int page = slot / PAGE;
    int patched = texelFetch(u_values_patch, page >> 2)[page & 3];
    if (patched > 0) return intBitsToFloat(texelFetch(u_values_patch, patched + (slot & (PAGE - 1))));
    return intBitsToFloat(texelFetch(u_values, slot));
}

#ifdef OWN_VERTEX
void vertex(inout Vertex v);
#endif

// Takes the vertex as it is morphed, in `local`, and as `matrix` has then placed it.
void run_vertex_function(Copy copy, vec3 local, mat3x4 matrix,
                         inout vec3 position, inout vec3 normal, inout vec4 uv, inout vec4 color) {
    v_value = value_of(this_slot());
    v_pivot = vec4(0.0, 0.0, 0.0, 1.0) * copy.matrix;
    v_data = vec4(0.0);
#ifdef OWN_VERTEX
    mesh_axes = transpose(mat3(matrix));
    vec3 placed = position + u_clock.xyz;
    Vertex v = Vertex(placed, local, normal, uv.xy, color, vec4(0.0));
    vertex(v);
    // Only the move is kept, since float32 is coarse far out in the world.
    vec3 move = v.position - placed + mesh_axes * (v.local - local);
    position += move * min(u_reach * inversesqrt(max(dot(move, move), 1e-36)), 1.0);
    normal = v.normal;
    uv.xy = v.uv;
    color = v.color;
    v_data = v.data;
#endif
}

#elif defined(OWN_SURFACE)
#define UV (moved_uv(face_uv().xy))
#define UV2 (moved_uv(face_uv().zw))
#define DATA (v_data + 0.0)

void surface(inout Surface s);

void run_surface_function(inout Surface s) {
    vec3 drawn = s.position, placed = drawn + u_clock.xyz;
    s.position = placed;
    surface(s);
    s.position = drawn + (s.position - placed);
    s.normal *= inversesqrt(max(dot(s.normal, s.normal), 1e-12));
    s.color = max(s.color, 0.0);
    s.emission = max(s.emission, 0.0);
    s.metallic = clamp(s.metallic, 0.0, 1.0);
    s.roughness = clamp(s.roughness, 0.0, 1.0);
}
#endif
