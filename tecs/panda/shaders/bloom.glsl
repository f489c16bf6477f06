// One step of the bloom chain. The scene's alpha is the share of its light that is not emitted.
// The chain's alpha is red + green + blue of the glow that comes from sources brighter than white.
#include "screen.glsl"

#ifdef FRAGMENT
uniform sampler2D u_image;
uniform sampler2D u_finer;

vec4 blurred(float reach) {
    vec2 offset = reach / vec2(textureSize(u_image, 0));
    vec2 flipped = vec2(offset.x, -offset.y);
    return 0.25 * (textureLod(u_image, v_screen + offset, 0.0) + textureLod(u_image, v_screen - offset, 0.0)
        + textureLod(u_image, v_screen + flipped, 0.0) + textureLod(u_image, v_screen - flipped, 0.0));
}

vec3 emitted(vec4 scene) {
    return clamp(scene.rgb, 0.0, 16.0) * clamp(1.0 - scene.a, 0.0, 1.0);
}

// The strongest of the four pixels that are averaged here, so that a thin source counts in full.
float strength() {
    ivec2 size = textureSize(u_image, 0), corner = ivec2(v_screen * vec2(size) - 0.5);
    vec3 peak = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        peak = max(peak, emitted(texelFetch(u_image, min(corner + ivec2(i & 1, i >> 1), size - 1), 0)));
    }
    return max(peak.r, max(peak.g, peak.b));
}

void main() {
#if defined(EXTRACT)
    vec3 light = emitted(textureLod(u_image, v_screen, 0.0));
    float sum = light.r + light.g + light.b;
    o_color = vec4(light, sum > 0.0 ? sum * smoothstep(1.05, 1.5, strength()) : 0.0);
#elif defined(SHRINK)
    o_color = blurred(1.0);
#else
    o_color = mix(textureLod(u_finer, v_screen, 0.0), blurred(0.6), 0.62);
#endif
}
#endif
