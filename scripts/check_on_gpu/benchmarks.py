"""wattmark's GPU benchmarks, and the burn beside the power limit and nvidia-smi's gauges."""

from __future__ import annotations

import math
from pathlib import Path

from . import wattmark
from .nvidia_smi import GAUGES, POWER_LIMIT, SmiLog
from .runs import STEADY_TOLERANCE
from .step import MISSED, QUICK, Context, Json, StepFailed

BURN_TARGET = (0.95, math.inf)


def run_folder(context: Context, name: str) -> Path:
    return context.folder / "run" / name


def bench(context: Context, name: str, settings: dict[str, str]) -> Json:
    arguments = [name, "--repeat", "1"]
    if context.lengths is QUICK:
        arguments.append("--quick")
    for key, text in settings.items():
        arguments += ["--set", f"{key}={text}"]
    result = wattmark.measure(context, "bench", arguments, run_folder(context, name))
    for headline in result.get("headline", [])[:1]:
        value, unit = wattmark.metric(result, headline), result["metrics"][headline]["unit"]
        context.record(headline, f"{value:.4g} {unit}", value=value)
    return result


def run_benchmark(name: str, context: Context) -> None:
    bench(context, name, context.options.settings_of(name))


def retry_gemm(context: Context, precision: str) -> Json:
    """A fault in one precision leaves gpu-gemm with no figures, so each is tried again alone."""
    settings = {**context.options.settings_of("gpu-gemm"), "precisions": precision}
    try:
        return bench(context, "gpu-gemm", settings)
    except StepFailed as error:
        context.record("gpu-gemm", str(error), MISSED)
        return {}


def run_burn(context: Context) -> None:
    settings = {"time": f"{context.lengths.burn}s", **context.options.settings_of("gpu-burn")}
    log = SmiLog(context)
    with log.logging():
        result = bench(context, "gpu-burn", settings)
    burn, cards = wattmark.phase(result, "burn"), wattmark.uuids(result)
    (span,) = wattmark.phase_spans(run_folder(context, "gpu-burn"))["burn"]
    limits = [wattmark.metric(gpu, "gpu_power_limit") for gpu in result["gpus"]]
    total = sum(filter(None, limits)) if all(limits) else None
    context.compare("power", wattmark.metric(burn, "gpu_power_mean"), "limit", total, BURN_TARGET)
    # Each card too, and by nvidia-smi, so that neither a sum nor wattmark's own meter hides a miss.
    for gpu in result["gpus"]:
        joules = log.energy([gpu["uuid"]], [span])
        if joules is not None:
            limit = min(log.values([gpu["uuid"]], POWER_LIMIT, span), default=None)
            name = f"nvidia_smi_power_gpu_{gpu['index']}"
            context.compare(name, joules / (span[1] - span[0]), "limit", limit, BURN_TARGET)
    theirs = log.energy(cards, [span])
    wattmark.compare_energy(context, "gpu_energy", burn, theirs, log, STEADY_TOLERANCE)
    for field, name, unit, reduce in GAUGES:
        values = log.values(cards, field, span)
        theirs = reduce(values) * unit if values else None
        context.compare(name, wattmark.metric(burn, name), "nvidia-smi", theirs)
