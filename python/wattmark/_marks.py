"""Phases, and the values of a job's own figures."""

from __future__ import annotations

import functools
import inspect
import os
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from typing import SupportsFloat, TypeVar, cast

from wattmark._channel import channels

_Function = TypeVar("_Function", bound="Callable[..., object]")

_LONGEST_NAME = 200
_RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")


def _rank() -> str:
    # Processes from torch.multiprocessing.spawn have a rank, and no variable that gives it.
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return f"RANK={distributed.get_rank()}"
    for name in _RANK_VARIABLES:
        if name in os.environ:
            return f"{name}={os.environ[name]}"
    return ""


def _send(kind: str, rank: str, detail: str, name: str) -> None:
    now = time.clock_gettime(time.CLOCK_BOOTTIME)
    text = f"\x1f{kind}\x1f{now:.6f}\x1f{rank}\x1f{detail}\x1f{name[:_LONGEST_NAME]}"
    message = text.replace("\0", " ").encode(errors="replace")
    for channel in channels:
        channel.send(message)


def _work_as_text(work: float | str | tuple[float, str], unit: str) -> str:
    amount: float | str
    if isinstance(work, str):
        amount, _, given = work.partition(":")
        unit = given or unit
    elif isinstance(work, tuple):
        amount, unit = work
    else:
        amount = work
    try:
        return f"{float(amount)!r}:{unit}"
    except (TypeError, ValueError):
        raise ValueError(f"work should be such as 500 or (500, 'image'), not {work!r}") from None


class phase:
    """Gives a `with` block, or a function that it decorates, its own time and energy.

    Blocks of one name are added together, and counted. `work` is what this process gets done in
    the block: 500, (500, "image") or "500:image".
    """

    def __init__(
        self, name: str, work: float | str | tuple[float, str] | None = None, unit: str = "sample"
    ) -> None:
        if not name.strip():
            raise ValueError("a phase needs a name")
        self._name = name
        self._work = "" if work is None else _work_as_text(work, unit)
        self._entered: list[tuple[int, str]] = []

    def __enter__(self) -> None:
        rank = _rank() if channels else ""
        self._entered.append((os.getpid(), rank))
        if channels:
            _send("enter", rank, self._work, self._name)

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        pid, rank = self._entered.pop()
        # A child that was forked inside the block leaves it too, and the parent is still in it.
        if channels and pid == os.getpid():
            _send("abandon" if error else "leave", rank, "", self._name)

    def __call__(self, function: _Function) -> _Function:
        kinds = (
            inspect.iscoroutinefunction,
            inspect.isgeneratorfunction,
            inspect.isasyncgenfunction,
        )
        if any(is_kind(function) for is_kind in kinds):
            raise TypeError("calling it does none of its work, so use `with phase(...)` inside it")

        @functools.wraps(function)
        def in_phase(*arguments: object, **keywords: object) -> object:
            with self:
                return function(*arguments, **keywords)

        return cast(_Function, in_phase)


def log(values: Mapping[str, SupportsFloat] | None = None, /, **more: SupportsFloat) -> None:
    """Adds a point to each figure's curve, as in log(loss=0.3) or log({"val/loss": 0.4})."""
    if not channels:
        return
    for name, value in {**(values or {}), **more}.items():
        try:
            number = float(value)
        except (TypeError, ValueError, RuntimeError, OverflowError):
            # A job that works alone must not fail because it is being measured.
            warnings.warn(f"wattmark.log left out {name}, which is not one number", stacklevel=2)
        else:
            _send("log", "", repr(number), str(name))
