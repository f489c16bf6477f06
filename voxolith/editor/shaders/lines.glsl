// Smooth lines of a fixed width in pixels. Each instance is one segment, read from four texels:
// its start and width, its end, its colour, and an anchor. If the anchor's w is 1, the ends are
// offsets from it in pixels, so that a marker keeps its size without being made anew.
#ifdef VERTEX
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform samplerBuffer u_segments;
uniform vec2 u_size;
uniform vec3 u_lens;  // a pixel at a depth of 1; an orthographic view's setback, and its height
noperspective out float v_across;
flat out float v_width;
flat out vec4 v_color;

vec4 projected(vec3 point) {
    // A little towards the eye, so that a line on a surface shows.
    vec3 to_eye = u_eye.xyz - point;
    float nearer = 0.002 * max(length(to_eye) - u_lens.y, u_lens.z);
    return p3d_ModelViewProjectionMatrix * vec4(point + normalize(to_eye) * nearer, 1.0);
}

void main() {
    int first = gl_InstanceID * 4;
    vec4 start = texelFetch(u_segments, first), end = texelFetch(u_segments, first + 1);
    vec4 anchor = texelFetch(u_segments, first + 3);
    float scale = anchor.w > 0.0 ? u_lens.x * dot(anchor.xyz - u_eye.xyz, u_forward.xyz) : 1.0;
    vec4 a = projected(anchor.xyz + start.xyz * scale), b = projected(anchor.xyz + end.xyz * scale);
    v_color = texelFetch(u_segments, first + 2);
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
