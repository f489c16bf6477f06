// Labels and bars, from gl_VertexID. The layouts are in _labels.py and gfx/labels/_text.py.
const float FILL = 0.0, OUTLINE = 1.0, BACKGROUND = 2.0, BAR = 3.0;

VARYING vec2 v_corner;  // 0 to 1 across the quad, from its top left
flat VARYING vec4 v_color;
flat VARYING vec4 v_background;
flat VARYING vec4 v_part;  // a letter's place in the atlas; or a bar's width, height and filled share
flat VARYING float v_kind;

#ifdef VERTEX
uniform mat4 p3d_ViewProjectionMatrix;
uniform samplerBuffer u_items;
uniform samplerBuffer u_quads;
uniform isamplerBuffer u_order;

void main() {
    int entry = gl_VertexID / 6, corner = (0x321120 >> 4 * (gl_VertexID % 6)) & 3;
    ivec2 which = texelFetch(u_order, entry).xy;
    int item = 5 * which.x, quad = 2 * (which.y + entry);
    vec4 place = texelFetch(u_items, item), look = texelFetch(u_items, item + 1);
    vec4 box = texelFetch(u_quads, quad), glyph = texelFetch(u_quads, quad + 1);
    v_kind = glyph.w;
    v_corner = vec2(corner & 1, corner >> 1);
    v_part = vec4(int(glyph.x) % GLYPH_COLUMNS, int(glyph.x) / GLYPH_COLUMNS, glyph.yz) * float(GLYPH_CELL);
    if (v_kind == BAR) v_part = look;

    vec3 from_eye = place.xyz - u_eye.xyz;
    float fog = clamp((length(from_eye) - u_fog_range.x) * u_fog_range.y, 0.0, 1.0);
#ifdef IN_MEDIUM
    fog = 1.0 - (1.0 - fog) * exp(-u_medium_color.w * length(from_eye));
#endif
    float opacity = place.w * (look.w > 0.0 ? 1.0 : 1.0 - fog);
    vec4 color = texelFetch(u_items, item + 2), background = texelFetch(u_items, item + 3);
    if (v_kind == OUTLINE) color = texelFetch(u_items, item + 4) * vec4(1.0, 1.0, 1.0, color.a);
    if (v_kind == BACKGROUND) color = background;
    v_color = vec4(max(color.rgb, 0.0), 1.0) * clamp(color.a, 0.0, 1.0) * opacity;
    v_background = vec4(max(background.rgb, 0.0), 1.0) * clamp(background.a, 0.0, 1.0) * opacity;

    vec2 size = look.x < 0.0 ? -look.xy * u_eye.w * dot(from_eye, u_forward.xyz) : look.xy;
    vec2 across = mix(box.xw, box.zy, v_corner) * size;
    gl_Position = p3d_ViewProjectionMatrix * vec4(place.xyz + u_right.xyz * across.x + u_up.xyz * across.y, 1.0);
    if (look.w > 0.0) gl_Position.z = -0.99999 * gl_Position.w;
}

#else
uniform sampler2D u_glyphs;
out vec4 o_color;

const float OUTLINE_TEXELS = 3.0;
const float BORDER = 0.14;  // of a bar's height

void main() {
    vec2 pixel = max(fwidth(v_corner), 1e-9);
    if (v_kind == BAR) {
        vec2 border = BORDER * min(v_part.x, v_part.y) / v_part.xy;
        vec2 end = vec2(mix(border.x, 1.0 - border.x, v_part.z), 1.0 - border.y);
        vec2 covered = clamp((min(v_corner + 0.5 * pixel, end) - max(v_corner - 0.5 * pixel, border)) / pixel, 0.0, 1.0);
        vec4 filling = v_color * covered.x * covered.y;
        o_color = filling + v_background * (1.0 - filling.a);
    } else if (v_kind == BACKGROUND) {
        o_color = v_color;
    } else {
        float texels = v_part.z * pixel.x;  // to a pixel
        vec2 at = v_part.xy + clamp(v_corner * v_part.zw, vec2(0.5), v_part.zw - 0.5);
        float level = clamp(log2(texels) - 1.5, 0.0, 2.0);
        float field = textureLod(u_glyphs, at / vec2(textureSize(u_glyphs, 0)), level).r;
        float inside = (field - 0.5) * 2.0 * float(GLYPH_REACH) + (v_kind == OUTLINE ? OUTLINE_TEXELS : 0.0);
        // The ramp must end before the field does, or the whole quad of a far letter would show.
        float ramp = min(texels, 2.0 * (float(GLYPH_REACH) - OUTLINE_TEXELS));
        o_color = v_color * clamp(inside / ramp + 0.5, 0.0, 1.0);
    }
}
#endif
