// One triangle on the far plane, so that only the sky that shows is shaded.
#ifdef VERTEX
out vec3 v_direction;

void main() {
    vec2 at = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    v_direction = u_forward.xyz + u_right.xyz * at.x * u_right.w + u_up.xyz * at.y * u_up.w;
    gl_Position = vec4(at, 1.0, 1.0);
}

#else
#include "output.glsl"
#include "surroundings.glsl"

in vec3 v_direction;
out vec4 o_color;

void main() {
    vec3 direction = normalize(v_direction);
    vec3 color = sky_along(direction);
#ifndef ENVIRONMENT
    float away = 1.0 - dot(direction, u_sun_direction.xyz);
    float disc = clamp((0.00035 - away) * 8000.0, 0.0, 1.0);
    float halo = max(1.0 - away * 12.0, 0.0);
    color += u_sun_color.rgb * (disc * 6.0 + halo * halo * 0.5 / (1.0 + away * 250.0));
#endif
    // Coloured fog lies along the horizon and below it, where the fogged ground ends.
    color = mix(color, u_fog_color.rgb, u_fog_color.w * clamp(1.0 - direction.y * 4.0, 0.0, 1.0));
    o_color = vec4(written(color), 1.0);
}
#endif
