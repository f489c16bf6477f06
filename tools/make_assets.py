"""Write the project's models and images: `python tools/make_assets.py`."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SURVIVAL = "voxolith/commands/templates/survival/art"


def build() -> dict[str, bytes]:
    """Return the contents of every file, by its path from the project's root."""
    from tools.assets import blocks, characters, moves, props, sky, sounds, survival
    from voxolith import generators
    from voxolith.formats import entity_to_vox

    entities = {
        "house": generators.house(6),
        "tree": generators.broadleaf_tree(4, height=30),
        "conifer": generators.conifer_tree(3, height=32),
        "lamp": props.lamp(),
        "helmet": props.helmet(),
        "sword": props.sword(),
    }
    hero = characters.hero()
    return {
        **{f"assets/{name}.vox": entity_to_vox(entity) for name, entity in entities.items()},
        **{f"assets/sky/{name}.png": sky.face(name) for name in sky.NAMES},
        **{f"assets/blocks/{name}.png": blocks.png(art) for name, art in blocks.images().items()},
        "assets/dig.wav": sounds.dig(),
        "assets/build.wav": sounds.build(),
        "assets/hero.glb": hero,
        "assets/knight.glb": characters.knight(),
        "assets/chop.glb": moves.chop(),
        **{f"{SURVIVAL}/{name}": data for name, data in survival.files().items()},
        "voxolith/scene/hero.glb": hero,  # the built-in showcase has no assets/ to read
    }


def main() -> None:
    sys.path.insert(0, str(ROOT))
    for name, data in build().items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_bytes(data)
        print(f"{name}: {len(data):,} bytes")


if __name__ == "__main__":
    main()
