// Smooth lines of a fixed width in pixels. Each instance is one segment, read from three texels:
// its start and width, its end, and its colour.
#ifdef VERTEX
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform samplerBuffer u_segments;
uniform vec2 u_size;
noperspective out float v_across;
flat out float v_width;
flat out vec4 v_color;

vec4 projected(vec3 point) {
    // A little towards the eye, so that a line on a surface shows.
    return p3d_ModelViewProjectionMatrix * vec4(mix(point, u_eye.xyz, 0.002), 1.0);
}

void main() {
    vec4 start = texelFetch(u_segments, gl_InstanceID * 3);
    vec4 a = projected(start.xyz), b = projected(texelFetch(u_segments, gl_InstanceID * 3 + 1).xyz);
    v_color = texelFetch(u_segments, gl_InstanceID * 3 + 2);
    v_width = start.w;
    float depth_a = a.z + a.w, depth_b = b.z + b.w;  // in front of the near plane
    if (depth_a < 0.0 && depth_b > 0.0) a = mix(a, b, depth_a / (depth_a - depth_b));
    if (depth_b < 0.0 && depth_a > 0.0) b = mix(b, a, depth_b / (depth_b - depth_a));
    vec2 along = normalize((b.xy / b.w - a.xy / a.w) * u_size + 1e-9);
    int corner = int[6](0, 1, 2, 2, 1, 3)[gl_VertexID];
    v_across = (float(corner & 1) - 0.5) * (v_width + 1.0);
    gl_Position = corner < 2 ? a : b;
    gl_Position.xy += vec2(-along.y, along.x) * v_across * 2.0 / u_size * gl_Position.w;
}
#else
noperspective in float v_across;
flat in float v_width;
flat in vec4 v_color;
out vec4 o_color;

void main() {
    float cover = clamp((v_width + 1.0) / 2.0 - abs(v_across), 0.0, 1.0);
    o_color = vec4(v_color.rgb, 1.0) * v_color.a * cover;
}
#endif
