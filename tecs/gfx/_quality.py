"""The quality presets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Quality:
    samples: int
    cascades: int
    shadow_texels: int
    shadow_taps: int
    post_effects: bool


QUALITIES = {
    "low": Quality(0, 0, 0, 0, post_effects=False),
    "medium": Quality(4, 3, 1536, 2, post_effects=True),
    "high": Quality(4, 4, 2048, 3, post_effects=True),
}
MAX_CASCADES = max(quality.cascades for quality in QUALITIES.values())


def checked_quality(name: str) -> str:
    if name not in tuple(QUALITIES):
        raise ValueError(f"quality is one of {', '.join(QUALITIES)}, not {name!r}")
    return name
