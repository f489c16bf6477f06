// One triangle that covers the picture.
#ifndef READS_PLACE
#define READS_PLACE 1
#endif
VARYING_IF(READS_PLACE) vec2 v_screen;  // 0 to 1, from the bottom left

#ifdef VERTEX
void main() {
    v_screen = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(v_screen * 2.0 - 1.0, 1.0, 1.0);
}
#else
out vec4 o_color;
#endif
