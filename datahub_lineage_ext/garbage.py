"""By default Python's cycle collector walks a large graph over and over while it is built: a third of a run's time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rare_collections() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(50_000, 20, 100)
    try:
        yield
    finally:
        _age_everything()
        gc.set_threshold(*usual)


def collect_young() -> None:
    """Garbage is far cheaper to free while it is still in the CPU's cache."""
    if gc.isenabled():
        gc.collect(0)


def return_free_memory() -> None:
    """glibc keeps what large strings have left free, and Python cannot use it for small objects."""
    import ctypes

    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def no_collections() -> Iterator[None]:
    """For work that leaves little garbage in cycles."""
    gc.disable()
    try:
        yield
    finally:
        _age_everything()
        gc.enable()


def _age_everything() -> None:
    """Or the next collections would walk all that was built."""
    gc.freeze()
    gc.unfreeze()
