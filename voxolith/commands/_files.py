"""`voxolith info` and `voxolith convert`."""

import argparse


def info(given: argparse.Namespace) -> None:
    from ..scene import describe

    print("\n\n".join(map(describe, given.files)))


def convert(given: argparse.Namespace) -> None:
    from .. import scene
    from ..world import Box

    box = Box(*given.box) if given.box else None
    scene.convert(
        given.source, given.target, box, given.resolution, given.filled, given.voxels_only
    )
    print(f"Wrote {given.target} ({given.target.stat().st_size:,} bytes)")
