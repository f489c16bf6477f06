// Unpacks a vertex of a cube, a liquid or a shape, and says what is painted there.
struct Paint {
    int picture;
    vec2 uv;
    vec4 bounds;    // of uv on the whole face
    vec4 color;     // multiplies the role's
    vec3 material;  // replaces the role's where it is not negative
    float rustle;   // how far the wind moves the picture,
    float bend;     // and how far the vertex
    bool is_triangle;
};

const vec4 UNBOUNDED = vec4(-1e4, -1e4, 1e4, 1e4);

Paint plain_paint(int picture, vec2 uv, vec4 bounds) {
    return Paint(picture, uv, bounds, vec4(1.0), vec3(-1.0), 0.0, 0.0, false);
}

// Cubes are merged and must stay closed, so the wind moves only their picture.
Paint cube_paint(Corner corner, Look look) {
    int turn = look.row == 0 ? 0 : turn_of(look, corner.face);
    vec2 uv = upright(corner.within, corner.face, false), size = corner.size;
    if ((turn & 4) != 0) {
        uv = uv.yx;
        size = size.yx;
    }
    uv = mix(uv, 1.0 - uv, bvec2((turn & 8) != 0, (turn & 16) != 0));
    vec4 bounds = look.sway > 0.0 ? UNBOUNDED : vec4(0.0, 0.0, size);
    Paint paint = plain_paint(picture_of(look, turn & 3), uv * size, bounds);
    paint.rustle = look.sway;
    return paint;
}

#ifdef FACES
uniform samplerBuffer u_faces;  // the layout is in _faces.py

vec4 bytes_of(int word) {
    return vec4(ivec4(word) >> ivec4(0, 8, 16, 24) & 255);
}

// A liquid's face is a quad whose corners have heights of their own.
Paint pour(inout Corner corner, ivec4 words, Look look) {
    vec4 heights = bytes_of(words.w) / 255.0;
    float height = heights[int(corner.within.x + 2.0 * corner.within.y)];
    corner.position.y = cell_of(words.x).y + height;
    corner.openness = vec4(1.0);

    vec2 uv = upright(corner.within, corner.face, false) * corner.size, flow = vec2(0.0);
    if (corner.face == 2) {
        vec2 fall = 0.5 * (heights.x - heights.w + vec2(1.0, -1.0) * (heights.z - heights.y));
        corner.normal = normalize(vec3(fall.x, 1.0, fall.y));
        if (dot(fall, fall) > 1e-6) flow = normalize(fall);
    } else if (corner.face != 3) {
        uv.y = 1.0 - height;
        flow = vec2(0.0, 2.5);
    }
    uv -= fract(flow * flow_of(look) * u_block_time);
    return plain_paint(picture_of(look, corner.face >> 1 == 1 ? corner.face - 1 : 0), uv, UNBOUNDED);
}

vec4 openness_of(vec4 levels) {
    vec4 openness = vec4(OPENNESS[0]);
    for (int i = 0; i < 3; i++) openness += (OPENNESS[i + 1] - OPENNESS[i]) * clamp(levels - float(i), 0.0, 1.0);
    return openness;
}

Corner shape_corner(ivec4 words, int vertex, Look look, out Paint paint) {
    int row = words.z * FACE_TEXELS, which = 0xe24 >> 2 * vertex & 3;  // corners 0 1 2 0 2 3
    vec4 a = texelFetch(u_faces, row), b = texelFetch(u_faces, row + 1);
    vec4 c = texelFetch(u_faces, row + 2), d = texelFetch(u_faces, row + 3);
    vec4 own = which < 2 ? (which == 0 ? a : b) : (which == 2 ? c : d);
    vec4 downs = texelFetch(u_faces, row + 4), facing = texelFetch(u_faces, row + 5);

    vec2 first = vec2(a.w, downs.x), second = vec2(b.w, downs.y);
    vec2 third = vec2(c.w, downs.z), fourth = vec2(d.w, downs.w);
    vec2 low = floor(min(min(first, second), min(third, fourth)) + 1e-4);
    vec2 high = max(ceil(max(max(first, second), max(third, fourth)) - 1e-4), low + 1.0);
    paint = plain_paint(picture_of(look, int(facing.w)), vec2(own.w, downs[which]), vec4(low, high));
    paint.color = texelFetch(u_faces, row + 6);
    paint.material = texelFetch(u_faces, row + 7).xyz;
    paint.bend = look.sway * (own.y + ((look.flags & IS_UPPER_HALF) != 0 ? 1.0 : 0.0));
    paint.is_triangle = c.xyz == d.xyz;

    vec2 within = vec2(which == 1 || which == 2, which >= 2);
    vec4 openness = openness_of(bytes_of(words.w).xywz / 85.0);
    return Corner(cell_of(words.x) + own.xyz, b.xyz - a.xyz, d.xyz - a.xyz, facing.xyz, within, vec2(1.0), 0, openness);
}
#endif

Corner block_corner(ivec4 words, int vertex, Look look, out Paint paint) {
#ifdef FACES
    bool is_cube = words.z == CUBE_ROW, is_liquid = !is_cube && (words.y >> LIQUID_BIT & 1) != 0;
    if (!is_cube && !is_liquid) return shape_corner(words, vertex, look, paint);
#endif
    Corner corner = quad_corner(words.xy, vertex);
    paint = cube_paint(corner, look);
#ifdef FACES
    if (is_liquid) paint = pour(corner, words, look);
#endif
    return corner;
}
