// The light that arrives from far away: a gradient, or an environment.

// The share of a surface that the air hides. Haze thickens all the way, and closes before its end.
float hidden_by_air(float range) {
    float fog = clamp((range - u_fog_range.x) * u_fog_range.y, 0.0, 1.0);
#ifdef HAZE
    float way = range * u_fog_range.w;
    fog = 1.0 - (1.0 - fog) * exp(-way * sqrt(way) * u_fog_range.z) * (1.0 - smoothstep(0.72, 1.0, way));
#endif
    return fog;
}

#ifdef ENVIRONMENT
uniform samplerCube u_radiance;
uniform samplerCube u_irradiance;

vec3 sky_along(vec3 direction) {
    return textureLod(u_radiance, direction, 0.0).rgb;
}

vec3 ambient_on(vec3 normal) {
    return textureLod(u_irradiance, normal, 0.0).rgb * u_ambient_color.w;
}

vec3 reflected_along(vec3 direction, float roughness) {
    return textureLod(u_radiance, direction, roughness * u_sky_color.w).rgb * u_ambient_color.w;
}
#else
vec3 sky_along(vec3 direction) {
    // Below the horizon it deepens too, so a model seen from above does not stand in flat haze.
    float haze = 1.0 - max(direction.y, -0.3 * direction.y);
    haze *= haze;
    return mix(u_sky_color.rgb, u_horizon_color.rgb, haze * haze);
}

vec3 ambient_on(vec3 normal) {
    return mix(u_ground_color.rgb, u_ambient_color.rgb, normal.y * 0.5 + 0.5) * u_ambient_color.w;
}

vec3 reflected_along(vec3 direction, float roughness) {
    float above = clamp(direction.y / (0.1 + roughness) + 0.75, 0.0, 1.0);
    vec3 sharp = mix(u_ground_color.rgb, sky_along(direction), above) * u_ambient_color.w;
    return mix(sharp, ambient_on(direction), roughness);
}
#endif

// What air that hides so much of a surface shows instead. Thin haze has the blue of the high sky.
vec3 color_of_air(vec3 direction, float hidden) {
#ifdef HAZE
    return mix(sky_along(normalize(direction + vec3(0.0, 1.01, 0.0))), sky_along(direction), hidden);
#else
    return sky_along(direction);
#endif
}
