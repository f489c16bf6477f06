"""Damaged records end a connection with a sentence, or are harmless. Nothing else is raised."""

import zlib
from random import Random

import numpy as np
import pytest

from tecs.net import ProtocolError, varint
from tests.multiplayer import Put, connection, mirrored, peer_of, yard
from tools.fuzz import formats, multiplayer
from tools.fuzz.cases import mutated
from voxolith import net
from voxolith.net._frames import PRESSED, Frame, decode_frames, encode_frames
from voxolith.net._input_queue import InputQueue
from voxolith.net._patches import Kind, cells_of, decode_patches, encode_difference, record_of
from voxolith.net._protocol import Up


def test_damaged_records_in_both_directions():
    rng, samples, outcomes = Random(1), multiplayer.sessions(), set()
    assert [multiplayer.play(multiplayer.session_bytes(it)) for it in samples] == [None] * 9
    for sample in samples:
        try:
            data = multiplayer.session_bytes(mutated(sample, rng))
        except formats.UNWRITABLE:
            continue
        outcomes.add(multiplayer.play(data))
    assert None in outcomes and len(outcomes) > 2


@pytest.mark.parametrize("count", [1, 20, 3000, 20000])
def test_a_patch_holds_the_difference_or_is_refused_when_damaged(count):
    rng = np.random.default_rng(count)
    before = rng.integers(0, 3, 32**3).astype(np.uint16)
    after = before.copy()
    after[[0, *rng.integers(0, 32**3, count - 1)]] = rng.integers(3, 65536, count)
    data = varint(1) + encode_difference(Kind.CHANGE, (1, -2, 3), *map(record_of, (before, after)))
    [patch] = decode_patches(data)
    before[patch.places] = patch.values
    assert patch.key == (1, -2, 3) and (count > 4096) == (patch.kind is Kind.WHOLE)
    assert np.array_equal(cells_of(patch.record) if count > 4096 else before, after)
    refused = 0
    for _ in range(200):
        damaged = bytearray(data)
        damaged[rng.integers(min(len(data), 64))] = rng.integers(256)
        try:
            for patch in decode_patches(bytes(damaged)):
                assert ((patch.places >= 0) & (patch.places < 32**3)).all()
        except ProtocolError:
            refused += 1
    assert refused > 20


def test_a_patch_cannot_unpack_without_end():
    bomb = zlib.compress(bytes(2**22))
    with pytest.raises(ProtocolError, match="unpacks to more than"):
        list(decode_patches(b"\1\x80" + bytes(12) + varint(len(bomb)) + bomb))


def test_inputs_that_pile_up_are_skipped_and_their_presses_are_kept():
    frames = [Frame(number, 0, bytes([number, 0, PRESSED])) for number in range(1, 121)]
    queue, pressed = InputQueue(), []
    assert decode_frames(encode_frames(3, frames[2::-1]), 1) == [(2, frames[1]), (3, frames[2])]
    for newest in [*range(20, 121), *[120] * 6]:
        queue.receive(encode_frames(newest, reversed(frames[:newest])))
        pressed += [action for action, _, changes in queue.take().entries() if changes]
        behind = newest - queue.applied
        assert behind <= 3 or newest < 90
    assert pressed == list(range(1, 121))


@pytest.mark.voxolith_network(delay=0, loss=0)
def test_a_malformed_or_flooding_client_is_dropped_and_the_others_play_on(voxolith_network):
    network = voxolith_network
    host = network.host(yard, limits=net.Limits(client_messages_per_second=200))
    good, broken, flooding, lying = (network.join(mirrored) for _ in range(4))
    connection(broken).send_bytes(Up.INPUTS, b"\xff" * 9)
    for _ in range(500):
        connection(flooding).send_bytes(Up.EDITED, bytes(8))
    net.client_of(lying).send(Put((1, 1, 1), 60000))
    net.client_of(good).send(Put((2, 2, 2), int(good.blocks["stone"])))
    network.run(0.3)
    assert "255 inputs at once" in net.client_of(broken).error
    assert "too much, too fast" in net.client_of(flooding).error
    assert "no value 60000" in net.client_of(lying).error and not host.voxels.get(1, 1, 1)
    assert net.server_of(host).peers == [peer_of(host, good)]
    assert good.voxels.get(2, 2, 2) == good.blocks["stone"]
