"""Records one card going idle, loaded and idle, and finds how far each power reading lags."""

from __future__ import annotations

import math
import statistics
import time
from typing import TextIO

from .call_costs import DEVICE_QUERIES, query_device
from .load import chosen_command, running_load
from .nvml import COUNTER, FIELD_185, FIELD_186, POWER_USAGE, SHORT_NAMES, Call, Nvml
from .report import RECORDING
from .step import UNKNOWN, Context, sleep_until

POLL_INTERVAL = 0.02
# For a call that disturbs the counter, which would otherwise spoil the recording.
SPARSE_INTERVAL = 1
# A change of power below this share could be noise.
SMALLEST_STEP = 0.1

# Moments, and the watts at each.
Series = list[tuple[float, float]]


class Recorder:
    def __init__(self, nvml: Nvml, file: TextIO, sparse: list[str]) -> None:
        self.nvml = nvml
        self.file = file
        self.sparse = sparse
        self.origin = nvml.init.began
        self.calls: dict[str, list[Call]] = {source: [] for source in SHORT_NAMES}
        file.write("time_s,call,duration_s,value\n")
        self.write("nvmlInit_v2", nvml.init)

    def write(self, name: str, call: Call) -> None:
        value = "" if call.value is None else call.value
        self.file.write(f"{call.began - self.origin:.6f},{name},{call.duration:.6f},{value}\n")

    def poll(self, seconds: float, queries: list[str] | None = None) -> None:
        """Makes one of `queries` in each round, so that they leave no hole in the readings."""
        waiting = list(queries or [])
        end = time.monotonic() + seconds
        while (began := time.monotonic()) < end:
            for source, calls in self.calls.items():
                if source in self.sparse and calls and began < calls[-1].began + SPARSE_INTERVAL:
                    continue
                calls.append(self.nvml.read(source))
                self.write(source, calls[-1])
            if waiting:
                name = waiting.pop(0)
                self.write(name, query_device(self.nvml, name))
            sleep_until(min(began + POLL_INTERVAL, end))

    def watts(self, source: str) -> Series:
        values = [
            (call.middle, call.value) for call in self.calls[source] if call.value is not None
        ]
        return [(moment, value / 1000) for moment, value in values]


def level_before(series: Series, begin: float, end: float) -> float | None:
    """The power that a stretch settles at: the median over its last third."""
    values = [watts for moment, watts in series if end - (end - begin) / 3 <= moment < end]
    return statistics.median(values) if values else None


def time_to_reach(series: Series, edge: float, before: float, after: float, share: float) -> float:
    reached = (
        t for t, watts in series if t >= edge and (watts - before) / (after - before) >= share
    )
    return next(reached, math.inf) - edge


def record_lag(context: Context, source: str, series: Series, edges: list[float]) -> None:
    """`edges` are the start, the load's start and end, and the end."""
    name = f"lag_of_{SHORT_NAMES[source]}"
    if not series:
        context.record(name, "this card does not give it")
        return
    idle, loaded, rested = (level_before(series, *span) for span in zip(edges, edges[1:]))
    if idle is None or loaded is None or rested is None:
        context.record(name, "it was read too seldom to tell", UNKNOWN)
        return
    if loaded <= max(idle, rested) * (1 + SMALLEST_STEP):
        text = f"the power did not follow the load: {idle:.0f}, {loaded:.0f} and {rested:.0f} W"
        context.record(name, text, UNKNOWN)
        return
    rise = [time_to_reach(series, edges[1], idle, loaded, share) for share in (0.5, 0.9)]
    fall = [time_to_reach(series, edges[2], loaded, rested, share) for share in (0.5, 0.9)]
    resolution = statistics.median(b[0] - a[0] for a, b in zip(series, series[1:]))
    context.record(
        name,
        f"{idle:.0f} to {loaded:.0f} W; 50% and 90% of the rise after {rise[0]:.2f} and "
        f"{rise[1]:.2f} s, of the fall {fall[0]:.2f} and {fall[1]:.2f} s; read every "
        f"{resolution:.2f} s",
        idle_watts=idle,
        loaded_watts=loaded,
        rise_50=rise[0],
        rise_90=rise[1],
        fall_50=fall[0],
        fall_90=fall[1],
        resolution=resolution,
    )


def record_load_step(context: Context) -> None:
    sparse = [
        source
        for source in (COUNTER, FIELD_186)
        if context.earlier("counter-loss", f"loss_by_{SHORT_NAMES[source]}").get("disturbs_counter")
    ]
    # Only calls that have been seen to return, so that none of them can cost the recording.
    queries = [name for name in DEVICE_QUERIES if context.earlier("nvml-calls", name)]
    lengths = context.lengths
    with (
        running_load(chosen_command(context)) as load,
        (context.folder / RECORDING).open("w", buffering=1) as file,
    ):
        load.switch(False)
        time.sleep(lengths.settle)
        recorder = Recorder(Nvml(), file, sparse)
        edges = [time.monotonic()]
        recorder.poll(lengths.loaded / 2, queries)
        edges.append(load.switch(True))
        recorder.poll(lengths.loaded)
        edges.append(load.switch(False))
        recorder.poll(lengths.loaded / 2 + lengths.settle)
        edges.append(time.monotonic())
    on, off, end = (edge - recorder.origin for edge in edges[1:])
    text = f"{end:.1f} s, loaded from {on:.2f} to {off:.2f} s"
    if sparse:
        text += f"; read once a second: {', '.join(SHORT_NAMES[source] for source in sparse)}"
    context.record(RECORDING, text, load_on=on, load_off=off, seconds=end, sparse=sparse)
    for source in (POWER_USAGE, FIELD_185, FIELD_186):
        record_lag(context, source, recorder.watts(source), edges)
