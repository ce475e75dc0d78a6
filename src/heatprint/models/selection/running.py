"""Running many fits over the cores, with results that do not depend on how many there are."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar

import numba
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

_thread = threading.local()


def _libraries() -> ThreadpoolController:
    return _loaded_with(len(sys.modules))


@lru_cache(maxsize=1)
def _loaded_with(modules: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, so it is done again only after an import."""
    return ThreadpoolController()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep each library to one thread, as the order of its sums would otherwise vary.

    A fit that stops at its limit of steps is judged on unseen rows like any other, so it needs no warning. Nor does
    scikit-learn's complaint about `Parallel`, which comes of its swapping the warning filters in several threads.
    """
    if getattr(_thread, "is_worker", False):
        yield
        return
    with _libraries().limit(limits=1), warnings.catch_warnings(record=True):
        warnings.filterwarnings("ignore", "(?s).*(failed to converge|did not converge|should be used with)")
        yield


def run_all(function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """`function` of each task, in order. Only the outermost call spreads its tasks over threads."""
    tasks = list(tasks)
    with single_threaded():
        if len(tasks) < 2 or getattr(_thread, "is_worker", False):
            return list(map(function, tasks))
        with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS, initializer=_become_worker) as pool:
            return list(pool.map(function, tasks))


def _become_worker() -> None:
    _thread.is_worker = True
    _libraries().limit(limits=1, user_api="openmp")  # OpenMP keeps its limit by thread.
