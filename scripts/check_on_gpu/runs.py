"""`wattmark run` beside nvidia-smi, and `wattmark doctor`."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

from . import wattmark
from .load import chosen_command, module_command
from .nvidia_smi import SmiLog
from .step import MET, MISSED, Context

STEADY_TOLERANCE = 0.02
# nvidia-smi samples ten times a second, so each burst's edges cost it some accuracy.
BURSTY_TOLERANCE = 0.05


class Phase(NamedTuple):
    name: str
    is_loaded: bool
    seconds: float


def run_job(
    context: Context, phases: list[Phase], tolerances: dict[str, float], options: Sequence[str] = ()
) -> None:
    """Only a span with the same power at both ends can be judged, since nvidia-smi's power lags."""
    program = str(context.options.bin / "wattmark")
    job = [*module_command("job"), program, json.dumps(phases), *chosen_command(context)]
    folder = context.folder / "run"
    log = SmiLog(context)
    with log.logging():
        # An averaged reading still holds the last step's load.
        time.sleep(context.lengths.settle / 2)
        arguments = [*options, "--name", context.folder.name, "--", *job]
        result = wattmark.measure(context, "run", arguments, folder)
    spans = wattmark.phase_spans(folder)
    cards = wattmark.uuids(result)
    theirs = log.energy(cards, [span for own in spans.values() for span in own])
    wattmark.compare_energy(context, "gpu_energy", result, theirs, log, tolerances["run"])
    for name in dict.fromkeys(phase.name for phase in phases):
        own, theirs = wattmark.phase(result, name), log.energy(cards, spans.get(name, []))
        tolerance = tolerances.get(name, 0)
        wattmark.compare_energy(context, f"gpu_energy_{name}", own, theirs, log, tolerance)


def run_steady_job(context: Context, options: Sequence[str] = ()) -> None:
    lengths = context.lengths
    phases = [
        Phase("warmup", True, lengths.settle),
        Phase("steady", True, lengths.loaded),
        Phase("rest", False, lengths.settle),
    ]
    run_job(context, phases, {"run": STEADY_TOLERANCE, "steady": STEADY_TOLERANCE}, options)


def run_bursty_job(context: Context) -> None:
    # A cycle of 2.05 s, so that the edges drift past a counter's steps and a sampler's ticks.
    cycle = [Phase("burst", True, 0.6), Phase("gap", False, 1.45)]
    rest = Phase("rest", False, context.lengths.settle / 2)
    run_job(context, [rest, *cycle * context.lengths.bursts, rest], {"run": BURSTY_TOLERANCE})


def run_doctor(context: Context) -> None:
    result = wattmark.save_json(context, "doctor")
    problems = [each["message"] for each in result["findings"] if each["level"] == "problem"]
    text = "yes" if result["fit"] else "no: " + " ".join(problems)
    context.record("fit", text, MET if result["fit"] else MISSED, findings=result["findings"])
