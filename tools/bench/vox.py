"""Loading a .vox file, against midvoxio."""

from collections.abc import Iterator

import numpy as np
from midvoxio.parser import Parser

from tools.bench._harness import CORPUS, Row, faster, race, show
from voxolith.formats import entity_from_vox, entity_to_vox

FILES = CORPUS / "vox" / "files"


def rows() -> Iterator[Row]:
    path = FILES / "vengi" / "test_material.vox"
    if not path.exists():
        yield Row(".vox load", "skipped: the corpus of public files is not at ../shared/corpus")
        return

    # The scene as palette indices. Its vox_to_arr would go on to make RGBA floats, at more cost.
    scene, entity = Parser(path).parse(), entity_from_vox(path)
    their_colors = np.array([(0, 0, 0, 0), *scene.palettes[0]], np.uint8)[:, :3]
    our_colors = np.rint(np.array([(0, 0, 0), *(r.color for r in entity.model.roles)]) * 255)
    indices, values = scene.full_vox[-1][:, ::-1].transpose(0, 2, 1), entity.model.to_array()
    assert np.array_equal(indices != 0, values != 0)
    assert np.array_equal(their_colors[indices], our_colors.astype(np.uint8)[values])

    ours, theirs = race(
        lambda: entity_from_vox(path).model.to_array(),
        lambda: Parser(path).parse().full_vox[-1],
        rounds=5,
    )
    yield faster("load test_material.vox, 768,000 voxels", ours, "midvoxio", theirs, 10)

    works = {
        "load chr_chef.vox, 338 voxels": lambda: entity_from_vox(FILES / "mmmm/chr_chef.vox"),
        "load 8ontop.vox, 72 instances, sparse": lambda: entity_from_vox(
            FILES / "vengi/8ontop.vox"
        ),
        "export test_material.vox": lambda: entity_to_vox(entity, split=True),
    }
    for work, seconds in zip(works, race(*works.values()), strict=True):
        yield Row(work, show(seconds))
