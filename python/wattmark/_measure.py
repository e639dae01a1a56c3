"""Measures a block of code, by running `wattmark attach` on this process."""

from __future__ import annotations

import json
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from wattmark._channel import Channel, channels


class MeasureError(RuntimeError):
    """wattmark is not installed, refused an option, or gave no result."""


class Result:
    """The figures of a `measure` block. They are there once the block has ended."""

    def __init__(self) -> None:
        self._summary: dict[str, Any] | None = None
        self._text = "wattmark is still measuring"

    @property
    def summary(self) -> dict[str, Any]:
        """All that `wattmark show --json` gives, warnings and advice included."""
        if self._summary is None:
            raise MeasureError("the figures are there only after the with block")
        return self._summary

    @property
    def metrics(self) -> dict[str, float]:
        """By name, in base units. One that could not be measured is left out."""
        return {name: each["value"] for name, each in self.summary["metrics"].items()}

    @property
    def wall_time(self) -> float | None:
        """In seconds."""
        return self.metrics.get("wall_time")

    @property
    def energy(self) -> float | None:
        """In joules."""
        return self.metrics.get("energy")

    @property
    def carbon(self) -> float | None:
        """In grams."""
        return self.metrics.get("carbon")

    @property
    def path(self) -> str:
        """The run's folder, for `wattmark report`."""
        return str(self.summary["path"])

    def __repr__(self) -> str:
        return self._text


def _start(program: str, arguments: list[str]) -> tuple[subprocess.Popen[str], str]:
    """Returns once the measuring has begun, with the address for marks."""
    ours, theirs = os.pipe()
    with open(ours) as ready:
        try:
            process = subprocess.Popen(
                [program, "attach", str(os.getpid()), "--json", f"--ready-fd={theirs}", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                pass_fds=[theirs],
                # Interrupting the cell must not end the measuring before the block ends.
                start_new_session=True,
            )
        except OSError as error:
            raise MeasureError(f"cannot run {program}, which does the measuring: {error}") from None
        finally:
            os.close(theirs)
        try:
            address = ready.readline().strip()
        except BaseException:
            _stop(process)
            raise
    if not address:
        raise MeasureError(process.communicate()[1].strip())
    return process, address


def _stop(process: subprocess.Popen[str]) -> tuple[str, str]:
    process.send_signal(signal.SIGINT)
    return process.communicate()


@contextmanager
def measure(
    name: str | None = None,
    *,
    tags: Mapping[str, object] | None = None,
    program: str = "wattmark",
    **options: object,
) -> Iterator[Result]:
    """Measures this process and its children for the length of a `with` block, and saves the run.

    `options` are those of `wattmark attach`, such as out="first" or carbon="country:FR".
    """
    arguments = [f"--tag={key}={value}" for key, value in (tags or {}).items()]
    for key, value in {"name": name, **options}.items():
        if value is not None and value is not False:
            arguments.append("--" + key.replace("_", "-") + ("" if value is True else f"={value}"))
    process, address = _start(program, arguments)
    channel = Channel(address)
    channels.append(channel)
    result = Result()
    pid = os.getpid()
    try:
        yield result
    finally:
        channels.remove(channel)
        channel.close()
        # A child that was forked inside the block leaves the measuring to its parent.
        if pid == os.getpid():
            output, errors = _stop(process)
            result._text = errors.strip()
            if process.returncode == 0:
                result._summary = json.loads(output)
    if process.returncode:
        raise MeasureError(result._text or f"wattmark ended with status {process.returncode}")
