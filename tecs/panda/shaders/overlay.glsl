// A picture over the finished frame, one texel to a pixel.
uniform sampler2D u_image;
uniform vec4 u_place;   // the anchor as shares of the window, then pixels right and down
uniform vec2 u_window;

#ifdef VERTEX
out vec2 v_texel;

void main() {
    vec2 size = vec2(textureSize(u_image, 0));
    v_texel = size * vec2(0x32 >> gl_VertexID & 1, 0x2C >> gl_VertexID & 1);
    vec2 pixel = floor((u_window - size) * u_place.xy + u_place.zw) + v_texel;
    gl_Position = vec4((pixel / u_window * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
#else
in vec2 v_texel;
out vec4 o_color;

void main() {
    o_color = texelFetch(u_image, ivec2(v_texel), 0);
}
#endif
