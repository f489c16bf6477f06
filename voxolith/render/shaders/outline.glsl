// Lines of a fixed width in pixels, six vertices each, round the block that is aimed at.
#ifdef VERTEX
uniform mat4 p3d_ViewProjectionMatrix;
uniform mat4 p3d_ModelMatrix;
uniform samplerBuffer u_edges;  // two ends for each
uniform vec4 u_outline;  // w: the width

void main() {
    int edge = gl_VertexID / 6, corner = 0xb34 >> 2 * (gl_VertexID - edge * 6) & 3;
    vec3 start = texelFetch(u_edges, 2 * edge).xyz, end = texelFetch(u_edges, 2 * edge + 1).xyz;
    vec3 position = p3d_ModelMatrix[3].xyz + ((corner & 1) == 0 ? start : end);
    vec3 along = normalize(end - start), to_eye = u_eye.xyz - position;
    vec3 aside = cross(along, to_eye);
    aside *= inversesqrt(max(dot(aside, aside), 1e-12));
    float half_width = 0.5 * u_outline.w * u_eye.w;
    vec2 outwards = vec2(corner & 1, corner >> 1) * 2.0 - 1.0;
    position += (along * outwards.x + aside * outwards.y) * half_width * abs(dot(to_eye, u_forward.xyz));
    // Drawing it a little nearer, in the same pixels, puts it in front of the faces that it lies on.
    position = mix(position, u_eye.xyz, min(6.0 * half_width, 0.015));
    gl_Position = p3d_ViewProjectionMatrix * vec4(position, 1.0);
}

#else
#include "surface.glsl"
uniform vec4 u_outline;

void main() {
    // Beside the eye, it is out of the fog.
    vec3 position = u_eye.xyz + 0.01 * u_forward.xyz;
    draw(plain_surface(position, -u_forward.xyz, vec4(u_outline.rgb, 1.0)));
}
#endif
