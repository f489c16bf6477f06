// The plane y = 0, ruled at two spacings that fade with distance.
uniform vec4 u_grid;   // the plane's height, the spacing, how far it reaches, the fine lines' strength
uniform vec2 u_phase;  // where the render origin lies within a coarse square
uniform vec3 u_middle; // where the camera stands

#ifdef VERTEX
uniform mat4 p3d_ModelViewProjectionMatrix;
out vec2 v_at;

void main() {
    int corner = int[6](0, 1, 2, 2, 1, 3)[gl_VertexID];
    v_at = u_middle.xz + (vec2(corner & 1, corner >> 1) * 2.0 - 1.0) * u_grid.z;
    vec3 point = vec3(v_at.x, u_grid.x, v_at.y);
    point += normalize(u_eye.xyz - point) * 0.001 * distance(point, u_middle);
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(point, 1.0);
}
#else
in vec2 v_at;
out vec4 o_color;

float ruled(float spacing) {
    vec2 at = (v_at + u_phase) / spacing, pixel = fwidth(at);
    vec2 line = 1.0 - min(abs(fract(at + 0.5) - 0.5) / pixel, 1.0);
    line *= 1.0 - smoothstep(0.05, 0.3, pixel);  // before the lines crowd together
    return max(line.x, line.y);
}

void main() {
    float alpha = max(ruled(u_grid.y) * 0.25 * u_grid.w, ruled(u_grid.y * GRID_RATIO) * 0.5);
    alpha *= 1.0 - smoothstep(0.3, 1.0, distance(v_at, u_middle.xz) / u_grid.z);
    o_color = vec4(vec3(0.02), 1.0) * alpha;
}
#endif
