"""Running a command in a pseudo-terminal."""

import os
import pty
import re
import select
import subprocess
import termios
import time

import pytest

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_TIMEOUT_SECONDS = 180  # reached only if the command hangs


class PseudoTerminal:
    def __init__(self, command, environment):
        self._descriptor, child_descriptor = pty.openpty()
        termios.tcsetwinsize(child_descriptor, (40, 120))
        self._process = subprocess.Popen(
            command,
            stdin=child_descriptor,
            stdout=child_descriptor,
            stderr=child_descriptor,
            env=environment | {"TERM": "xterm-256color", "PYTHONUTF8": "1"},
            start_new_session=True,
        )
        os.close(child_descriptor)
        self._output = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._descriptor)

    def get_text(self):
        """Return all output so far, without escape sequences."""
        return _ESCAPE_SEQUENCE.sub("", self._output.decode(errors="replace"))

    def send_keys(self, keys):
        os.write(self._descriptor, keys.encode())

    def wait_for_text(self, expected):
        self.wait_until(lambda: expected in self.get_text(), repr(expected))

    def wait_for_exit(self):
        self.wait_until(lambda: self._process.poll() is not None, "the exit")
        return self._process.returncode

    def wait_until(self, condition, description):
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while True:
            has_exited = self._process.poll() is not None
            self._read_output()
            if condition():
                return
            if has_exited or time.monotonic() > deadline or "Could not" in self.get_text():
                distinct_lines = "\n".join(dict.fromkeys(self.get_text().splitlines()))
                pytest.fail(f"Did not reach {description}:\n{distinct_lines[-5000:]}")
            time.sleep(0.1)

    def _read_output(self):
        while select.select([self._descriptor], [], [], 0.02)[0]:
            try:
                chunk = os.read(self._descriptor, 1 << 16)
            except OSError:  # Linux raises EIO once the child has closed the terminal
                return
            if not chunk:
                return
            self._output += chunk
