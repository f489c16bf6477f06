// Rectangles that only cast shadows. A texel has a corner, and in w the axis and the two sides.
#ifdef VERTEX
uniform mat4 p3d_ViewProjectionMatrix;
uniform samplerBuffer u_caps;
out float v_depth;

const float OVERLAP = 0.01;  // closes the cracks between them

void main() {
    vec4 cap = texelFetch(u_caps, gl_VertexID / 6);
    int corner = 0xb34 >> 2 * (gl_VertexID % 6) & 3;
    ivec3 fields = ivec3(cap.w) >> ivec3(0, 1, 2) * FIELD_BITS & (1 << FIELD_BITS) - 1;
    vec2 across = vec2(corner & 1, corner >> 1) * (vec2(fields.yz) + 2.0 * OVERLAP) - OVERLAP;
    vec3 offset = vec3(across, 0.0);
    offset = fields.x == 0 ? offset.zxy : fields.x == 1 ? offset.xzy : offset;
    gl_Position = p3d_ViewProjectionMatrix * vec4(cap.xyz + offset, 1.0);
    // Most lie nearer the sun than the cascades reach. They are clamped to that range, not clipped.
    v_depth = 0.5 + 0.5 * gl_Position.z / gl_Position.w;
    gl_Position.z = 0.0;
}

#else
in float v_depth;

void main() {
    gl_FragDepth = clamp(v_depth, 0.0, 1.0);
}
#endif
