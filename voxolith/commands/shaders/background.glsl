// One gray in place of the sky, given as it should be after exposure.
#ifdef VERTEX
void main() {
    vec2 at = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    gl_Position = vec4(at, 1.0, 1.0);
}

#else
#include "output.glsl"

uniform float u_gray;
out vec4 o_color;

void main() {
    o_color = vec4(written(vec3(u_gray / max(u_tonemap.x, 1e-6))), 1.0);
}
#endif
