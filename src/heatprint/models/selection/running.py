"""Running many fits over the cores, with results that do not depend on how many there are."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from heatprint.models.compiled import alone, cores, is_alone

Task = TypeVar("Task")
Result = TypeVar("Result")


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
    if is_alone():
        yield
        return
    with _libraries().limit(limits=1), warnings.catch_warnings(record=True):
        warnings.filterwarnings("ignore", "(?s).*(failed to converge|did not converge|should be used with)")
        yield


def run_all(function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """`function` of each task, in order. Only the outermost call spreads its tasks over threads."""
    tasks = list(tasks)
    with single_threaded():
        if len(tasks) < 2 or is_alone():
            return list(map(function, tasks))
        with ThreadPoolExecutor(cores(), initializer=_limit_openmp) as pool:
            return list(pool.map(partial(run_alone, function), tasks))


def run_alone(function: Callable[[Task], Result], task: Task) -> Result:
    with alone():
        return function(task)


def _limit_openmp() -> None:
    """It keeps its limit by thread."""
    _libraries().limit(limits=1, user_api="openmp")
