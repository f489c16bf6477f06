// The light that a volume holds at a point, and how much of a ray's light its cells let through.
// The layout is in light_volume/_layout.py. Without a volume, every point is under the open sky.
#ifndef HAS_GLOW
#define HAS_GLOW

struct Glow {
    float level;  // of sky light, from 0 to 15
    float sky;    // the share of the surroundings' light that arrives
    vec3 block;   // the light of glowing cells
};

#if defined(LIGHT_VOLUME) || defined(OCCLUDED_LIGHTS)
#include "volume_pages.glsl"
#endif

#ifdef LIGHT_VOLUME
// Red, green, blue and sky.
vec4 levels_of(int value) {
    return vec4(ivec4(value) >> ivec4(4, 8, 12, 0) & VOLUME_MOST_LEVEL);
}

float level_brightness(float level) {
    float share = level / float(VOLUME_MOST_LEVEL);
    return share * share * share;
}

// How well a lamp fits, by the share that it is off: wholly to a third of a level, not from one up.
vec4 lamp_fit(vec4 misfit) {
    return clamp(1.5 - 1.5 * misfit / (1.0 - 1.0 / VOLUME_HUE_RATIO), 0.0, 1.0);
}

// Guesses the channels that have run out, which are at most `hue.a`. They are those of the purest
// lamp that would give `hue` alone. Where lights meet there is none, and each channel that is left
// brings those of the purest lamp that it may have come from.
vec3 lamp_hue(vec4 hue, vec3 known) {
    vec3 inverse = 1.0 / hue.rgb, trust = pow(known, vec3(5.0));
    vec4 alone = vec4(0.0);  // a: how well it fits
    mat3 brought = mat3(0.0);
    for (int i = 0; i < MAX_LAMP_HUES; i++) {
        vec3 lamp = u_lamp_hue(i).rgb, shares = lamp * inverse;
        float scale = 1.0 / max(max(shares.r, 1e-3), max(shares.g, shares.b));
        vec3 excess = max(lamp, hue.a) * inverse - 1.0;
        // A channel that is running out may be too high, so that it fades to the guess gently.
        float misfit = dot(max(excess, -excess * trust), vec3(1.0));
        vec4 fit = lamp_fit(vec4(1.0 - shares * scale, misfit));
        for (int c = 0; c < 3; c++) brought[c] = mix(brought[c], lamp * scale, fit[c]);
        alone = mix(alone, vec4(lamp, 1.0), fit.a);
    }
    vec3 together = max(brought[0] * known.r, max(brought[1] * known.g, brought[2] * known.b));
    return alone.rgb + (1.0 - alone.a) * together;
}

// All channels lose a level a cell, so a hue that goes by their differences holds with distance,
// until one runs out. The brighter the place, the more levels it takes to fade to its guess.
vec3 level_hue(vec3 levels, float peak) {
    vec4 hue = pow(vec4(VOLUME_HUE_RATIO), vec4(levels, 0.0) - peak);  // a: of a level of 0
    vec3 known = min(levels / clamp(peak - 4.0, clamp(peak, 1e-3, 2.0), 4.0), 1.0);
    if (peak == 0.0 || min(known.r, min(known.g, known.b)) == 1.0) return hue.rgb;
    return mix(min(hue.rgb, lamp_hue(hue, known)), hue.rgb, known);
}

Glow glow_of(vec4 levels) {
    float peak = max(levels.r, max(levels.g, levels.b));
    vec3 block = level_hue(levels.rgb, peak) * (level_brightness(peak) * u_volume_light.y);
    return Glow(levels.a, level_brightness(levels.a), block);
}

// The eight cells round a point. Cell `i` lies at (i & 1, i >> 1 & 1, i >> 2) from the first.
struct Octet {
    int values[8];
    int solid;  // a bit for each cell
    ivec3 ways;  // a bit for each cell whose way to the next along that axis is open
};

Octet octet_on(int page, ivec3 first) {
    Octet octet;
    octet.solid = 0;
    octet.ways = ivec3(0);
    for (int i = 0; i < 4; i++) {
        int row = first.y + (i & 1) + VOLUME_SPAN * (first.z + (i >> 1));
        ivec4 values = volume_texel(page, row);
        ivec4 tails = volume_texel(page, VOLUME_SPAN * VOLUME_SPAN + (row >> 1));
        ivec2 tail = (row & 1) == 0 ? tails.xy : tails.zw;
        int next = (first.x + 1) % VOLUME_BRICK;
        octet.values[2 * i] = half_word(values, first.x);
        octet.values[2 * i + 1] = next == 0 ? tail.x & 0xffff : half_word(values, next);
        ivec4 starts = first.x + ivec4(16, 0, VOLUME_SPAN, 2 * VOLUME_SPAN);
        ivec4 bits = (tail.xyyy >> starts & 3) << 2 * i;
        octet.solid |= bits.x;
        octet.ways |= bits.yzw;
    }
    octet.ways &= ivec3(0x55, 0x33, 0x0f);
    return octet;
}

