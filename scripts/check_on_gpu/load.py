"""A steady load on every visible GPU, which can be switched on and off at a known moment.

Starting a CUDA program takes seconds, so the load starts once and is then paused with SIGSTOP. It
goes on at once after SIGCONT, but stops only when its queue is empty, up to 0.1 s after SIGSTOP.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .step import UNKNOWN, Context, StepFailed, wattmark_environment

START_TIMEOUT = 25
QUEUE_SECONDS = 0.1
MARKS = "WATTMARK_MARKS"


class Load:
    """With no command it does nothing, so that a step can still measure the idle card."""

    def __init__(self, process: subprocess.Popen[bytes] | None) -> None:
        self.process = process

    def switch(self, is_on: bool) -> float:
        """Returns the moment, on time.monotonic()."""
        self.check()
        if self.process is not None:
            self.process.send_signal(signal.SIGCONT if is_on else signal.SIGSTOP)
        return time.monotonic()

    def check(self) -> None:
        if self.process is not None and self.process.poll() is not None:
            raise StepFailed(f"the load ended with status {self.process.returncode}")


@contextlib.contextmanager
def running_load(command: list[str]) -> Iterator[Load]:
    """Gives the load once it is at work, which it says by marking a phase."""
    if not command:
        yield Load(None)
        return
    with tempfile.TemporaryDirectory() as folder:
        marks = os.path.join(folder, "marks")
        os.mkfifo(marks)
        pipe = os.open(marks, os.O_RDWR)
        process = subprocess.Popen(command, env={**wattmark_environment(), MARKS: marks})
        load = Load(process)
        try:
            deadline = time.monotonic() + START_TIMEOUT
            while not select.select([pipe], [], [], 0.02)[0]:
                load.check()
                if time.monotonic() > deadline:
                    raise StepFailed(f"the load did not start within {START_TIMEOUT} s")
            yield load
            # Killing a process in the middle of a kernel can raise an Xid, which doctor would see.
            load.switch(False)
            time.sleep(2 * QUEUE_SECONDS)
        finally:
            process.kill()
            process.wait()
            os.close(pipe)


def module_command(module: str) -> list[str]:
    """Runs the main() of a module of this package, from any folder."""
    root = str(Path(__file__).resolve().parent.parent)
    code = f"import sys; sys.path.insert(0, {root!r}); from {__package__}.{module} import main"
    return [sys.executable, "-B", "-c", code + "; main()"]


def candidates(context: Context) -> dict[str, list[str]]:
    """Each is one process, and needs less of wattmark-gpu to work than the one before."""
    tool = str(context.options.bin / "wattmark-gpu")
    order = context.options.settings_of("gpu-gemm").get("order", "0")
    return {
        "wattmark-gpu gemm": [
            tool,
            "gemm",
            "--precisions",
            "fp32",
            "--order",
            order,
            "--time",
            "600",
        ],
        "wattmark-gpu peak": [tool, "peak", "--time", "600"],
        "PyTorch": module_command("pytorch"),
    }


def choose_load(context: Context) -> None:
    for name, command in candidates(context).items():
        try:
            with running_load(command):
                time.sleep(0.2)
        except (StepFailed, OSError) as error:
            context.record(name, f"cannot be the load: {error}", UNKNOWN)
            continue
        context.record("chosen", name, command=command)
        return
    context.record("chosen", "none", command=[])
    raise StepFailed("nothing could load the GPU. See load/output.log in the archive")


def chosen_command(context: Context) -> list[str]:
    first = next(iter(candidates(context).values()))
    command: list[str] = context.earlier("load", "chosen").get("command", first)
    if not command:
        context.record("load", "none works, so this is of an idle card", UNKNOWN)
    return command
