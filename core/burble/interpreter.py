"""Settings of the Python process that suit Burble."""

import gc
import sys


def tune_for_bulk() -> None:
    """Messages come by the thousand and form no cycles, so frequent collections find nothing."""
    gc.set_threshold(50_000)


def tune_for_serving() -> None:
    """Keep the event loop responsive beside threads that compute."""
    gc.set_threshold(5000)  # more at once would take long enough to notice
    sys.setswitchinterval(0.00005)  # seconds that such a thread may keep the loop waiting
    gc.freeze()  # what has been loaded so far stays, so no collection need look at it