// Returns a bit for each cell that can be reached from cell `home` without leaving the eight.
int joined_to(int home, ivec3 ways) {
    int joined = 1 << home;
    for (int turn = 0; turn < 3; turn++) {
        joined |= (joined & ways.x) << 1 | joined >> 1 & ways.x;
        joined |= (joined & ways.y) << 2 | joined >> 2 & ways.y;
        joined |= (joined & ways.z) << 4 | joined >> 4 & ways.z;
    }
    return joined;
}

// Blends the cells round `center`, but only those that are joined to the one that holds `inside`.
// So no light comes through a wall, or between two solid cells that meet at an edge.
vec4 levels_at(vec3 center, vec3 inside) {
    vec3 corner = floor(center - 0.5), share = center - 0.5 - corner;
    ivec3 first = ivec3(corner);
    int entry = brick_entry(chunk_entry(VOLUME_LIGHT, first, VOLUME_OPEN_SKY), first);
    if (entry < 0) return levels_of(~entry);
    Octet octet = octet_on(entry, first & (VOLUME_BRICK - 1));

    float weights[8], most = 0.0;
    int nearest_open = 0;
    for (int i = 0; i < 8; i++) {
        vec3 shares = mix(1.0 - share, share, bvec3(ivec3(i) & ivec3(1, 2, 4)));
        weights[i] = (octet.solid >> i & 1) != 0 ? 0.0 : shares.x * shares.y * shares.z + 1e-6;
        if (weights[i] > most) {
            most = weights[i];
            nearest_open = i;
        }
    }
    ivec3 own = clamp(ivec3(floor(inside)) - first, 0, 1);
    int home = own.x + 2 * own.y + 4 * own.z;
    int joined = joined_to((octet.solid >> home & 1) != 0 ? nearest_open : home, octet.ways);

    vec4 sum = vec4(0.0);
    float total = 1e-12;
    for (int i = 0; i < 8; i++) {
        float weight = weights[i] * float(joined >> i & 1);
        sum += weight * levels_of(octet.values[i]);
        total += weight;
    }
    return sum / total;
}

Glow glow_at(vec3 position) {
    return glow_of(levels_at(position, position));
}

// A surface takes the light in front of it, so the side that faces a lamp is the brighter.
Glow glow_on(vec3 position, vec3 normal) {
    return glow_of(levels_at(position + 0.45 * normal, position + 0.02 * normal));
}

const float GLASS_REACH = 48.0;

// Shadow maps know where the sun falls, so sky light only keeps it out of what is closed or deep.
// Where there are none, sky light stands in for them, and the sun reaches a few cells under a roof.
vec3 sun_let_in(Glow glow, vec3 position, vec3 normal, float range, float unshadowed) {
    float mapped = 0.0;
#ifdef SHADOW_TAPS
    if (u_shadow.x > 0.0) mapped = clamp((0.9 - range / u_shadow.y) * 5.0, 0.0, 1.0);
#endif
    float share = unshadowed * mix(smoothstep(10.0, 15.0, glow.level), smoothstep(0.0, 8.0, glow.level), mapped);
    if (u_volume_light.w == 0.0 || share == 0.0) return vec3(share);
    return share * volume_transmitted(VOLUME_GLASS, position + 0.02 * normal, u_sun_direction.xyz, GLASS_REACH);
}

// How brightly the sky lights the air between the eye and a place that gets `sky` of its light.
float sky_in_air(float sky) {
    return sky < 1.0 ? max(sky, glow_at(u_eye.xyz).sky) : 1.0;
}

// Where a dark tunnel runs out of the part of a world that is drawn, no sky must show.
float sky_seen_along(vec3 direction) {
    return u_volume_light.z > 0.0 ? sky_in_air(glow_at(u_eye.xyz + direction * u_volume_light.z).sky) : 1.0;
}

// Nor must daylight on what is drawn further off. `edge` is where the ray leaves the volume.
Glow glow_seen_past(Glow glow, vec3 edge) {
    float level = levels_at(edge, edge).a;
    if (level < glow.level) level = max(level, levels_at(u_eye.xyz, u_eye.xyz).a);
    level = min(level, glow.level);
    return Glow(level, level_brightness(level), glow.block);
}

#else
Glow glow_at(vec3 position) {
    return Glow(15.0, 1.0, vec3(0.0));
}

float sky_seen_along(vec3 direction) {
    return 1.0;
}
#endif
#endif
