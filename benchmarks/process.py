"""Running Python in a fresh process, and what that cost."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Cost(NamedTuple):
    seconds: float
    # Resident bytes of the process and its children, summed, and sampled four times a second.
    memory: int
    # Each line of output, with the seconds after the start at which it came.
    lines: list[tuple[float, str]]


def measure(*arguments: object) -> Cost:
    """Every process gets one thread."""
    started, peak, lines = time.perf_counter(), 0, []
    command = [sys.executable, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    process = psutil.Popen(command, env=os.environ | ONE_THREAD, **pipes)

    def read() -> None:
        lines.extend((time.perf_counter() - started, line) for line in process.stdout)

    reader = threading.Thread(target=read)
    reader.start()
    while reader.is_alive():
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        reader.join(0.25)
    if process.wait():
        raise subprocess.SubprocessError("".join(line for _, line in lines))
    return Cost(time.perf_counter() - started, peak, lines)
