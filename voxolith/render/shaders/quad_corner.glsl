// Unpacks one of a quad's six vertices.
struct Corner {
    vec3 position;  // in its tile
    vec3 u;         // along the face's width
    vec3 v;
    vec3 normal;
    vec2 within;  // 0 or 1 along u and v
    vec2 size;
    int face;
    vec4 openness;  // at all four corners
};

vec3 cell_of(int word) {
    return vec3(ivec3(word) >> ivec3(X_BIT, Y_BIT, Z_BIT) & 63);
}

// Turns a corner of a quad so that x runs rightwards and y downwards, seen from outside.
vec2 upright(vec2 corner, int face, bool mirrored) {
    return mix(corner, 1.0 - corner, bvec2((face == 0 || face == 5) != mirrored, face != 2));
}

Corner quad_corner(ivec2 words, int vertex) {
    vec3 cell = cell_of(words.x);
    vec2 size = vec2((words.xx >> ivec2(WIDTH_BIT, HEIGHT_BIT) & 63) + 1);
    int face = words.y >> FACE_BIT & 7, axis = face >> 1;
    vec3 normal = unit(axis);
    vec3 u = mat3(unit(U_AXES.x), unit(U_AXES.y), unit(U_AXES.z)) * normal;
    vec3 v = mat3(unit(V_AXES.x), unit(V_AXES.y), unit(V_AXES.z)) * normal;
    cell += normal * float(1 - (face & 1));
    normal *= float(1 - 2 * (face & 1));

    // Corners 0 1 3 0 3 2, two bits each; swapping u and v turns the triangles over.
    int corner = 0xb34 >> 2 * vertex & 3;
    vec2 within = vec2(corner & 1, corner >> 1);
    if (dot(cross(u, v), normal) < 0.0) within = within.yx;
    vec3 position = cell + u * (within.x * size.x) + v * (within.y * size.y);

    return Corner(position, u, v, normal, within, size, face, openness_of(words.y));
}
