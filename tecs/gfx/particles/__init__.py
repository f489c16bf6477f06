"""Particles: emitters as components, and one pool of rows that the fixed step moves."""

from . import _saving  # noqa: F401 (it registers the snapshot codecs)
from ._emitter import MAX_KEYS as MAX_KEYS
from ._emitter import ParticleEmitter
from ._flight import Flight as Flight
from ._flight import Wall as Wall
from ._flight import flight_rules as flight_rules
from ._flight import fly as fly
from ._plugin import Particles, particles_of, plugin
from ._pool import Pool as Pool
from ._sprites import SPRITE_TEXELS as SPRITE_TEXELS
from ._sprites import Sprites as Sprites

__all__ = ["ParticleEmitter", "Particles", "particles_of", "plugin"]
