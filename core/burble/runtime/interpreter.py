"""Settings of the Python process that suit Burble."""

import gc
import sys

_M_MMAP_THRESHOLD = -3


def tune_for_bulk() -> None:
    gc.set_threshold(50_000)  # messages form no cycles, so frequent collections find nothing
    # Seconds for which a computing thread may keep the event loop, and so the database, waiting.
    sys.setswitchinterval(0.00005)


def tune_for_serving() -> None:
    """Keep the event loop responsive beside threads that compute, and the process small."""
    tune_for_bulk()
    gc.set_threshold(5000)  # more at once would take long enough to notice
    gc.freeze()  # what has been loaded so far stays, so no collection need look at it
    _return_freed_arrays()


def _return_freed_arrays() -> None:
    """Left to itself, glibc keeps the space of large arrays that were needed only once."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 1 << 20)
