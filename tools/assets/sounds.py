"""Short effects for digging and building, as 16-bit mono WAV files."""

import io
import wave

import numpy as np

RATE = 22050


def wav(samples: np.ndarray) -> bytes:
    """Encode samples from -1 to 1."""
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(np.rint(samples * 32767).astype("<i2").tobytes())
    return file.getvalue()


def _struck(samples: np.ndarray, decay: float) -> bytes:
    t = np.arange(len(samples)) / RATE
    shaped = samples * np.minimum(t / 0.002, 1) * np.exp(-t / decay) * (1 - t / t[-1])
    return wav(shaped * 0.7 / np.abs(shaped).max())


def dig() -> bytes:
    """A crunch: dull noise in a few quick grains."""
    t = np.arange(RATE // 5) / RATE
    noise = np.random.RandomState(1).uniform(-1, 1, len(t))
    return _struck(np.convolve(noise, np.hanning(12), "same") * (1.3 + np.cos(t * 290)), 0.07)


def build() -> bytes:
    """A knock on wood."""
    t = np.arange(RATE // 7) / RATE
    partials = ((190, 1.0), (437, 0.6), (811, 0.3))
    return _struck(sum(gain * np.sin(2 * np.pi * hz * t) for hz, gain in partials), 0.03)


def hurt() -> bytes:
    """A grunt that falls in pitch."""
    t = np.arange(RATE // 4) / RATE
    phase = 2 * np.pi * (170 * t - 130 * t * t)
    return _struck(sum(np.sin(n * phase) / n for n in range(1, 7)), 0.12)


def bow() -> bytes:
    """A plucked string, and a rush of air."""
    t = np.arange(RATE // 4) / RATE
    air = np.convolve(np.random.RandomState(2).uniform(-1, 1, len(t)), np.hanning(5), "same")
    return _struck(np.sin(2 * np.pi * 260 * t) + 0.4 * np.sin(2 * np.pi * 530 * t) + air / 3, 0.06)
