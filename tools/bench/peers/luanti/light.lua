-- Lights a volume of hills and caves from nothing, and places and removes a torch in a closed room.
-- It writes its results as JSON into the world's folder.

local LO, HI = -32, 47 -- one chunk of the map generator, in which alone calc_lighting works
local ROUNDS, PAIRS = 15, 200

minetest.register_node("bench:stone", {})
minetest.register_node("bench:torch", {
    drawtype = "plantlike",
    paramtype = "light",
    sunlight_propagates = true,
    walkable = false,
    light_source = 14,
})
local stone, torch = minetest.get_content_id("bench:stone"), minetest.get_content_id("bench:torch")
local result = {}

local function cube(lo, hi)
    return { x = lo, y = lo, z = lo }, { x = hi, y = hi, z = hi }
end

local function median(times)
    table.sort(times)
    return times[math.ceil(#times / 2)]
end

local function content(x, y, z, with_torches)
    if y > HI then
        return minetest.CONTENT_IGNORE
    elseif math.min(x, y, z) < LO or math.max(x, z) > HI then
        return stone
    elseif y >= math.floor(16 + 8 * math.sin(x / 19) * math.cos(z / 13)) then
        return minetest.CONTENT_AIR
    elseif math.sin(x / 7) + math.sin(y / 5) + math.sin(z / 9) < 1.2 then
        return stone
    end
    local on_grid = x % 8 == 0 and y % 8 == 0 and z % 8 == 0
    return with_torches and on_grid and torch or minetest.CONTENT_AIR
end

local function fill(manip, area, with_torches)
    local cells = {}
    for i in area:iterp(area.MinEdge, area.MaxEdge) do
        local at = area:position(i)
        cells[i] = content(at.x, at.y, at.z, with_torches)
    end
    manip:set_data(cells)
end

local function light_from_nothing(manip, area)
    manip:set_lighting({ day = 0, night = 0 }, area.MinEdge, area.MaxEdge)
    local start = os.clock()
    manip:calc_lighting()
    return os.clock() - start
end

-- The low four bits are the light by day, which has the sky's, and the high four that by night.
local function sum(manip, area, divisor)
    local light, total = manip:get_light_data(), 0
    for i in area:iterp(cube(LO, HI)) do
        total = total + math.floor(light[i] / divisor) % 16
    end
    return total
end

minetest.register_on_generated(function(corner)
    if corner.x ~= LO or corner.y ~= LO or corner.z ~= LO then
        return
    end
    local manip, first, last = minetest.get_mapgen_object("voxelmanip")
    local area, times = VoxelArea:new({ MinEdge = first, MaxEdge = last }), {}
    fill(manip, area, false)
    light_from_nothing(manip, area)
    result.sky = sum(manip, area, 1)
    fill(manip, area, true)
    for round = 1, ROUNDS do
        times[round] = light_from_nothing(manip, area)
    end
    result.torches, result.volume_seconds = sum(manip, area, 16), median(times)
end)

local function torch_in_a_room()
    local lo, hi = cube(LO, LO + 63)
    local manip = minetest.get_voxel_manip(lo, hi)
    local area, cells = VoxelArea:new({ MinEdge = lo, MaxEdge = hi }), {}
    for i in area:iterp(lo, hi) do
        cells[i] = stone
    end
    for i in area:iterp(cube(LO + 1, LO + 62)) do
        cells[i] = minetest.CONTENT_AIR
    end
    manip:set_data(cells)
    manip:write_to_map()

    local middle, times = { x = 0, y = 0, z = 0 }, {}
    minetest.set_node(middle, { name = "bench:torch" })
    result.lit = 0
    for _, light in ipairs(minetest.get_voxel_manip(lo, hi):get_light_data()) do
        result.lit = result.lit + (light >= 16 and 1 or 0)
    end
    minetest.set_node(middle, { name = "air" })
    for round = 1, ROUNDS do
        local start = os.clock()
        for _ = 1, PAIRS do
            minetest.set_node(middle, { name = "bench:torch" })
            minetest.set_node(middle, { name = "air" })
        end
        times[round] = (os.clock() - start) / PAIRS
    end
    result.torch_seconds = median(times)
    minetest.safe_file_write(minetest.get_worldpath() .. "/result.json", minetest.write_json(result))
    minetest.request_shutdown()
end

minetest.after(0, function()
    local lo, hi = cube(LO, HI)
    minetest.emerge_area(lo, hi, function(_, _, remaining)
        if remaining == 0 then
            minetest.after(0.2, torch_in_a_room)
        end
    end)
end)
