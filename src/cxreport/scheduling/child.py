"""A long-running program that is stopped together with everything it has started."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

PREFECT = [sys.executable, "-m", "prefect", "--no-prompt"]

# The program takes the shell's place. A second shell waits on a pipe from this process, which closes however
# we end, and then kills the process group.
_TETHER = """exec 3<&0 </dev/null; /bin/sh -c 'read -r _; kill -s KILL 0' <&3 & exec "$@" """


class Child:
    def __init__(self, name: str, command: list[str], grace_seconds: float) -> None:
        self.name = name
        self._command = command
        self._grace_seconds = grace_seconds
        self.start()

    def start(self) -> None:
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _TETHER, self.name, *self._command],
            stdin=subprocess.PIPE,
            stdout=2,
            start_new_session=True,  # Ctrl-C is for us, so that we stop the children in order
        )
        self._descendants: list[psutil.Process] = []

    def alive(self) -> bool:
        """Also notes its descendants, which cannot be traced to it once it has died."""
        if self._process.poll() is not None:
            return False
        with suppress(psutil.NoSuchProcess):
            found = psutil.Process(self._process.pid).children(recursive=True)
            self._descendants = list({*found, *self._survivors()})
        return True

    def stop(self) -> None:
        """Asks first, so that a run can record how it ended. A worker is known to ignore the request."""
        self.alive()
        self._process.terminate()
        for descendant in self._descendants:
            with suppress(psutil.NoSuchProcess):
                descendant.terminate()
        deadline = time.monotonic() + self._grace_seconds
        while time.monotonic() < deadline and (self.alive() or self._survivors()):
            time.sleep(0.05)
        self._process.kill()
        for descendant in self._descendants:
            with suppress(psutil.NoSuchProcess):
                descendant.kill()
        self._process.communicate()

    def _survivors(self) -> list[psutil.Process]:
        return [descendant for descendant in self._descendants if descendant.is_running()]
