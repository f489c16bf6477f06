"""A plain writer and a plain reader of .vox files, which share nothing with the engine's."""

import struct

import numpy as np


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


def pairs(**values):
    words = [str(word).encode() for pair in values.items() for word in pair]
    return ints(len(values)) + b"".join(ints(len(word)) + word for word in words)


def chunk(tag, content):
    return tag + ints(len(content), 0) + content


def vox(*chunks, version=150):
    body = b"".join(chunks)
    return b"VOX " + ints(version) + b"MAIN" + ints(0, len(body)) + body


def model(size, voxels):
    records = np.asarray(voxels, np.uint8).tobytes()
    return chunk(b"SIZE", ints(*size)) + chunk(b"XYZI", ints(len(voxels)) + records)


def transform(number, child, *keys, layer=-1, **attributes):
    keys = keys or [{}]
    content = ints(number) + pairs(**attributes) + ints(child, -1, layer, len(keys))
    return chunk(b"nTRN", content + b"".join(pairs(**key) for key in keys))


def group(number, *children):
    return chunk(b"nGRP", ints(number) + pairs() + ints(len(children), *children))


def shape(number, *models, **attributes):
    """Each model is a number or (number, frame)."""
    keys = [
        ints(m) + pairs() if isinstance(m, int) else ints(m[0]) + pairs(_f=m[1]) for m in models
    ]
    return chunk(b"nSHP", ints(number) + pairs(**attributes) + ints(len(keys)) + b"".join(keys))


def scene(*placements):
    """The graph for (model, key) or (model, key, attributes) placements in one group."""
    nodes = [transform(0, 1), group(1, *range(2, 2 + 2 * len(placements), 2))]
    for i, (number, key, *more) in enumerate(placements):
        nodes.append(transform(2 + 2 * i, 3 + 2 * i, key, **(more[0] if more else {})))
        nodes.append(shape(3 + 2 * i, number))
    return b"".join(nodes)


def palette(*colors):
    return chunk(b"RGBA", b"".join(bytes([*c, 255]) for c in colors).ljust(1024, b"\x07"))


def material(index, **attributes):
    return chunk(b"MATL", ints(index) + pairs(**attributes))


def read_plainly(data):
    """Return the Y-up cells (n, 3) and their RGB (n, 3), in the graph's order, overlaps and all."""
    assert data[:4] == b"VOX " and data[8:20] == b"MAIN" + ints(0, len(data) - 20)
    at, sizes, voxels, nodes = 20, [], [], {}

    def take(count=1):
        nonlocal at
        at += 4 * count
        return struct.unpack_from(f"<{count}i", data, at - 4 * count)

    def take_pairs():
        nonlocal at
        words = []
        for _ in range(2 * take()[0]):
            length = take()[0]
            words.append(data[at : at + length].decode())
            at += length
        return dict(zip(words[::2], words[1::2], strict=True))

    while at < len(data):
        tag, (_, length, _) = data[at : at + 4], take(3)
        end = at + length
        if tag == b"SIZE":
            sizes.append(np.array(take(3)))
        elif tag == b"XYZI":
            count = take()[0]
            voxels.append(np.frombuffer(data[at:end], np.uint8).reshape(count, 4).astype(int))
            assert (voxels[-1][:, :3] < sizes[-1]).all() and voxels[-1][:, 3].all()
        elif tag == b"RGBA":
            colors = np.frombuffer(data[at:end], np.uint8).reshape(256, 4)[:, :3]
        elif tag in (b"nTRN", b"nGRP", b"nSHP"):
            number, _ = take()[0], take_pairs()
            if tag == b"nTRN":
                nodes[number] = (tag, take(4)[0], take_pairs())
            else:
                nodes[number] = (tag, take(take()[0]), None)
        at = end

    def walk(number, matrix, shift):
        tag, below, key = nodes[number]
        if tag == b"nTRN":
            r, turn = int(key.get("_r", 4)), np.zeros((3, 3))
            for row, column in enumerate([r & 3, r >> 2 & 3, 3 - (r & 3) - (r >> 2 & 3)]):
                turn[row, column] = -1 if r >> (4 + row) & 1 else 1
            offset = np.array(key.get("_t", "0 0 0").split(), float)
            yield from walk(below, matrix @ turn, matrix @ offset + shift)
        elif tag == b"nGRP":
            for child in below:
                yield from walk(child, matrix, shift)
        else:
            v = voxels[below[0]]
            x, y, z = ((v[:, :3] + 0.5 - sizes[below[0]] // 2) @ matrix.T + shift).T
            yield np.floor(np.stack([x, z, -y], 1)).astype(int), colors[v[:, 3] - 1]

    cells, rgb = zip(*walk(0, np.eye(3), np.zeros(3)), strict=True)
    return np.concatenate(cells), np.concatenate(rgb)


def cells_of(entity):
    """Return a model's cells (n, 3) and values, sorted by z, y and x. It is never made dense."""
    sparse = entity.model.sparse
    if sparse is None:
        z, y, x = np.nonzero(entity.model.to_array().T)
        return np.stack([x, y, z], 1), entity.model.to_array()[x, y, z]
    brick, z, y, x = np.nonzero(sparse.bricks)
    cells = sparse.coords[brick] * 8 + np.stack([x, y, z], 1)
    order = np.lexsort(cells.T)
    return cells[order], sparse.bricks[brick, z, y, x][order]


def rgb_of(entity, values):
    colors = np.array([(0, 0, 0), *(role.color for role in entity.model.roles)])
    return np.rint(colors * 255).astype(np.uint8)[values]


def as_dict(cells, rgb):
    return dict(zip(map(tuple, cells.tolist()), map(tuple, rgb.tolist()), strict=True))


def colored_cells(entity, corner=(0, 0, 0)):
    cells, values = cells_of(entity)
    return as_dict(cells + corner, rgb_of(entity, values))
