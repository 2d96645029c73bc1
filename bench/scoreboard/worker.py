"""A library in a process of its own, spoken to in lines of JSON.

The worker first prints `{"version": ...}`. Then each request gets one reply:

- `{"load": case}`, each operand with its file and strides: `{"calls": [{"name", "role"}]}`.
  A role is "allocating" (the quickest counts), "into" (a given output) or "yardstick".
- `{"check": {"call", "positions", "samples"}}` calls once, and writes the result's values at the
  i64 row-major positions as pairs of f64: `{"seconds", "dtype", "len"}`, maybe with `"scratch"`.
- `{"time": {"call", "seconds", "batches"}}` times that many batches, and more until the seconds
  have passed: `{"seconds"}`, the least for one call.

Any reply may instead be `{"absent": why}` or `{"failed": why}`.
"""

import json
import os
import select
import signal
import subprocess
from collections.abc import Mapping, Sequence
from time import monotonic
from typing import Any

START_SECONDS = 300


class Worker:
    """Stopped whenever it is not answering, so that its threads spin against no other library."""

    def __init__(self, name: str, command: Sequence[str], env: Mapping[str, str]) -> None:
        self.name = name
        self.command = command
        self.env = {**os.environ, **env}
        self._start()

    def _start(self) -> None:
        pipe = subprocess.PIPE
        # Unbuffered, so that `select` sees every line that is waiting.
        self.process = subprocess.Popen(self.command, 0, stdin=pipe, stdout=pipe, env=self.env)

    def greet(self) -> dict[str, str]:
        """Waits until the library has loaded, and gives its version and other facts."""
        facts = self._reply(START_SECONDS)
        if "version" not in facts:
            raise RuntimeError(f"{self.name} did not start: {' '.join(self.command)}")
        return facts

    def ask(self, request: dict[str, Any], patience: float) -> dict[str, Any]:
        """A worker that dies or outlasts `patience` fails the case, and restarts for the next."""
        if self.process.poll() is not None:
            if "load" not in request:
                return {"failed": "crashed"}
            self._start()
            self.greet()
        self.process.send_signal(signal.SIGCONT)
        assert self.process.stdin
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        return self._reply(patience)

    def _reply(self, patience: float) -> dict[str, Any]:
        assert self.process.stdout
        line, deadline = b"", monotonic() + patience
        while (start := line.find(b'{"')) < 0:  # Any other output is the library's own.
            left = max(0, deadline - monotonic())
            answered, _, _ = select.select([self.process.stdout], [], [], left)
            if not answered or not (line := self.process.stdout.readline()):
                self.close()
                return {"failed": "crashed" if answered else f"over {patience:.2g} s"}
        self.process.send_signal(signal.SIGSTOP)
        return dict(json.loads(line[start:]))

    def close(self) -> None:
        with self.process:
            self.process.kill()
