"""Measures the wall-clock time and the peak memory of calls."""

import ctypes
import re
import sys
import time
from pathlib import Path


class Timer:
    """Runs each function that it is called with, and appends the elapsed time to `seconds`.

    With `measure_memory`, on Linux, `peak_bytes` is the growth of the resident set during the first call.
    Later calls are not measured, because they reuse memory that the allocator has retained.
    An adapter sets `serial_share` if its solver reports the serial fraction of its running time.
    """

    def __init__(self, measure_memory):
        self._measure_memory = measure_memory
        self.seconds, self.peak_bytes, self.serial_share = [], None, None

    def __call__(self, function):
        baseline_bytes = _reset_peak_memory() if self._measure_memory and not self.seconds else None
        start = time.perf_counter()
        result = function()
        self.seconds.append(time.perf_counter() - start)
        if baseline_bytes is not None:
            self.peak_bytes = _read_status_bytes("VmHWM") - baseline_bytes
        return result


def _read_status_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def _reset_peak_memory():
    """Resets the peak resident set size to the current size and returns it, or None outside Linux."""
    if sys.platform != "linux":
        return None
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # The value 5 resets VmHWM.
    return _read_status_bytes("VmRSS")
