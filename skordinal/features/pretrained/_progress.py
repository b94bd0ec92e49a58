"""Progress of slow work, shown only once it proves slow."""

import sys

from tqdm import tqdm


def progress(total: int, task: str, unit: str) -> tqdm:
    """A bar on standard error. In a log file it is redrawn rarely."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(total=total, desc=task, unit=f" {unit}", delay=1, mininterval=interval, smoothing=0)
