"""Letting Ctrl-C and SIGTERM stop a long job only where it is safe to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# A signal goes to the whole process, so this is the process's too.
_requested = threading.Event()


@contextmanager
def postponed_interrupts() -> Iterator[None]:
    """Within this block a signal is only noted, until ``stop_if_interrupted`` is called."""
    main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if main else ()
    before = {number: signal.signal(number, lambda *_: _requested.set()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        _requested.clear()


def stop_if_interrupted() -> None:
    """Raise ``KeyboardInterrupt`` if a signal has been postponed."""
    if _requested.is_set():
        raise KeyboardInterrupt
