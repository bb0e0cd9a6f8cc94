"""The soak's measure of flatness tells a leak from the passing effect of a fault."""

import pytest

from bench.flatness import MEDIAN, TOLERANCE, drift


@pytest.mark.parametrize(
    ("level", "is_flat"),
    [
        (lambda second: 40 if second % 300 < 150 else 20, True),
        (lambda second: 0 if second % 300 < 30 else 20, True),
        (lambda second: 20 + second / 1000, False),
        (lambda second: 22 if second > 1200 else 20, False),
        (lambda second: 22 if 600 < second < 900 else 20, False),
    ],
    ids=["bursts", "dips", "slow-leak", "late-step", "one-window"],
)
def test_drift(level, is_flat):
    assert (abs(drift([level(second) for second in range(1500)])) <= TOLERANCE) == is_flat


def test_the_median_passes_over_long_dips_and_still_sees_a_leak():
    dips = [0 if second < 100 else 20 for second in range(1500)]
    assert drift(dips, MEDIAN) == 0
    assert drift([count + second // 400 for second, count in enumerate(dips)], MEDIAN) > TOLERANCE
