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
#ifdef LIGHT_VOLUME
#include "light_volume.glsl"
#endif
#ifdef IN_MEDIUM
#include "medium.glsl"
#endif
#ifdef SKY_ROWS
uniform vec4 u_sky[SKY_ROWS];  // the layout is in _sky_options.py
#include "hash.glsl"
#include "stars.glsl"
#include "moon.glsl"
#endif
#ifdef CLOUDS
#include "clouds.glsl"
#endif

in vec3 v_direction;
out vec4 o_color;

// `shown` is a factor on the disc, and not on its halo.
float sun_along(vec3 direction, vec3 sun, float shown) {
    float away = 1.0 - dot(direction, sun);
    float disc = clamp((0.00035 - away) * 8000.0, 0.0, 1.0) * shown;
    float halo = max(1.0 - away * 12.0, 0.0);
    return disc * 6.0 + halo * halo * 0.5 / (1.0 + away * 250.0);
}

void main() {
    vec3 direction = normalize(v_direction);
#ifdef IN_MEDIUM
    MediumRay ray = medium_ray();
    if (ray.is_wet) direction = normalize(direction - 0.07 * boundary_tilt(ray));
#endif
    vec3 color = sky_along(direction);
    vec4 moon = vec4(0.0), clouds = vec4(0.0);
#ifdef CLOUDS
    clouds = clouds_along(direction);
#endif
#ifdef MOON
    moon = moon_along(direction);
    color += moon.rgb;
#endif
#ifdef STARS
    color += stars_along(direction, color) * ((1.0 - moon.a) * (1.0 - clouds.a));
#endif
#if defined(MOON) && !defined(ENVIRONMENT)
    float risen = smoothstep(-0.01, 0.01, direction.y);
    color += u_sky_light.rgb * (u_sky_sun.w * sun_along(direction, u_sky_sun.xyz, risen));
#elif !defined(ENVIRONMENT)
    color += u_sun_color.rgb * sun_along(direction, u_sun_direction.xyz, 1.0);
#endif
#ifdef CLOUDS
    color = color * (1.0 - clouds.a) + clouds.rgb;
#endif
    // Coloured fog lies along the horizon and below it, where the fogged ground ends.
    color = mix(color, u_fog_color.rgb, u_fog_color.w * clamp(1.0 - direction.y * 4.0, 0.0, 1.0));
#ifdef LIGHT_VOLUME
    color *= sky_seen_along(direction);
#endif
#ifdef IN_MEDIUM
    MediumHaze haze = medium_haze(ray, NO_BOUNDARY);
    color = color * haze.passed + haze.scattered;
#endif
    o_color = vec4(written(color), 1.0);
}
#endif
