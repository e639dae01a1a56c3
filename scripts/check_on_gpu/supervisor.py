"""Runs each step in a process group of its own, so that nothing it does can cost another step.

This process never loads NVML, CUDA or PyTorch. It cannot hang in a driver, holds no context on the
GPU, and has no threads, which is what makes a plain fork safe.
"""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import json
import os
import signal
import sys
import time
import traceback
from typing import NoReturn

from .report import Report
from .step import Context, Options, Step, StepFailed, StepSkipped

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
POLL_INTERVAL = 0.02
# A process that is stuck in a driver does not end even on SIGKILL.
KILL_TIMEOUT = 5
PR_SET_CHILD_SUBREAPER = 36


def run_in_child(step: Step, context: Context, supervisor_pipe: tuple[int, int]) -> NoReturn:
    try:
        os.setsid()
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        log = os.open(context.folder / "output.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.close(supervisor_pipe[1])
        start_watchdog(supervisor_pipe[0])
        # A crash, or a hang, leaves a traceback in the log.
        faulthandler.enable()
        faulthandler.dump_traceback_later(max(context.time_left() - 0.5, 0.1))
        step.run(context)
        context.send({"status": "ok", "reason": ""})
    except StepSkipped as error:
        context.send({"status": "skipped", "reason": str(error)})
    except StepFailed as error:
        context.send({"status": "failed", "reason": str(error)})
    except BaseException as error:
        traceback.print_exc()
        context.send({"status": "failed", "reason": f"{type(error).__name__}: {error}"})
    finally:
        # Returning would run the supervisor's clean-up in this process.
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os._exit(0)


def start_watchdog(pipe: int) -> None:
    """Ends the step's group if the supervisor is killed, so that no load stays on the GPU."""
    if os.fork() == 0:
        os.read(pipe, 1)
        os.killpg(0, signal.SIGKILL)


def end_group(leader: int) -> bool:
    """False if some of the group is still alive."""
    # The leader goes first, because it may not have made its group yet.
    os.kill(leader, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)
    deadline = time.monotonic() + KILL_TIMEOUT
    while time.monotonic() < deadline:
        try:
            if os.waitpid(-leader, os.WNOHANG)[0] == 0:
                time.sleep(0.002)
        except ChildProcessError:
            return True
    return False


class Supervisor:
    def __init__(self, options: Options, report: Report, budget: float) -> None:
        self.options = options
        self.report = report
        self.deadline = time.monotonic() + budget
        self.interruption = 0
        # Nothing is written to it. It closes when this process ends.
        self.pipe = os.pipe()

    def run(self, steps: list[Step]) -> int:
        """Returns the signal that stopped the check, or 0."""
        # Adopting a step's orphans is the only way to wait until they have let go of the GPU.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        for number in STOP_SIGNALS:
            # nohup ignores SIGHUP, so that the check outlives a dropped connection.
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda number, _: setattr(self, "interruption", number))
        for step in steps:
            began = time.monotonic()
            if self.interruption:
                status, reason = "not run", "the check was interrupted"
            elif began >= self.deadline:
                status, reason = "not run", "the budget was spent"
            else:
                try:
                    status, reason = self.run_step(step)
                except (OSError, ValueError) as error:
                    status, reason = "failed", str(error)
            self.report.end_step(step.name, status, reason, time.monotonic() - began)
        return self.interruption

    def run_step(self, step: Step) -> tuple[str, str]:
        folder = self.report.scratch / step.name
        folder.mkdir()
        self.report.begin_step(step.name)
        deadline = min(time.monotonic() + step.timeout, self.deadline)
        context = Context(self.options, folder, self.report.steps, deadline)
        context.messages.touch()
        child = os.fork()
        if child == 0:
            run_in_child(step, context, self.pipe)
        try:
            status, reason = self.follow(step, context, child)
        finally:
            has_ended = end_group(child)
        if not has_ended:
            return "failed", f"a process outlived SIGKILL, and may disturb later steps. {reason}"
        return status, reason

    def follow(self, step: Step, context: Context, child: int) -> tuple[str, str]:
        """Passes results on until the step ends or must be ended. Returns its status and why."""
        taken = 0
        while True:
            # WNOWAIT keeps the child's id from being reused before its group is ended.
            ended = os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            lines = context.messages.read_text().split("\n")[:-1]
            messages = [json.loads(line) for line in lines[taken:]]
            taken = len(lines)
            self.report.add_results(step.name, [each for each in messages if "result" in each])
            for message in messages:
                if "status" in message:
                    return message["status"], message["reason"]
            if ended is not None:
                how = "exited with status" if ended.si_code == os.CLD_EXITED else "died of signal"
                return "failed", f"its process {how} {ended.si_status}"
            if self.interruption:
                return "interrupted", f"by signal {self.interruption}"
            if time.monotonic() >= self.deadline:
                return "interrupted", "the budget was spent"
            if context.time_left() <= 0:
                return "timeout", f"it did not end within {step.timeout:g} s"
            time.sleep(POLL_INTERVAL)
