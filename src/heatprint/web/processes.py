"""Worker processes, which are kept between tasks as starting one takes a second or two."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_KEPT = 2
_LOST = "The job ended early, perhaps for lack of memory. Try it with fewer meters."


class Worker:
    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "heatprint.web.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"TMPDIR": str(folder)},
            start_new_session=True,
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, task: Mapping[str, Any], on_progress: Callable[[str], object]) -> dict[str, Any]:
        assert self._process.stdin and self._process.stdout
        with suppress(OSError, ValueError):  # It was stopped.
            print(json.dumps(task), file=self._process.stdin, flush=True)
            for line in self._process.stdout:
                if "progress" not in (message := json.loads(line)):
                    return dict(message)
                on_progress(message["progress"])
        self.stop()
        return {"problem": {"sentence": _LOST}}

    def stop(self) -> None:
        """With any processes that it has started."""
        if sys.platform != "win32" and self.is_alive:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.stop()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


class Workers:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._idle, self._busy, self._closed = [Worker(folder)], set[Worker](), False

    @contextmanager
    def lent(self) -> Iterator[Worker]:
        with self._lock:
            while self._idle and not self._idle[-1].is_alive:
                self._idle.pop().close()
            worker = self._idle.pop() if self._idle else Worker(self._folder)
            self._busy.add(worker)
            if self._closed:
                worker.stop()
        try:
            yield worker
        finally:
            with self._lock:
                self._busy.remove(worker)
                if worker.is_alive and len(self._idle) < _KEPT:
                    self._idle.append(worker)
                else:
                    worker.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.stop()
            while self._idle:
                self._idle.pop().close()
