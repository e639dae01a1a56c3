"""Runs wattmark, and reads what it saved."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from .nvidia_smi import SmiLog, Span
from .step import Context, Json, StepFailed, wattmark_environment

RESULT = "result.json"


def call(context: Context, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Its standard error goes to the step's log."""
    command = [str(context.options.bin / "wattmark"), *arguments]
    return subprocess.run(
        command, env=wattmark_environment(), stdout=subprocess.PIPE, text=True, check=False
    )


def last_logged_line(context: Context) -> str:
    lines = (context.folder / "output.log").read_text(errors="replace").strip().splitlines()
    return lines[-1] if lines else "it printed nothing"


def save_json(context: Context, *arguments: str) -> Json:
    output = call(context, *arguments, "--json").stdout
    try:
        document: Json = json.loads(output)
    except ValueError:
        raise StepFailed(f"wattmark gave no result: {last_logged_line(context)}") from None
    (context.folder / RESULT).write_text(output)
    return document


def saved_result(context: Context, step: str) -> Json:
    """What an earlier step saved, or {}."""
    path = context.folder.parent / step / RESULT
    result: Json = json.loads(path.read_text()) if path.exists() else {}
    return result


def measure(context: Context, subcommand: str, arguments: list[str], run: Path) -> Json:
    """`run` or `bench`, which must succeed and leave a run in that folder."""
    # wattmark's own timeout comes first, so that it can still save what it has.
    timeout = f"{max(context.time_left() - 5, 1):.0f}"
    out = str(context.folder / "run")
    done = call(context, subcommand, "--out", out, "--timeout", timeout, *arguments)
    print(done.stdout, end="", flush=True)
    if not run.exists():
        raise StepFailed(f"wattmark exited with {done.returncode}: {last_logged_line(context)}")
    result = save_json(context, "show", str(run))
    warnings = result.get("warnings", [])
    if warnings:
        context.record("warnings", ", ".join(each["code"] for each in warnings), list=warnings)
    if result["status"] != "ok":
        messages = (each["message"] for each in [*warnings, *result.get("notes", [])])
        raise StepFailed(f"its status is {result['status']}. {' '.join(messages)}")
    return result


def metric(holder: Json, name: str, key: str = "value") -> float | None:
    found = holder.get("metrics", {}).get(name, {}).get(key)
    return None if found is None else float(found)


def phase(result: Json, name: str) -> Json:
    return next((each for each in result.get("phases", []) if each["name"] == name), {})


def uuids(result: Json) -> list[str]:
    return [gpu["uuid"] for gpu in result.get("gpus", [])]


def phase_spans(run: Path) -> dict[str, list[Span]]:
    """When each phase ran. The time before the first mark is under "(start)"."""
    anchor = json.loads((run / "run.json").read_text())["unix_anchor"]
    events = [json.loads(line) for line in (run / "events.jsonl").read_text().splitlines()]
    edges = [each for each in events if each["event"] in ("trial_started", "marked", "trial_ended")]
    spans: dict[str, list[Span]] = {}
    for begin, end in zip(edges, edges[1:]):
        span = (anchor + begin["time"], anchor + end["time"])
        spans.setdefault(begin.get("name", "(start)"), []).append(span)
    return spans


def compare_energy(
    context: Context, name: str, holder: Json, theirs: float | None, log: SmiLog, tolerance: float
) -> None:
    """With a tolerance of 0, the figures are recorded but not judged."""
    energy = holder.get("metrics", {}).get("gpu_energy", {})
    # A figure that lacks part of the run could match only by chance.
    is_partial = energy.get("partial", False)
    context.compare(
        name,
        None if is_partial else metric(holder, "gpu_energy"),
        "nvidia-smi",
        theirs,
        (1 - tolerance, 1 + tolerance) if tolerance else None,
        uncertainty=metric(holder, "gpu_energy", "uncertainty"),
        source=energy.get("source"),
        partial=is_partial,
        peer_field=log.power,
    )
