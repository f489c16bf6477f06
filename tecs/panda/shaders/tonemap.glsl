// Linear light to the screen: bloom, exposure, tone mapping, sRGB.
#ifndef BLOOM
#define READS_PLACE 0
#endif
#include "screen.glsl"

#ifdef FRAGMENT
#include "output.glsl"

uniform sampler2D u_image;
uniform sampler2D u_glow;

// Leaves colours below the knee alone and rolls brighter ones off towards white, keeping the hue.
vec3 tone_mapped(vec3 color) {
    const float KNEE = 0.7;
    float peak = max(max(color.r, color.g), max(color.b, KNEE));
    float rolled = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3(rolled), color * (rolled / peak), 1.0 / (1.0 + 0.12 * (peak - rolled)));
}

// A source no brighter than white does not dazzle, so the dark marks on it must stay dark. Its glow
// is rolled off towards a limit that is low over black, and out of reach over a lit surface.
vec3 glow_over(vec3 color) {
    vec4 glow = textureLod(u_glow, v_screen, 0.0);
    float gentle = 1.0 - min(glow.a / max(glow.r + glow.g + glow.b, 1e-6), 1.0);
    float amount = gentle * max(glow.r, max(glow.g, glow.b));
    float beneath = min(max(color.r, max(color.g, color.b)), 1.0);
    float knee = 0.015 + 60.0 * beneath * beneath * beneath;
    if (amount <= knee) return glow.rgb;
    float rolled = knee * (2.0 - knee / amount);
    return glow.rgb * (1.0 - gentle * (1.0 - rolled / amount));
}

void main() {
    vec3 color = texelFetch(u_image, ivec2(gl_FragCoord.xy), 0).rgb;
#ifdef BLOOM
    color += glow_over(color) * u_tonemap.z;
#endif
    color *= u_tonemap.x;
    if (u_tonemap.y > 0.0) color = tone_mapped(color);
    o_color = vec4(srgb(color), 1.0);
}
#endif
