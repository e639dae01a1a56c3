"""What a step is given, and how it hands its results back."""

from __future__ import annotations

import json
import os
import site
import time
from pathlib import Path
from typing import Any, Callable, NamedTuple

Json = dict[str, Any]

MET = "met"
MISSED = "MISSED"
UNKNOWN = "unknown"


class Lengths(NamedTuple):
    """How long each measurement takes, in seconds, and how often it is repeated."""

    counter_watch: float
    loss_window: float
    loss_rounds: int
    settle: float  # For clocks and averaged power to follow a change of load.
    loaded: float
    bursts: int
    burn: float


FULL = Lengths(
    counter_watch=3, loss_window=4, loss_rounds=3, settle=3, loaded=10, bursts=5, burn=60
)
QUICK = Lengths(
    counter_watch=1.5, loss_window=1, loss_rounds=1, settle=0.5, loaded=2, bursts=1, burn=2
)


class Options(NamedTuple):
    bin: Path
    settings: list[str]  # Each is BENCHMARK.KEY=VALUE.
    lengths: Lengths

    def settings_of(self, benchmark: str) -> dict[str, str]:
        pairs = (each.split("=", 1) for each in self.settings if each.startswith(benchmark + "."))
        return {name.partition(".")[2]: value for name, value in pairs}


class StepFailed(Exception):
    """A failure that its message explains, so that it needs no traceback."""


class StepSkipped(Exception):
    """The step cannot be done on this machine."""


class Context:
    """One step's view of the check. It is used in the step's own process."""

    def __init__(self, options: Options, folder: Path, steps: Json, deadline: float) -> None:
        self.options = options
        self.lengths = options.lengths
        self.folder = folder  # Goes into the archive, beside the other steps' folders.
        self.steps = steps
        self.deadline = deadline
        self.messages = folder / "results.jsonl"

    def send(self, message: Json) -> None:
        with self.messages.open("a") as file:
            file.write(json.dumps(message, allow_nan=False) + "\n")

    def record(self, name: str, text: str, verdict: str = "", **data: Any) -> None:
        """A result without text is saved but not printed."""
        self.send({"name": name, "result": {"text": text, "verdict": verdict, **data}})

    def compare(
        self,
        name: str,
        ours: float | None,
        peer: str,
        theirs: float | None,
        target: tuple[float, float] | None = None,
        **data: Any,
    ) -> None:
        """Records wattmark's figure beside a peer's. `target` bounds ours over theirs."""
        shown = ["absent" if each is None else f"{each:.4g}" for each in (ours, theirs)]
        if data.get("uncertainty") is not None:
            shown[0] += f" +-{data['uncertainty']:.2g}"
        text = f"{shown[0]}; {peer} {shown[1]}"
        ratio = ours / theirs if ours is not None and theirs else None
        if ratio is not None:
            text += f"; {ratio:.1%}"
        if target is None:
            verdict = ""
        elif not theirs:
            verdict = UNKNOWN
        else:
            verdict = MET if ratio is not None and target[0] <= ratio <= target[1] else MISSED
        self.record(name, text, verdict, wattmark=ours, peer=theirs, ratio=ratio, **data)

    def earlier(self, step: str, name: str) -> Json:
        """A result of an earlier step, or {} if there is none."""
        result: Json = self.steps.get(step, {}).get("results", {}).get(name, {})
        return result

    def time_left(self) -> float:
        return self.deadline - time.monotonic()


class Step(NamedTuple):
    name: str
    timeout: float
    run: Callable[[Context], None]


def wattmark_environment() -> dict[str, str]:
    """PyTorch's wheels bring NVRTC and cuBLASLt, which a machine may have no other copy of."""
    roots = [*site.getsitepackages(), site.getusersitepackages()]
    libraries = [str(each) for root in roots for each in Path(root).glob("nvidia/*/lib")]
    paths = [os.environ.get("LD_LIBRARY_PATH", ""), *libraries]
    return {**os.environ, "LD_LIBRARY_PATH": ":".join(filter(None, paths))}


def sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.monotonic()))
