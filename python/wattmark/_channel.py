"""Carries messages to a run. wattmark's docs/format.md describes them.

Nothing here may fail or hold up the job, whatever has become of the run.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import select
import socket
from collections import deque

_LONGEST_WAIT_MS = 100
_MOST_HELD_BACK = 100000
_LOST = b"\x1flost\x1f\x1f\x1f\x1f"


def _identity(descriptor: int) -> tuple[int, int] | None:
    try:
        facts = os.fstat(descriptor)
    except OSError:
        return None
    return facts.st_dev, facts.st_ino


class Channel:
    def __init__(self, address: str) -> None:
        self._address = address
        self._backlog: deque[bytes] = deque()
        self._before = self._after = b""
        self._connect()

    def _connect(self) -> None:
        self._descriptor = -1
        with contextlib.suppress(OSError):
            self._open(self._address)
        self._opened = _identity(self._descriptor)

    def _open(self, address: str) -> None:
        if address.startswith("/"):
            # In a container. It is open for reading too, so that it never raises SIGPIPE.
            self._descriptor = os.open(address, os.O_RDWR | os.O_NONBLOCK)
            self._before, self._after = b"mark ", b"\0"
            return
        name, _, secret = address.partition(":")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
            connection.setblocking(False)
            connection.connect("\0" + name)
            self._descriptor = connection.detach()
        self._before = secret.encode()

    def send(self, message: bytes) -> None:
        """A run that does not read is waited for once. Its messages then wait in memory."""
        if self._descriptor >= 0:
            may_wait = not self._backlog
            if len(self._backlog) < _MOST_HELD_BACK:
                self._backlog.append(message)
            elif self._backlog[-1] is not _LOST:
                self._backlog.append(_LOST)
            self.flush(may_wait)

    def flush(self, may_wait: bool) -> None:
        # A daemon closes all descriptors, and the number may now be one of the job's own files.
        if self._backlog and _identity(self._descriptor) != self._opened:
            self._connect()
        while self._backlog:
            try:
                message = self._backlog.popleft()
                os.write(self._descriptor, self._before + message + self._after)
            except BlockingIOError:
                self._backlog.appendleft(message)
                if not may_wait or not self._await_room():
                    return
            except (IndexError, OSError):
                # Another thread has taken the last, or the run has ended.
                return

    def _await_room(self) -> bool:
        poller = select.poll()
        poller.register(self._descriptor, select.POLLOUT)
        return bool(poller.poll(_LONGEST_WAIT_MS))

    def forget_backlog(self) -> None:
        self._backlog.clear()

    def close(self) -> None:
        self.flush(may_wait=True)
        descriptor, self._descriptor = self._descriptor, -1
        if self._opened and _identity(descriptor) == self._opened:
            os.close(descriptor)


# The run that started this process, and then that of each `measure` that is in progress.
channels: list[Channel] = []
if os.environ.get("WATTMARK_MARKS"):
    channels.append(Channel(os.environ["WATTMARK_MARKS"]))


@atexit.register
def _flush_all() -> None:
    for channel in channels:
        channel.flush(may_wait=True)


def _leave_backlogs_to_parent() -> None:
    for channel in channels:
        channel.forget_backlog()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_backlogs_to_parent)
