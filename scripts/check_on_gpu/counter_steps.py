"""How often the energy counter steps, how regularly, and whether cards step together."""

from __future__ import annotations

import math
import statistics
import time
from typing import NamedTuple

from .nvml import COUNTER, Call, Card, Nvml
from .step import UNKNOWN, Context, StepSkipped

# If each read costs the counter some energy, the faster polling may hold it still.
POLL_INTERVALS = (0.002, 0.025)
FEWEST_INTERVALS = 4


class Change(NamedTuple):
    """The counter changed between two reads."""

    time: float
    width: float  # Of the span in which it happened.


def watch(context: Context, nvml: Nvml, cards: list[Card], interval: float) -> list[list[Call]]:
    calls: list[list[Call]] = [[] for _ in cards]
    end = time.monotonic() + context.lengths.counter_watch
    while time.monotonic() < end:
        for card, own in zip(cards, calls):
            own.append(nvml.read(COUNTER, card))
        time.sleep(interval)
    for card, own in zip(cards, calls):
        with (context.folder / f"gpu-{card.number}.csv").open("a") as file:
            if file.tell() == 0:
                file.write("monotonic_s,duration_s,nvml_code,energy_mj\n")
            for call in own:
                value = "" if call.value is None else call.value
                file.write(f"{call.began:.6f},{call.duration:.6f},{call.code},{value}\n")
    return [[call for call in own if call.value is not None] for own in calls]


def changes_in(calls: list[Call]) -> list[Change]:
    return [
        Change((before.middle + after.middle) / 2, after.middle - before.middle)
        for before, after in zip(calls, calls[1:])
        if after.value != before.value
    ]


def record_period(context: Context, calls: list[Call]) -> float | None:
    changes = changes_in(calls)
    resolution = statistics.median(change.width for change in changes)
    if len(changes) > 0.9 * len(calls):
        text = f"under {resolution * 1000:.1f} ms: the counter changed at nearly every read"
        context.record("period", text, at_most=resolution)
        return None
    intervals = [after.time - before.time for before, after in zip(changes, changes[1:])]
    # In a mean, the errors of neighbouring intervals cancel. One that hides a step is left out.
    usual = statistics.median_low(intervals)
    period = statistics.fmean(each for each in intervals if abs(each - usual) < usual / 2)
    text = f"{period * 1000:.1f} ms, from {len(changes)} steps"
    context.record("period", text, seconds=period, steps=len(changes))
    shortest, longest, deviation = min(intervals), max(intervals), statistics.stdev(intervals)
    widest = max(change.width for change in changes)
    context.record(
        "regularity",
        f"{shortest * 1000:.0f} to {longest * 1000:.0f} ms, SD {deviation * 1000:.1f} ms; "
        f"reads were {resolution * 1000:.1f} ms apart, and at worst {widest * 1000:.1f} ms",
        shortest=shortest,
        longest=longest,
        deviation=deviation,
        resolution=resolution,
        worst_resolution=widest,
    )
    return period


def record_phase(context: Context, card: Card, pair: list[list[Call]], period: float) -> None:
    first, second = (changes_in(calls) for calls in pair)
    name = f"phase_gpu_{card.number}"
    if not first or not second:
        context.record(name, "a counter did not step", UNKNOWN)
        return
    # Offsets of 1 and 99 ms in 100 are close together, so they are averaged as angles.
    offsets = [min((own.time - each.time for each in first), key=abs) for own in second]
    angles = [math.tau * offset / period for offset in offsets]
    mean = math.atan2(sum(map(math.sin, angles)), sum(map(math.cos, angles)))
    offset = mean / math.tau * period
    context.record(name, f"steps {offset * 1000:+.0f} ms after the polled card", seconds=offset)


def measure_counter_steps(context: Context) -> None:
    nvml = Nvml()
    for interval in POLL_INTERVALS:
        (calls,) = watch(context, nvml, [nvml.card], interval)
        if not calls:
            raise StepSkipped(f"the counter gives NVML error {nvml.read(COUNTER).code}")
        if len(changes_in(calls)) > FEWEST_INTERVALS:
            break
        text = f"{len(changes_in(calls))} steps in {len(calls)} reads"
        context.record(f"polled_every_{interval * 1000:g}ms", text)
    else:
        context.record("period", "the counter stepped too seldom to tell", UNKNOWN)
        return
    period = record_period(context, calls)
    # In pairs, because a round of eight slow calls would blur the steps.
    for card in nvml.cards:
        if period is not None and card is not nvml.card:
            record_phase(context, card, watch(context, nvml, [nvml.card, card], interval), period)
