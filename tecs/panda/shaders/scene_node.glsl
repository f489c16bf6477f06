// Ordinary Panda3D content, lit like everything else. JOINTS turns on Panda3D's own skinning.
#include "passes.glsl"
VARYING_IF(DRAWS_COLOR) vec3 v_position;
VARYING_IF(DRAWS_COLOR) vec3 v_normal;
VARYING vec4 v_color;
VARYING vec2 v_uv;

#ifdef VERTEX
uniform mat4 p3d_ModelMatrix;
uniform mat4 p3d_ViewProjectionMatrix;
uniform mat4 p3d_TextureMatrix;
uniform vec4 u_geom;  // alpha cutoff; blended; has normals; has a normal map
in vec4 p3d_Vertex;
in vec3 p3d_Normal;
in vec4 p3d_Color;
in vec2 p3d_MultiTexCoord0;

#ifdef JOINTS
uniform mat4 p3d_TransformTable[JOINTS];
in vec4 transform_weight;
in uvec4 transform_index;
#endif

void main() {
    mat4 matrix = p3d_ModelMatrix;
#ifdef JOINTS
    matrix *= p3d_TransformTable[transform_index.x] * transform_weight.x
        + p3d_TransformTable[transform_index.y] * transform_weight.y
        + p3d_TransformTable[transform_index.z] * transform_weight.z
        + p3d_TransformTable[transform_index.w] * transform_weight.w;
#endif
    v_position = (matrix * p3d_Vertex).xyz;
    gl_Position = p3d_ViewProjectionMatrix * vec4(v_position, 1.0);
    v_normal = u_geom.z > 0.0 ? normalize(transpose(inverse(mat3(matrix))) * p3d_Normal) : vec3(0.0);
    v_color = p3d_Color;
    v_uv = (p3d_TextureMatrix * vec4(p3d_MultiTexCoord0, 0.0, 1.0)).xy;
}

#else
#include "surface.glsl"

uniform struct {
    vec4 baseColor;
    vec4 emission;
    float roughness;
    float metallic;
} p3d_Material;
uniform vec4 p3d_ColorScale;
uniform vec4 u_geom;
uniform sampler2D p3d_TextureModulate;
uniform sampler2D p3d_TextureSelector;
uniform sampler2D p3d_TextureNormal;
uniform sampler2D p3d_TextureEmission;

void main() {
    vec4 color = p3d_Material.baseColor * v_color * p3d_ColorScale * texture(p3d_TextureModulate, v_uv);
    vec3 facing = flat_normal(v_position), normal = facing;
    if (dot(v_normal, v_normal) > 1e-6) normal = normalize(v_normal) * (dot(v_normal, facing) < 0.0 ? -1.0 : 1.0);
    Surface surface = plain_surface(v_position, normal, color);
    vec3 bump = texture(p3d_TextureNormal, v_uv).xyz * 2.0 - 1.0;
    vec3 mapped = bumped_by_uv(normal, v_position, vec2(v_uv.x, -v_uv.y), bump);
    if (u_geom.w > 0.0) surface.normal = mapped;
    vec2 factors = texture(p3d_TextureSelector, v_uv).gb;
    surface.roughness = p3d_Material.roughness * factors.x;
    surface.metallic = p3d_Material.metallic * factors.y;
    surface.emission = p3d_Material.emission.rgb * texture(p3d_TextureEmission, v_uv).rgb;

    if (color.a < u_geom.x) discard;
    bool see_through = u_geom.y > 0.0 || p3d_ColorScale.a < 1.0;
#if defined(SHADOW_PASS) || defined(ID_PASS)
    if (see_through && color.a < 0.99) discard;
    draw(surface);
#else
    draw(surface);
    if (see_through) o_color.a = color.a;
#endif
}
#endif
