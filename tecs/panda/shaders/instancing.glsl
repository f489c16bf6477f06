// Finds the row of the copy that this vertex belongs to. The layout is in instancing/_layout.py.
uniform isamplerBuffer u_rows;
uniform isamplerBuffer u_patch;  // a page table, then the pages that changed since u_rows was sent
uniform isamplerBuffer u_order;  // where each draw's list starts, then the lists
uniform samplerBuffer u_poses;
uniform ivec2 u_batch;  // which list; whether its copies are mirrored

#if defined(ID_PASS) && !defined(DEPTH_ONLY)
flat out int v_copy;
#endif

struct Copy {
    mat3x4 matrix;  // columns hold the rows: vec4(point, 1) * matrix
    vec4 tint;
    vec4 uv_place;  // offset, scale
    float uv_rotation;
    int skin;  // a texel of u_poses, or -1
    int morph;
    int morph_count;
    bool moves_skin;  // whether matrix applies on top of the skin
};

// `first` is where the places of `count` copies start. Their rows follow.
Copy read_copy(isamplerBuffer rows, int first, int count, int index) {
    int at = first + count + index * ROW_TEXELS;
    ivec4 more = texelFetch(rows, at + 2);
    vec4 place = intBitsToFloat(texelFetch(rows, first + index));
    vec4 a = intBitsToFloat(texelFetch(rows, at + 3)), b = intBitsToFloat(texelFetch(rows, at + 4));
    return Copy(
        mat3x4(a.xyz, place.x, a.w, b.xy, place.y, b.zw, place.w, place.z),
        intBitsToFloat(texelFetch(rows, at)), intBitsToFloat(texelFetch(rows, at + 1)),
        intBitsToFloat(more.x), more.y, more.z, more.w & (MOVES_SKIN - 1), more.w >= MOVES_SKIN);
}

int this_slot() {
    return texelFetch(u_order, texelFetch(u_order, u_batch.x).x + gl_InstanceID).x;
}

Copy this_copy() {
    int slot = this_slot();
#if defined(ID_PASS) && !defined(DEPTH_ONLY)
    v_copy = slot;
#endif
#ifdef PATCHED
    int page = slot / PAGE;
    int patched = texelFetch(u_patch, page >> 2)[page & 3];
    if (patched > 0) return read_copy(u_patch, patched, PAGE, slot & (PAGE - 1));
#endif
    return read_copy(u_rows, 0, textureSize(u_rows) / (ROW_TEXELS + 1), slot);
}

mat3x4 joint_matrix(int skin, int joint) {
    int at = skin + SKIN_HEADER + joint * 3;
    return mat3x4(texelFetch(u_poses, at), texelFetch(u_poses, at + 1), texelFetch(u_poses, at + 2));
}

// Takes blended joint matrices, which are relative to their skin's origin, to the render origin.
mat3x4 placed_skin(Copy copy, mat3x4 pose) {
    vec3 origin = texelFetch(u_poses, copy.skin).xyz;
    pose[0].w += origin.x;
    pose[1].w += origin.y;
    pose[2].w += origin.z;
    return copy.moves_skin ? mat4(pose[0], pose[1], pose[2], vec4(0.0, 0.0, 0.0, 1.0)) * copy.matrix : pose;
}

// Right under any scale, and not of unit length.
vec3 turned_normal(mat3x4 matrix, vec3 normal) {
    vec3 x = cross(matrix[1].xyz, matrix[2].xyz);
    vec3 turned = vec3(dot(x, normal), dot(cross(matrix[2].xyz, matrix[0].xyz), normal),
                       dot(cross(matrix[0].xyz, matrix[1].xyz), normal));
    return dot(x, matrix[0].xyz) < 0.0 ? -turned : turned;
}
