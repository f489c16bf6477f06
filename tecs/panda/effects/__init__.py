"""The layers that draw particles, labels and bars. Neither makes anything until it is needed."""

from ._labels import LabelLayer as LabelLayer
from ._particles import ParticleLayer as ParticleLayer
