"""Phases, and the values of a job's own figures."""

from __future__ import annotations

import os
import sys
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import SupportsFloat

from wattmark._channel import channels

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


@contextmanager
def phase(
    name: str, work: float | str | tuple[float, str] | None = None, unit: str = "sample"
) -> Iterator[None]:
    """Gives a `with` block, or a function that it decorates, its own time and energy.

    Blocks of one name are added together, and counted. `work` is what this process gets done in
    the block: 500, (500, "image") or "500:image".
    """
    if not name.strip():
        raise ValueError("a phase needs a name")
    detail = "" if work is None else _work_as_text(work, unit)
    if not channels:
        yield
        return
    rank = _rank()
    _send("enter", rank, detail, name)
    try:
        yield
    finally:
        _send("leave", rank, "", name)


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
