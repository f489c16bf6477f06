"""Pages of light that workers have packed ahead of time, so that a frame only copies them."""

import threading

from tecs.panda.plugins import LightVolume, volume_layout

from ...world import as_array
from ._bricks import Masks, Packed, Packer, chosen_entries, pack_masks

_FRAMES_KEPT = 120  # after which its chunks are taken to have been given up


class _Packet:
    def __init__(self, masks: Masks, frame: int) -> None:
        self.good = dict(masks)  # the bricks that are still of use
        self.rows = dict(zip(masks, range(len(masks)), strict=True))
        self.packed: Packed | None = None
        self.frame = frame


class Prepared:
    """Only a cache: what it lacks is packed by the frame that needs it."""

    def __init__(self, volume: LightVolume, pack: Packer) -> None:
        self._volume, self._pack = volume, pack
        self._packets: list[_Packet] = []
        self._lock = threading.Lock()
        self._frame = 0

    def add(self, masks: Masks) -> None:
        """Pack bricks, on any thread."""
        if masks:
            packet = _Packet(masks, self._frame)
            with self._lock:  # before the light is read, so that it hears of every later change
                self._packets = [*self._packets, packet]
            packet.packed = pack_masks(masks, self._pack)

    def discard(self, masks: Masks) -> None:
        """Forget bricks, as their light has changed or they are not needed any more."""
        for packet in self._packets if masks else ():
            good = packet.good
            for key in good.keys() & masks.keys():
                good[key] &= ~masks[key]
                if not good[key]:
                    del good[key]

    def write(self, masks: Masks) -> Masks:
        """Write to the volume those of some bricks that it has, and return the others."""
        rest = dict(masks)
        for packet in self._packets if masks else ():
            if packet.packed is None:
                continue
            good, (entries, pages) = packet.good, packet.packed
            shared = ((key, good[key] & rest[key]) for key in good.keys() & rest.keys())
            if found := {key: mask for key, mask in shared if mask}:
                chosen = chosen_entries(entries[[packet.rows[key] for key in found]], found)
                self._volume.write(volume_layout.LIGHT, as_array(found), chosen, pages.view("i4"))
                for key, mask in found.items():
                    rest[key] &= ~mask
        return {key: mask for key, mask in rest.items() if mask}

    def end_frame(self) -> None:
        self._frame += 1
        if self._packets:
            oldest = self._frame - _FRAMES_KEPT
            with self._lock:
                self._packets = [it for it in self._packets if it.good and it.frame > oldest]
