"""Whether a series of samples stays level."""

import statistics

WINDOWS = 5
TOLERANCE = 0.05
LOWER, MEDIAN = 0, 1  # for what faults only raise, and for what they also lower


def levels(samples: list[float], quartile: int = LOWER) -> list[float]:
    """That quartile of each window, which a leak lifts and a passing fault does not."""
    edges = [len(samples) * i // WINDOWS for i in range(WINDOWS + 1)]
    return [statistics.quantiles(samples[edges[i] : edges[i + 1]])[quartile] for i in range(WINDOWS)]


def drift(samples: list[float], quartile: int = LOWER) -> float:
    """The furthest that a window lies from the first, up or down, as a share of the first."""
    first, *later = levels(samples, quartile)
    return max((level - first for level in later), key=abs) / max(first, 1)
