"""How the benchmarks' scripts take a time."""

import statistics
import time
from collections.abc import Callable


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_of(sample: Callable[[], float], patience_seconds: float = 0.05) -> float:
    """Of the samples that fit in that time, or in four times that while there are fewer than 5."""
    start = time.perf_counter()
    samples = [sample()]
    while time.perf_counter() - start < patience_seconds * (4 if len(samples) < 5 else 1):
        samples.append(sample())
    return statistics.median_low(samples)
