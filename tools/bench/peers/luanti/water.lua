-- Water from 64 sources over walled hills. It writes its result as JSON into the world's folder.

local SIDE, TOP = 160, 40

local function liquid(kind)
    return {
        drawtype = kind == "source" and "liquid" or "flowingliquid",
        paramtype2 = kind == "source" and "none" or "flowingliquid",
        walkable = false,
        buildable_to = true,
        liquidtype = kind,
        liquid_alternative_source = "bench:source",
        liquid_alternative_flowing = "bench:flowing",
        liquid_renewable = false,
        liquid_range = 8, -- levels, so seven cells beside a source
        liquid_viscosity = 0,
    }
end

minetest.register_node("bench:stone", {})
minetest.register_node("bench:source", liquid("source"))
minetest.register_node("bench:flowing", liquid("flowing"))

local lo, hi = { x = 0, y = 0, z = 0 }, { x = SIDE - 1, y = TOP - 1, z = SIDE - 1 }

local function height(x, z)
    return math.floor(16 + 8 * math.sin(x / 19) * math.cos(z / 13))
end

local function build()
    local manip = minetest.get_voxel_manip(lo, hi)
    local first, last = manip:get_emerged_area()
    local area, cells = VoxelArea:new({ MinEdge = first, MaxEdge = last }), manip:get_data()
    local stone = minetest.get_content_id("bench:stone")
    for x = 0, SIDE - 1 do
        for z = 0, SIDE - 1 do
            local wall = x == 0 or z == 0 or x == SIDE - 1 or z == SIDE - 1
            for y = 0, (wall and TOP or height(x, z)) - 1 do
                cells[area:index(x, y, z)] = stone
            end
        end
    end
    manip:set_data(cells)
    manip:write_to_map()
end

local started, last_change, quiet_steps

local function pour()
    build()
    collectgarbage()
    started = os.clock()
    for x = 24, 136, 16 do
        for z = 24, 136, 16 do
            minetest.set_node({ x = x, y = height(x, z) + 4, z = z }, { name = "bench:source" })
        end
    end
    quiet_steps = 0
end

minetest.register_on_liquid_transformed(function(places)
    if started and #places > 0 then
        last_change, quiet_steps = os.clock(), 0
    end
end)

minetest.register_globalstep(function()
    if not last_change then
        return
    end
    quiet_steps = quiet_steps + 1
    if quiet_steps == 20 then
        local wet = #minetest.find_nodes_in_area(lo, hi, "bench:flowing")
        local result = minetest.write_json({ seconds = last_change - started, wet = wet })
        minetest.safe_file_write(minetest.get_worldpath() .. "/result.json", result)
        minetest.request_shutdown()
    end
end)

minetest.after(0, function()
    minetest.emerge_area(lo, hi, function(_, _, remaining)
        if remaining == 0 then
            minetest.after(0.2, pour)
        end
    end)
end)
