"""`voxolith build` and `voxolith doctor`."""

import argparse

from ._pictures import check_picture_name


def build(given: argparse.Namespace) -> None:
    from .. import shipping

    built = shipping.build(
        given.folder,
        given.output or given.folder / "dist",
        name=given.name,
        icon=given.icon,
        include=given.include,
        exclude=given.exclude,
        say=lambda line: print(line, flush=True),
    )
    print(f"Wrote {built.folder} ({built.size / 1e6:.0f} MB)")
    print(f"Wrote {built.archive} ({built.archive.stat().st_size / 1e6:.0f} MB)")


def doctor(given: argparse.Namespace) -> None:
    from ..doctor import report

    if given.output is not None:
        check_picture_name(given.output)
    if not report(lambda line: print(line, flush=True), given.output):
        raise ValueError("the self-test failed: please send us the report above")
