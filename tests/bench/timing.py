"""Timing a whole process."""

import os
import subprocess
import time


def measure(command, **options):
    """Wall seconds, CPU seconds and peak MiB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, **options).pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
