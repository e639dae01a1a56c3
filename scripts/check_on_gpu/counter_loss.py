"""Whether polling NVML lowers the energy counter, as is reported for an RTX 4090 under WSL2.

Under one steady load, each window polls one call at one rate. The counter is read at the window's
ends and set against GetPowerUsage, which every window reads at 10 Hz. A call loses energy if that
ratio is lower than in the windows with no extra polling.
"""

from __future__ import annotations

import statistics
import time
from typing import NamedTuple

from .load import chosen_command, running_load
from .nvml import COUNTER, FIELD_186, POWER_USAGE, SHORT_NAMES, Nvml
from .step import UNKNOWN, Context, StepFailed, StepSkipped, sleep_until

REFERENCE_RATE = 10
USUAL_PERIOD = 0.1
# What sampling a steady load's power may be off by, from one window to the next.
REFERENCE_ERROR = 0.01
LARGEST_DRIFT = 0.1


class Polling(NamedTuple):
    source: str
    rate: int


BASELINE = Polling(COUNTER, 0)
POLLINGS = [
    BASELINE,
    *(Polling(source, rate) for source in (COUNTER, FIELD_186) for rate in (1, 10, 50)),
    # The reference itself is under suspicion too.
    Polling(POWER_USAGE, 50),
]


class Window(NamedTuple):
    seconds: float
    reads: int  # Those beyond the baseline's.
    counter_watts: float
    reference_watts: float
    error: float  # The most that the counter's steps and the timing can move the ratio by.

    @property
    def ratio(self) -> float:
        return self.counter_watts / self.reference_watts


def measure_window(nvml: Nvml, polling: Polling, length: float, period: float) -> Window:
    def moments(rate: int) -> list[float]:
        return [(i + 0.5) / rate for i in range(round(length * rate))]

    schedule = [(moment, True) for moment in moments(REFERENCE_RATE)]
    schedule += [(moment, False) for moment in moments(polling.rate)]
    milliwatts = []
    reads = 0
    first = nvml.read(COUNTER)
    end = first.began + length
    for moment, is_reference in sorted(schedule):
        sleep_until(first.began + moment)
        call = nvml.read(POWER_USAGE if is_reference else polling.source)
        if call.value is not None and is_reference:
            milliwatts.append(call.value)
        elif call.value is not None:
            reads += 1
        # A driver that is too slow for this rate is polled as fast as it allows.
        if milliwatts and time.monotonic() > end:
            break
    sleep_until(end)
    last = nvml.read(COUNTER)
    if first.value is None or last.value is None or not any(milliwatts):
        raise StepFailed("the counter or GetPowerUsage stopped answering")
    seconds = last.middle - first.middle
    return Window(
        seconds,
        reads,
        counter_watts=(last.value - first.value) / 1000 / seconds,
        reference_watts=statistics.fmean(milliwatts) / 1000,
        error=(period + (first.duration + last.duration) / 2) / seconds,
    )


def mean_of(windows: list[Window], quantity: str) -> float:
    return statistics.fmean(getattr(window, quantity) for window in windows)


def record_loss(context: Context, source: str, base: list[Window], fastest: list[Window]) -> None:
    name = f"loss_by_{SHORT_NAMES[source]}"
    usual = mean_of(base, "ratio")
    rate = mean_of(fastest, "reads") / mean_of(fastest, "seconds")
    if usual <= 0 or rate == 0:
        context.record(name, "the counter stood still, or the call failed", UNKNOWN)
        return
    # If polling lowered both readings alike, their ratio would show nothing.
    drift = mean_of(fastest, "reference_watts") / mean_of(base, "reference_watts") - 1
    if abs(drift) > LARGEST_DRIFT:
        context.record(name, f"GetPowerUsage itself changed by {drift:+.0%}", UNKNOWN)
        return
    # A read that loses 10 ms of energy, made 50 times a second, lowers the counter by half.
    loss = (1 - mean_of(fastest, "ratio") / usual) / rate
    error = (mean_of(base, "error") + mean_of(fastest, "error") + REFERENCE_ERROR) / rate
    if loss > error:
        answer = "YES, it lowers the counter"
    elif loss < -error:
        answer = "it RAISES the counter"
    else:
        answer = "none found"
    context.record(
        name,
        f"{answer}: {loss * 1000:.2f} +-{error * 1000:.2f} ms of energy a read",
        disturbs_counter=abs(loss) > error,
        seconds_per_read=loss,
        error=error,
    )


def measure_counter_loss(context: Context) -> None:
    nvml = Nvml()
    codes = {source: nvml.read(source).code for source in (COUNTER, POWER_USAGE, FIELD_186)}
    for source in (COUNTER, POWER_USAGE):
        if codes[source] != 0:
            raise StepSkipped(f"{source} gives NVML error {codes[source]}")
    if codes[FIELD_186] != 0:
        context.record("loss_by_field186", f"the field gives NVML error {codes[FIELD_186]}")
    windows: dict[Polling, list[Window]] = {p: [] for p in POLLINGS if codes[p.source] == 0}
    found = context.earlier("counter-steps", "period")
    period: float = found.get("seconds") or found.get("at_most") or USUAL_PERIOD
    # A whole number of steps, so that the readings at both ends are equally old.
    length = max(1, round(context.lengths.loss_window / period)) * period
    with (
        running_load(chosen_command(context)) as load,
        (context.folder / "windows.csv").open("w", buffering=1) as file,
    ):
        print("call", "rate_hz", *Window._fields, sep=",", file=file)
        time.sleep(context.lengths.settle)
        for turn in range(context.lengths.loss_rounds):
            # Back and forth, so that a card that is warming up favours no rate.
            for polling in reversed(windows) if turn % 2 else windows:
                # What the last window lost may show only at the counter's next step.
                time.sleep(1.5 * period)
                window = measure_window(nvml, polling, length, period)
                load.check()
                windows[polling].append(window)
                print(*polling, *window, sep=",", file=file)
    for (source, rate), own in windows.items():
        ratios = [window.ratio for window in own]
        ratio, watts = mean_of(own, "ratio"), mean_of(own, "reference_watts")
        context.record(
            f"{SHORT_NAMES[source]}_at_{rate}Hz",
            f"the counter gives {ratio:.1%} of {watts:.0f} W "
            f"({min(ratios):.1%} to {max(ratios):.1%})",
            ratio=ratio,
            ratios=ratios,
            watts=watts,
        )
    for polling, own in windows.items():
        if polling.rate == 50:
            record_loss(context, polling.source, windows[BASELINE], own)
