// Particles, from gl_VertexID. The layouts are in gfx/particles/_sprites.py and _particle_styles.py.
#include "passes.glsl"
#if DRAWS_COLOR || !defined(BLENDED)
#define READS_ALPHA 1
#else
#define READS_ALPHA 0
#endif
VARYING_IF(DRAWS_COLOR) vec3 v_position;
VARYING_IF(READS_ALPHA) vec2 v_corner;  // 0 to 1 across a face, from its top left
VARYING_IF(DRAWS_COLOR) flat vec3 v_normal;
VARYING_IF(READS_ALPHA) flat vec4 v_color;
VARYING_IF(DRAWS_COLOR) flat vec4 v_look;  // is a cube, is additive, is lit, emission
VARYING_IF(READS_ALPHA) flat vec4 v_patch;  // the corner and width of its part of the image; the layer, or -1
VARYING_IF(READS_ALPHA) flat float v_pixelated;

#ifdef VERTEX
uniform mat4 p3d_ViewProjectionMatrix;
uniform samplerBuffer u_sprites;
uniform samplerBuffer u_styles;
uniform isamplerBuffer u_order;
uniform ivec4 u_sprite_batch;  // vertices for each opaque and each blended one; where states start; the count of the opaque

// Another number from 0 to 1 for each `which`.
float random(float seed, uint which) {
    uint bits = uint(seed * 16777216.0) + which * 0x9E3779B9u;
    bits = (bits ^ bits >> 16) * 0x7FEB352Du;
    bits = (bits ^ bits >> 15) * 0x846CA68Bu;
    return float(bits >> 8) / 16777216.0;
}

vec3 turned(vec3 point, vec3 axis, float angle) {
    return mix(axis * dot(axis, point), point, cos(angle)) + cross(axis, point) * sin(angle);
}

vec4 curve_at(int keys, float spans, float through) {
    float place = clamp(through, 0.0, 1.0) * spans;
    int key = int(place);
    return mix(texelFetch(u_styles, keys + key), texelFetch(u_styles, keys + min(key + 1, int(spans))), fract(place));
}

void main() {
#ifdef BLENDED
    int vertices = u_sprite_batch.y, first = u_sprite_batch.w;
#else
    int vertices = u_sprite_batch.x, first = 0;
#endif
    int row = texelFetch(u_order, first + gl_VertexID / vertices).x;
    int vertex = gl_VertexID % vertices, face = vertex / 6, corner = (0x321120 >> 4 * (vertex % 6)) & 3;
    vec4 place = texelFetch(u_sprites, row), state = texelFetch(u_sprites, u_sprite_batch.z + row);
    int style = int(state.y) * STYLE_TEXELS;
    vec4 image = texelFetch(u_styles, style + 1), shade = texelFetch(u_styles, style + 2);
    float angle = state.z, seed = state.w;
    v_look = texelFetch(u_styles, style);
    place.w *= curve_at(style + (STYLE_TEXELS + 3) / 2, shade.w, state.x).x;
    v_color = curve_at(style + 3, shade.z, state.x);
    v_color.rgb *= mix(shade.x, shade.y, seed);
    v_patch = vec4(vec2(random(seed, 1u), random(seed, 2u)) * (1.0 - image.y), image.y, image.x);
    v_pixelated = image.z;
    v_corner = vec2(corner & 1, corner >> 1);

    vec3 right, up, middle = place.xyz;
    bool shown;
    if (v_look.x > 0.0) {
        float height = 2.0 * random(seed, 3u) - 1.0, around = 6.2831853 * random(seed, 4u);
        vec3 axis = vec3(vec2(cos(around), sin(around)) * sqrt(1.0 - height * height), height);
        v_normal = turned(vec3(equal(ivec3(face), ivec3(0, 1, 2))), axis, angle);
        up = turned(face == 1 ? vec3(0.0, 0.0, -1.0) : vec3(0.0, 1.0, 0.0), axis, angle);
#ifdef SHADOW_PASS
        float facing = dot(v_normal, u_sun_direction.xyz);
        shown = image.w > 0.0;
#else
        float facing = dot(v_normal, u_eye.xyz - middle);
        shown = abs(facing) > 0.5 * place.w;
#endif
        if (facing < 0.0) v_normal = -v_normal;
        right = cross(up, v_normal);
        middle += v_normal * 0.5 * place.w;
    } else {
        right = u_right.xyz * cos(angle) + u_up.xyz * sin(angle);
        up = u_up.xyz * cos(angle) - u_right.xyz * sin(angle);
        v_normal = vec3(0.0, 1.0, 0.0);  // lit like the ground beneath, from wherever it is seen
#ifdef SHADOW_PASS
        shown = false;
#else
        shown = face == 0;
#endif
    }
    v_position = middle + (right * (v_corner.x - 0.5) + up * (0.5 - v_corner.y)) * place.w;
    gl_Position = shown ? p3d_ViewProjectionMatrix * vec4(v_position, 1.0) : vec4(0.0, 0.0, 2.0, 1.0);
}

#else
#include "surface.glsl"

uniform sampler2DArray u_images;
#ifdef BLENDED
uniform sampler2D u_transparent_depth;
uniform float u_behind;
#endif

vec4 image_color() {
    vec2 size = vec2(textureSize(u_images, 0).xy), spread = v_corner * v_patch.z;
    vec2 across = dFdx(spread), down = dFdy(spread);
    if (v_patch.w < 0.0) return vec4(1.0);
    vec2 uv = v_patch.xy + clamp(spread, 0.0, v_patch.z);
    if (v_pixelated > 0.0) uv = (floor(uv * size) + 0.5) / size;
    vec4 color = textureGrad(u_images, vec3(uv, v_patch.w), across, down);
    return vec4(color.rgb / max(color.a, 1e-4), color.a);
}

void main() {
    vec4 color = v_color * image_color();
#ifdef BLENDED
    if (v_look.x == 0.0 && v_patch.w < 0.0) {  // a soft dot
        vec2 from_middle = 2.0 * v_corner - 1.0;
        float within = max(1.0 - dot(from_middle, from_middle), 0.0);
        color.a *= within * within;
    }
    if (u_transparent.x > 0.0) {
        bool behind = gl_FragCoord.z > texelFetch(u_transparent_depth, ivec2(gl_FragCoord.xy), 0).r;
        if (behind != (u_behind > 0.0)) discard;
    }
#else
    if (color.a < 0.5) discard;
#endif
    Surface surface = plain_surface(v_position, v_normal, color);
    surface.lit = v_look.z;
    surface.emission = color.rgb * v_look.w;
#if defined(BLENDED) && !defined(SHADOW_PASS) && !defined(ID_PASS)
    if (v_look.y > 0.0) {  // added light is dimmed by fog, and never takes its color
        float fog = clamp((distance(u_eye.xyz, v_position) - u_forward.w - u_fog_range.x) * u_fog_range.y, 0.0, 1.0);
        o_color = vec4(min(color.rgb + surface.emission, 1e3) * color.a * (1.0 - fog), 0.0);
#ifdef IN_MEDIUM
        o_color.rgb *= medium_haze(medium_ray(), distance(u_eye.xyz, v_position)).passed;
#endif
        return;
    }
#endif
    draw(surface);
}
#endif
