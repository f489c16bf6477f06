-- Paths across walled hills. It writes the ends, lengths and times as JSON into the world's folder.

local SIDE, TOP, TRIPS = 160, 40, 15

minetest.register_node("bench:stone", {})

local lo, hi = { x = 0, y = 0, z = 0 }, { x = SIDE - 1, y = TOP - 1, z = SIDE - 1 }

local function height(x, z)
    local wall = x % 16 == 8 and (z + 16 * math.floor(x / 16)) % 32 >= 4
    return math.floor(16 + 8 * math.sin(x / 19) * math.cos(z / 13)) + (wall and 4 or 0)
end

local function build()
    local manip = minetest.get_voxel_manip(lo, hi)
    local first, last = manip:get_emerged_area()
    local area, cells = VoxelArea:new({ MinEdge = first, MaxEdge = last }), manip:get_data()
    local stone = minetest.get_content_id("bench:stone")
    for x = 0, SIDE - 1 do
        for z = 0, SIDE - 1 do
            for y = 0, height(x, z) - 1 do
                cells[area:index(x, y, z)] = stone
            end
        end
    end
    manip:set_data(cells)
    manip:write_to_map()
end

local function trip(x0, z0, x1, z1)
    local start, goal = vector.new(x0, height(x0, z0), z0), vector.new(x1, height(x1, z1), z1)
    collectgarbage()
    local started = os.clock()
    local path = minetest.find_path(start, goal, 16, 1, 3)
    return { ends = { x0, z0, x1, z1 }, seconds = os.clock() - started, cells = path and #path or 0 }
end

local function run()
    build()
    local corners, sides = {}, {}
    for n = 0, TRIPS - 1 do
        corners[n + 1] = trip(16 + n % 4, 16 - n % 5, 144 - n % 3, 144 + n % 7)
        sides[n + 1] = trip(16 + n % 4, 5 + n * 37 % 150, 144 - n % 3, 5 + (60 + n * 71) % 150)
    end
    local result = minetest.write_json({ corners = corners, sides = sides })
    minetest.safe_file_write(minetest.get_worldpath() .. "/result.json", result)
    minetest.request_shutdown()
end

minetest.after(0, function()
    minetest.emerge_area(lo, hi, function(_, _, remaining)
        if remaining == 0 then
            minetest.after(0.2, run)
        end
    end)
end)
