// Starts a cascade from the depths of its still casters.
#ifdef VERTEX
void main() {
    gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0, 0.0, 1.0);
}

#else
uniform sampler2D u_kept_atlas;

void main() {
    gl_FragDepth = texelFetch(u_kept_atlas, ivec2(gl_FragCoord.xy), 0).r;
}
#endif
