// Dear ImGui's triangles. Each vertex carries its clip rectangle, so a frame is one draw.
#ifdef VERTEX
in vec2 vertex;  // units from the top left
in vec2 uv;
in vec4 tint;
in vec4 clip;
uniform vec3 u_size;  // in units, and the pixels to a unit
out vec2 v_uv;
out vec4 v_tint;
flat out vec4 v_clip;

void main() {
    v_uv = uv;
    v_tint = tint;
    v_clip = vec4(clip.x, u_size.y - clip.w, clip.z, u_size.y - clip.y) * u_size.z;
    gl_Position = vec4((vertex / u_size.xy * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
#else
uniform sampler2D u_atlas;
in vec2 v_uv;
in vec4 v_tint;
flat in vec4 v_clip;
out vec4 o_color;

void main() {
    vec2 at = gl_FragCoord.xy;
    if (any(lessThan(at, v_clip.xy)) || any(greaterThan(at, v_clip.zw))) discard;
    o_color = v_tint * textureLod(u_atlas, v_uv, 0.0).bgra;  // Panda3D reads memory as BGRA
}
#endif
