import numpy as np
import pytest

from tecs.input import WheelFilter


def notches(times):
    return sum(map(WheelFilter().is_notch, times))


@pytest.mark.parametrize("rate", [1, 5, 19])
def test_every_notch_of_a_wheel_counts(rate):
    assert notches(np.arange(40) / rate) == 40


def test_a_flick_of_the_wheel_counts_in_full_even_within_one_frame():
    assert notches([0.0] * 4 + [0.5] * 4) == 8


@pytest.mark.parametrize("frames_a_second", [15, 60, 240])
@pytest.mark.parametrize("events_a_second", [60, 120])
def test_half_a_second_of_a_swipe_is_a_few_notches(events_a_second, frames_a_second):
    sent = np.arange(events_a_second // 2) / events_a_second
    assert 5 <= notches(np.ceil(sent * frames_a_second) / frames_a_second) <= 8
