#include "screen.glsl"

#ifdef FRAGMENT
#include "surroundings.glsl"

void main() {
    vec2 across = (v_screen * 2.0 - 1.0) * vec2(u_right.w, u_up.w);
    vec3 direction = normalize(u_forward.xyz + u_right.xyz * across.x + u_up.xyz * across.y);
    vec3 color = sky_along(direction);
#ifndef ENVIRONMENT
    float away = 1.0 - dot(direction, u_sun_direction.xyz);
    float disc = clamp((0.00035 - away) * 8000.0, 0.0, 1.0);
    float halo = max(1.0 - away * 12.0, 0.0);
    color += u_sun_color.rgb * (disc * 6.0 + halo * halo * 0.5 / (1.0 + away * 250.0));
#endif
    // Coloured fog lies along the horizon and below it, where the fogged ground ends.
    color = mix(color, u_fog_color.rgb, u_fog_color.w * clamp(1.0 - direction.y * 4.0, 0.0, 1.0));
    o_color = vec4(color, 1.0);
}
#endif
