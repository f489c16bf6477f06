// Finds the quad that a vertex of a pool's draw belongs to. The list's layout is in _layout.py.
uniform isamplerBuffer u_list;
uniform isamplerBuffer u_quads;
uniform isamplerBuffer u_recent_quads;
uniform ivec4 u_draw;  // its first quad in the list, its end, quads an instance, the first block

struct PooledQuad {
    ivec4 words;
    vec3 corner;  // of its chunk, from the render origin
    int vertex;  // 0 to 3 round the quad, whose triangles are 0 1 2 and 0 2 3
};

int bit_count(uint bits) {
    bits -= bits >> 1 & 0x55555555u;
    bits = (bits & 0x33333333u) + (bits >> 2 & 0x33333333u);
    return int(((bits + (bits >> 4)) & 0x0f0f0f0fu) * 0x01010101u >> 24);
}

PooledQuad pooled_quad() {
    int quad = u_draw.x + gl_InstanceID * u_draw.z + (gl_VertexID >> 2);
    int vertex = quad < u_draw.y ? gl_VertexID & 3 : 0;  // the last instance's spare ones collapse
    quad = min(quad, u_draw.y - 1);
    ivec4 blocks = texelFetch(u_list, u_draw.w + (quad >> 6));
    ivec2 block = (quad & 32) == 0 ? blocks.xy : blocks.zw;
    ivec4 run = texelFetch(u_list, block.x + bit_count(uint(block.y) << uint(31 - (quad & 31))));
    int record = quad + (run.w >> 1);
    ivec4 words = (run.w & 1) == 0 ? texelFetch(u_quads, record) : texelFetch(u_recent_quads, record);
    return PooledQuad(words, vec3(run.xyz), vertex);
}
