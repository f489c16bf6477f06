"""Writes small glTF files for tests, and poses them again in the obvious slow way."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

from tecs.support import quaternion

CODES = {
    "int8": 5120,
    "uint8": 5121,
    "int16": 5122,
    "uint16": 5123,
    "uint32": 5125,
    "float32": 5126,
}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
TRIANGLE = np.array([(0.1, 0.2, 0.3), (1.0, 0.0, 0.5), (0.0, 2.0, -0.25)], np.float32)


def turn(axis, angle):
    return quaternion.from_axis_angle(axis, angle).tolist()


def png(pixels):
    out = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8)).save(out, "png")
    return out.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class File:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}}
        self.data = bytearray()
        self.arrays = []

    def add(self, kind, **record):
        self.json.setdefault(kind, []).append(record)
        return len(self.json[kind]) - 1

    def view(self, data, **more):
        self.data += bytes(-len(self.data) % 4)
        start, self.data = len(self.data), self.data + data
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def accessor(self, values, dtype="float32", **more):
        array = np.array(values, dtype).reshape(len(values), -1)
        self.arrays.append(array.astype(float))
        shape = {"count": len(array), "type": TYPES[array.shape[1]], "componentType": CODES[dtype]}
        return self.add("accessors", bufferView=self.view(array.tobytes()), **shape, **more)

    def mesh(self, positions=TRIANGLE, attributes=(), name=None, **primitive):
        primitive["attributes"] = {"POSITION": self.accessor(positions), **dict(attributes)}
        return self.add("meshes", primitives=[primitive], name=name)

    def node(self, **record):
        return self.add("nodes", **record)

    def clip(self, name, *tracks):
        """A track is (node, path, times, values) and optionally an interpolation."""
        samplers, channels = [], []
        for node, path, times, values, *mode in tracks:
            values = np.ravel(values) if path == "weights" else values
            channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            keys = {"input": self.accessor(times), "output": self.accessor(values)}
            samplers.append(keys | {"interpolation": mode[0] if mode else "LINEAR"})
        return self.add("animations", name=name, samplers=samplers, channels=channels)

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.data)}]} | self.json).encode()
        text, data = text + b" " * (-len(text) % 4), self.data + bytes(-len(self.data) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(data), b"BIN\0") + data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def save(self, folder, name=None):
        path = folder / (name or f"model{len(list(folder.iterdir()))}.glb")
        if path.suffix == ".glb":
            path.write_bytes(self.glb())
        else:
            buffer = {"byteLength": len(self.data), "uri": data_uri(self.data)}
            path.write_text(json.dumps({"buffers": [buffer]} | self.json), encoding="utf-8")
        return path


def character(joints=("hip", "arm", "hand"), seed=0):
    """A skinned, morphing body with eight weights a vertex, and a rigid prop on the last joint."""
    rng, file, count = np.random.default_rng(seed), File(), len(joints)

    def turns(n):
        q = rng.normal(size=(n, 4))
        return q / np.linalg.norm(q, axis=1, keepdims=True)

    for i, name in enumerate(joints):
        place = {"translation": rng.normal(size=3).tolist(), "rotation": turns(1)[0].tolist()}
        file.node(name=name, children=[i + 1], **place)
    file.node(name="prop", mesh=file.mesh(), translation=[0.5, 0, 0.25], scale=[-2, 2, 2])
    weights = rng.random((6, 8))
    weights /= weights.sum(axis=1, keepdims=True)
    attributes = {"NORMAL": file.accessor([(0, 0, 1)] * 6)}
    for s in range(2):
        attributes[f"JOINTS_{s}"] = file.accessor(rng.integers(count, size=(6, 4)), "uint8")
        attributes[f"WEIGHTS_{s}"] = file.accessor(weights[:, 4 * s : 4 * s + 4])
    targets = [{"POSITION": file.accessor(rng.normal(size=(6, 3)))} for _ in range(2)]
    body = file.mesh(rng.normal(size=(6, 3)), attributes, "BodyMesh", targets=targets)
    binds = np.linalg.inv(node_matrices(file)[:count]).transpose(0, 2, 1)
    skin = file.add("skins", joints=list(range(count)), inverseBindMatrices=file.accessor(binds))
    node = file.node(name="Body", mesh=body, skin=skin, weights=[0.25, 0])
    uneven, close = [0.1, 0.15, 0.2, 1.3, 2], turns(1) + 0.06 * rng.normal(size=(5, 4))
    close *= [[1], [-1], [1], [1], [-1]] / np.linalg.norm(close, axis=1, keepdims=True)
    file.clip(
        "Walk",
        (0, "translation", [0, 1, 2], rng.normal(size=(3, 3))),
        (0, "rotation", uneven, close),
        (1, "rotation", uneven, turns(5)),
        (node, "weights", [0.5, 1.5], [(0, 1), (1.5, -0.5)]),
    )
    file.clip(
        "Wave",
        (0, "translation", [0, 0.25, 1], rng.normal(size=(9, 3)) * 3, "CUBICSPLINE"),
        (1, "rotation", [0, 0.25, 1], turns(9), "CUBICSPLINE"),
        (1, "scale", [0, 0.5], [(1, 1, 1), (2, 2, 2)], "STEP"),
        (node, "weights", [0, 1], rng.normal(size=(6, 2)), "CUBICSPLINE"),
    )
    return file


def mix(path, a, b, t):
    a, b = np.array(a, float), np.array(b, float)
    if path != "rotation":
        return a + t * (b - a)
    b = b if a @ b >= 0 else -b
    angle = np.arccos(min(a @ b, 1))
    return (np.sin((1 - t) * angle) * a + np.sin(t * angle) * b) / np.sin(angle) if angle else a


def pose_at(file, clip, time):
    """Return the value of each (node, path) that a clip sets."""
    record, pose = file.json["animations"][clip], {}
    for channel in record["channels"]:
        sampler, path = record["samplers"][channel["sampler"]], channel["target"]["path"]
        times, cubic = file.arrays[sampler["input"]][:, 0], sampler["interpolation"][0] == "C"
        keys = file.arrays[sampler["output"]].reshape(len(times), 3 if cubic else 1, -1)
        k = max(np.searchsorted(times, time, "right") - 1, 0)
        value = keys[k, int(cubic)]
        if times[0] < time < times[-1] and sampler["interpolation"] != "STEP":
            gap = times[k + 1] - times[k]
            t = (time - times[k]) / gap
            if cubic:
                value = (2 * t**3 - 3 * t**2 + 1) * value + (3 * t**2 - 2 * t**3) * keys[k + 1, 1]
                value += gap * ((t**3 - 2 * t**2 + t) * keys[k, 2] + (t**3 - t**2) * keys[k + 1, 0])
            else:
                value = mix(path, value, keys[k + 1, 0], t)
        unit = np.linalg.norm(value) if path == "rotation" else 1
        pose[channel["target"]["node"], path] = value / unit
    return pose


def value_of(file, pose, node, path):
    rest = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1), "weights": ()}
    return pose.get((node, path), file.json["nodes"][node].get(path, rest[path]))


def faded(file, old, new, share):
    pairs = {key: (value_of(file, old, *key), value_of(file, new, *key)) for key in old | new}
    return {key: mix(key[1], *pair, share) for key, pair in pairs.items()}


def node_matrices(file, pose=None, placement=None):
    nodes = file.json["nodes"]
    parents = {child: i for i, node in enumerate(nodes) for child in node.get("children", ())}

    def world(i):
        trs = (value_of(file, pose or {}, i, p) for p in ("translation", "rotation", "scale"))
        local = quaternion.affine(*trs)
        local = np.reshape(nodes[i]["matrix"], (4, 4)).T if "matrix" in nodes[i] else local
        root = np.eye(4) if placement is None else placement.matrix()
        return (world(parents[i]) if i in parents else root) @ local

    return np.array([world(i) for i in range(len(nodes))])


def triangles(file, pose=None, placement=None):
    """Pose each unindexed mesh, a vertex at a time, in the order of the nodes."""
    matrices, corners = node_matrices(file, pose, placement), []
    for i, node in enumerate(file.json["nodes"]):
        if "mesh" not in node:
            continue
        primitive = file.json["meshes"][node["mesh"]]["primitives"][0]
        streams = {name: file.arrays[a] for name, a in primitive["attributes"].items()}
        points = streams["POSITION"].copy()
        weights = value_of(file, pose or {}, i, "weights")
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            points += weight * file.arrays[target["POSITION"]]
        for v, point in enumerate(points):
            matrix = matrices[i]
            if "skin" in node:
                skin = file.json["skins"][node["skin"]]
                binds = file.arrays[skin["inverseBindMatrices"]].reshape(-1, 4, 4)
                joints = np.hstack([streams["JOINTS_0"][v], streams["JOINTS_1"][v]]).astype(int)
                shares = np.hstack([streams["WEIGHTS_0"][v], streams["WEIGHTS_1"][v]])
                matrix = sum(
                    share / shares.sum() * matrices[skin["joints"][j]] @ binds[j].T
                    for j, share in zip(joints, shares, strict=True)
                )
            corners.append((matrix @ (*point, 1))[:3])
    return np.reshape(corners, (-1, 3, 3))


def drawn(mesh, transform, skin=None, morph=None):
    """Return the corners that the renderer is asked to draw for these components."""
    points = np.column_stack([mesh.positions, np.ones(len(mesh.positions))])
    if morph is not None and len(morph):
        points[:, :3] += np.einsum("t,tnk->nk", morph.weights, mesh.morph_targets)
    if skin is not None and len(skin):
        shares = mesh.weights / mesh.weights.sum(axis=1, keepdims=True, dtype=float)
        points = np.einsum("nj,njab,nb->na", shares, skin.matrices[mesh.joints], points)
    else:
        points = points @ transform.matrix().T
    return points[mesh.indices, :3].reshape(-1, 3, 3)


def assert_close(ours, theirs, tolerance=3e-5):
    assert np.shape(ours) == np.shape(theirs)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)
