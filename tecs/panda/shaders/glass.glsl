// Light that passes through a surface. The fragment shader fills in `glass` before it draws.
// With REFRACTING that light is looked up in the backdrop, and otherwise blending lets it through.

// The share of the light from behind that reaches the eye, in each channel.
vec3 passed_through(Surface surface, vec3 to_eye) {
    vec3 kept = surface.color.rgb * glass.transmission * (1.0 - surface.metallic);
    return kept * exp(-glass.absorption * glass.thickness) * (1.0 - mirrored_share(surface, to_eye));
}

#ifdef REFRACTING
uniform mat4 p3d_ViewProjectionMatrix;
uniform sampler2D u_backdrop;

vec3 seen_through(Surface surface, vec3 to_eye) {
    vec3 bent = refract(-to_eye, surface.normal, 1.0 / glass.ior);
    vec4 exit = p3d_ViewProjectionMatrix * vec4(surface.position + bent * glass.thickness, 1.0);
    vec2 at = exit.xy / max(exit.w, 1e-6) * 0.5 + 0.5;

    // Roughness scatters light only as far as the glass bends it, so an ior of 1 stays clear.
    vec2 size = vec2(textureSize(u_backdrop, 0));
    float level = log2(size.x) * surface.roughness * clamp(2.0 * glass.ior - 2.0, 0.0, 1.0);
    // Four taps of the next finer level, as one would show the level's square texels.
    float finer = max(level - 0.5, 0.0);
    vec2 a = vec2(0.4, 0.15) * (exp2(level) - 1.0), b = vec2(-a.y, a.x) / size;
    a /= size;
    return 0.25 * (textureLod(u_backdrop, at + a, finer) + textureLod(u_backdrop, at - a, finer)
        + textureLod(u_backdrop, at + b, finer) + textureLod(u_backdrop, at - b, finer)).rgb;
}
#endif
