"""Summing up samples."""

import math
import statistics
from collections.abc import Sequence


def p99(samples: Sequence[float]) -> float:
    """By nearest rank, so it is the slowest of up to a hundred samples."""
    return sorted(samples)[math.ceil(len(samples) * 0.99) - 1]


def p50_and_p99(samples: Sequence[float]) -> str:
    return f"{statistics.median(samples):8.1f}{p99(samples):7.1f}"
