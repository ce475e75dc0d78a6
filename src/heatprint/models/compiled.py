"""How kernels are compiled, cached on disk and spread over the cores."""

import hashlib
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event
from numpy.typing import NDArray
from platformdirs import user_cache_path

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Records = NDArray[np.void]
Record = Any  # One element of `Records`, whose fields a kernel reads as attributes.
Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that loops vectorise. NaN and infinity keep their meaning: NaN marks a missing value.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_METERS_A_TASK = 64
_CACHE = Path(numba.config.CACHE_DIR or user_cache_path("heatprint") / "kernels")
_digests: dict[str, str] = {}
_thread = threading.local()


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Explains the wait, once."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__ in _digests:
            self.said = True
            logging.getLogger("heatprint").info("Compiling for this computer. That is done once, in a minute or two.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())


class _ByDigest(caching.InTreeCacheLocator):  # type: ignore[misc]
    """Keeps a module's machine code in the user's cache, where every install of the same source finds it."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = str(_CACHE / _digests[function.__module__])

    def get_cache_path(self) -> str:
        return self._folder


def kernel(function: Function) -> Function:
    """Compile a function on first use, and keep the machine code on disk.

    numba renews its cache when a kernel's own file changes, but not when a kernel that it calls does. So each module
    is cached in a folder named after its source and that of the kernel modules that it imports from.
    """
    module = function.__module__
    if module not in _digests:
        imported = {getattr(value, "__module__", None) for value in function.__globals__.values()}
        inherited = "".join(digest for name, digest in sorted(_digests.items()) if name in imported)
        source = Path(sys.modules[module].__file__ or "").read_bytes()
        _digests[module] = hashlib.sha256(f"{sorted(_FAST_MATH)}{inherited}".encode() + source).hexdigest()[:16]
    usual, numba.config.CACHE_LOCATOR_CLASSES = numba.config.CACHE_LOCATOR_CLASSES, f"{__name__}.{_ByDigest.__name__}"
    try:
        options = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
        return cast(Function, numba.njit(function, no_cfunc_wrapper=True, **options))
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = usual


def cores() -> int:
    """How many threads the calling one may spread its work over."""
    return int(getattr(_thread, "cores", None) or numba.config.NUMBA_NUM_THREADS)


@contextmanager
def alone() -> Iterator[None]:
    """Spread no work from this thread, as others are busy with their own."""
    before, _thread.cores = getattr(_thread, "cores", None), 1
    try:
        yield
    finally:
        _thread.cores = before


def is_alone() -> bool:
    return getattr(_thread, "cores", None) == 1


def over_meters(function: Callable[..., None], count: int, *arguments: Any) -> None:
    """Call `function(first, stop, *arguments)` on ranges of meters, using every core.

    Each meter writes only its own part of the outputs, so the result does not depend on the number of threads.
    """
    if count <= _METERS_A_TASK or cores() == 1:
        function(0, count, *arguments)
        return
    ranges = pairwise([*range(0, count, _METERS_A_TASK), count])
    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(lambda meters: function(*meters, *arguments), ranges))
