// The quads of a user interface, in window pixels. Colours are sRGB, multiplied by their alpha.
// A quad is five texels, as tecs/ui/_painter.py packs them.
uniform samplerBuffer u_quads;
uniform sampler2D u_glyphs;
uniform sampler2D u_pictures;
uniform vec2 u_window;

const float BOX = 0.0, GLYPH = 1.0, PICTURE = 2.0, SMOOTH_PICTURE = 3.0;

flat VARYING vec4 v_rect;    // x, y, width, height
flat VARYING vec4 v_color;
flat VARYING vec4 v_source;  // a box's border colour, or else a rectangle of an atlas
flat VARYING vec4 v_shape;   // the kind, then a box's corner radius, border width and blur
VARYING vec2 v_pixel;

#ifdef VERTEX
void main() {
    int first = gl_InstanceID * 5;
    v_rect = texelFetch(u_quads, first);
    vec4 clip = texelFetch(u_quads, first + 1);
    v_color = texelFetch(u_quads, first + 2);
    v_source = texelFetch(u_quads, first + 3);
    v_shape = texelFetch(u_quads, first + 4);
    vec2 corner = vec2(0x32 >> gl_VertexID & 1, 0x2C >> gl_VertexID & 1);
    vec2 pixel = v_rect.xy + v_rect.zw * corner + (corner * 2.0 - 1.0) * v_shape.w;
    v_pixel = clamp(pixel, clip.xy, clip.xy + clip.zw);
    gl_Position = vec4((v_pixel / u_window * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
#else
out vec4 o_color;

vec4 box(vec2 at) {
    vec2 half_size = v_rect.zw / 2.0;
    float radius = min(v_shape.y, min(half_size.x, half_size.y));
    vec2 beyond = abs(at - half_size) - half_size + radius;
    float outside = length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - radius;
    if (v_shape.w > 0.0) {
        return v_color * (1.0 - smoothstep(-v_shape.w, v_shape.w, outside));
    }
    float border = v_shape.z > 0.0 ? clamp(outside + v_shape.z + 0.5, 0.0, 1.0) : 0.0;
    vec4 edge = v_source + v_color * (1.0 - v_source.a);
    return mix(v_color, edge, border) * clamp(0.5 - outside, 0.0, 1.0);
}

vec4 picture(vec2 at) {
    vec2 scale = v_rect.zw / v_source.zw;
    vec2 texel = at / scale;
    if (v_shape.x == PICTURE) {  // blend only in the one pixel where two texels meet
        vec2 seam = round(texel);
        texel = seam + clamp((texel - seam) * max(scale, 1.0), -0.5, 0.5);
    }
    texel = v_source.xy + clamp(texel, vec2(0.5), v_source.zw - 0.5);
    return textureLod(u_pictures, texel / vec2(textureSize(u_pictures, 0)), 0.0).bgra * v_color;
}

void main() {
    vec2 at = floor(v_pixel) + 0.5 - v_rect.xy;
    if (v_shape.x == BOX) {
        o_color = box(at);
    } else if (v_shape.x == GLYPH) {
        o_color = v_color * texelFetch(u_glyphs, ivec2(v_source.xy + at), 0).r;
    } else {
        o_color = picture(at);
    }
}
#endif
