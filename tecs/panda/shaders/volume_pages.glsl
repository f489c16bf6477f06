// Finds cells in a light volume, and traces rays through them. See light_volume/_layout.py.
// An entry below zero is the complement of one value. Any other is twice the texel where a table
// or a page starts, plus one if that is in the recent buffer.
uniform isamplerBuffer u_settled_cells;
uniform isamplerBuffer u_recent_cells;

ivec4 volume_texel(int entry, int offset) {
    int at = (entry >> 1) + offset;
    if ((entry & 1) != 0) return texelFetch(u_recent_cells, at);
    return texelFetch(u_settled_cells, at);
}

int half_word(ivec4 words, int index) {
    return words[index >> 1] >> 16 * (index & 1) & 0xffff;
}

// `table` holds where a hash table starts and its length, a power of two. Returns 0 for a miss.
// It must have no loop: LLVM, under Mesa, takes time exponential in the loops of a shader.
int volume_probe(isamplerBuffer cells, vec2 table, ivec3 key, ivec2 places) {
    ivec2 at = int(table.x) * VOLUME_TABLE_TEXELS + (places & (int(table.y) - 1));
    ivec4 first = texelFetch(cells, at.x), second = texelFetch(cells, at.y);
    return (first.xyz == key ? first.w : 0) | (second.xyz == key ? second.w : 0);
}

// `cell` is from the render origin.
int chunk_entry(int grid, ivec3 cell, int absent) {
    ivec3 key = (cell >> VOLUME_CHUNK_BITS) + ivec3(u_volume_origin.xyz);
    key.x = key.x * VOLUME_GRIDS + grid;
    uvec2 sums = uint(key.x) * VOLUME_HASH_X + uint(key.y) * VOLUME_HASH_Y + uint(key.z) * VOLUME_HASH_Z;
    ivec2 places = ivec2((sums ^ sums >> VOLUME_HASH_SHIFT) * VOLUME_HASH_X.x >> VOLUME_HASH_SHIFT);
    int entry = volume_probe(u_recent_cells, u_volume_tables.zw, key, places);
    if (entry == 0) entry = volume_probe(u_settled_cells, u_volume_tables.xy, key, places);
    return entry == 0 ? ~absent : entry;
}

int brick_entry(int chunk, ivec3 cell) {
    if (chunk < 0) return chunk;
    ivec3 brick = (cell & (VOLUME_CHUNK - 1)) / VOLUME_BRICK;
    return volume_texel(chunk, brick.y + 4 * brick.z)[brick.x];
}

// Returns a cell's value, and the side of the largest aligned cube round it that is all empty, or 1.
ivec2 obstacle_at(int chunk, ivec3 cell) {
    int entry = brick_entry(chunk, cell);
    if (entry == ~0) return ivec2(0, chunk < 0 ? VOLUME_CHUNK : VOLUME_BRICK);
    if (entry < 0) return ivec2(~entry, 1);
    ivec3 within = cell & (VOLUME_BRICK - 1);
    return ivec2(half_word(volume_texel(entry, within.y + VOLUME_SPAN * within.z), within.x), 1);
}

const float FILTER_RATIO = 0.6;  // what one step of a filter leaves after one unit
const int MOST_TRACE_STEPS = 1024;

ivec3 filter_steps(int value) {
    const int STEPS = VOLUME_FILTER_STEPS;
    return ivec3(value >> VOLUME_FILTER_BIT) / ivec3(1, STEPS, STEPS * STEPS) % STEPS;
}

// The share of each channel that passes along a ray. A solid cell at its end is a lamp's own.
vec3 volume_transmitted(int grid, vec3 start, vec3 way, float reach) {
    way = mix(way, vec3(1e-9), lessThan(abs(way), vec3(1e-9)));
    ivec3 cell = ivec3(floor(start)), ahead = ivec3(greaterThan(way, vec3(0.0)));
    ivec3 exits = ivec3(2, 8, 32) >> ahead, entrances = ivec3(1, 4, 16) << ahead;
    ivec3 chunk_key = cell >> VOLUME_CHUNK_BITS;
    vec3 filtered = vec3(0.0);
    float entered = 0.0;
    int chunk = chunk_entry(grid, cell, 0), entrance = 0;
    for (int i = 0; i < MOST_TRACE_STEPS; i++) {
        ivec2 found = obstacle_at(chunk, cell);
        ivec3 low = cell & -found.y;
        vec3 times = (vec3(low + ahead * found.y) - start) / way;
        float time = min(times.x, min(times.y, times.z));
        bvec3 axis = times.x == time ? bvec3(true, false, false) : bvec3(false, times.y == time, times.y != time);
        bool ends = time >= reach;
        int closed = found.x & VOLUME_ALL_SIDES;
        if (ends && closed == VOLUME_ALL_SIDES) break;
        ivec3 crossed = ivec3(axis) * exits;
        if ((closed & (entrance | (ends ? 0 : crossed.x + crossed.y + crossed.z))) != 0) return vec3(0.0);
        if (found.x > VOLUME_ALL_SIDES) filtered += vec3(filter_steps(found.x)) * (min(time, reach) - entered);
        if (ends) break;

        entered = time;
        crossed = ivec3(axis) * entrances;
        entrance = crossed.x + crossed.y + crossed.z;
        ivec3 beside = clamp(ivec3(floor(start + way * time)), low, low + found.y - 1);
        ivec3 beyond = low - 1 + ahead * (found.y + 1);
        cell = beside + (beyond - beside) * ivec3(axis);
        if (cell >> VOLUME_CHUNK_BITS != chunk_key) {
            chunk_key = cell >> VOLUME_CHUNK_BITS;
            chunk = chunk_entry(grid, cell, 0);
        }
    }
    return pow(vec3(FILTER_RATIO), filtered);
}
