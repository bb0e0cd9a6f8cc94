"""Whether a series of samples stays level."""

import statistics

WINDOWS = 5
TOLERANCE = 0.05


def levels(samples: list[float]) -> list[float]:
    """The lower quartile of each window, which a leak lifts and a passing fault does not."""
    edges = [len(samples) * i // WINDOWS for i in range(WINDOWS + 1)]
    return [statistics.quantiles(samples[edges[i] : edges[i + 1]])[0] for i in range(WINDOWS)]


def drift(samples: list[float]) -> float:
    """The furthest that a window lies from the first, up or down, as a share of the first."""
    first, *later = levels(samples)
    return max((level - first for level in later), key=abs) / max(first, 1)
