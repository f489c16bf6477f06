// One step of the bloom chain. The scene's alpha is the share of its light that is not emitted.
#include "screen.glsl"

#ifdef FRAGMENT
uniform sampler2D u_image;
uniform sampler2D u_finer;

vec3 blurred(float reach) {
    vec2 offset = reach / vec2(textureSize(u_image, 0));
    vec2 flipped = vec2(offset.x, -offset.y);
    return 0.25 * (textureLod(u_image, v_screen + offset, 0.0) + textureLod(u_image, v_screen - offset, 0.0)
        + textureLod(u_image, v_screen + flipped, 0.0) + textureLod(u_image, v_screen - flipped, 0.0)).rgb;
}

void main() {
#if defined(EXTRACT)
    vec4 scene = textureLod(u_image, v_screen, 0.0);
    o_color = vec4(clamp(scene.rgb, 0.0, 16.0) * clamp(1.0 - scene.a, 0.0, 1.0), 1.0);
#elif defined(SHRINK)
    o_color = vec4(blurred(1.0), 1.0);
#else
    o_color = vec4(mix(textureLod(u_finer, v_screen, 0.0).rgb, blurred(0.6), 0.62), 1.0);
#endif
}
#endif
