"""How many cores to work on."""

import os

MOST_CORES = 8  # memory, or reading and printing, are the limit by then


def usable_cores() -> int:
    """`OMP_NUM_THREADS`, if that is set. A container may use fewer cores than the host shows."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(asked), 1)
    from joblib import cpu_count

    return min(cpu_count(), MOST_CORES)
