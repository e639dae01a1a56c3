"""Prints the results and saves them. Every file is replaced whole, after each new result."""

from __future__ import annotations

import contextlib
import io
import itertools
import json
import os
import tarfile
import time
from pathlib import Path

from .step import MISSED, UNKNOWN, Json, Step

TEXT = "check-on-gpu.txt"
JSON = "check-on-gpu.json"
ARCHIVE = "check-on-gpu.tar.gz"
RECORDING = "recording.csv"
MARKER = "NOT-A-GPU.txt"
NOT_A_GPU = (
    "NOT A GPU: NVML or PyTorch was not seen to open NVIDIA's kernel driver, so these results may "
    "come from stand-ins. Quote none of them as a GPU's."
)
# A tool that logs without end must not make the archive too large to fetch.
LARGEST_FILE = 4 << 20
# A long step writes raw readings well before it has a result.
SAVE_INTERVAL = 10


def say(line: str, descriptor: int = 1) -> None:
    """Unbuffered, so that a fork repeats nothing. A reader that has gone does not stop us."""
    with contextlib.suppress(OSError):
        os.write(descriptor, (line + "\n").encode(errors="replace"))


def move_earlier_results_aside(out: Path) -> None:
    """They may be from a card that cannot be had again."""
    names = [name for name in (TEXT, JSON, ARCHIVE, RECORDING, MARKER) if (out / name).exists()]
    if not names:
        return
    folders = (out / f"check-on-gpu-earlier-{number}" for number in itertools.count(1))
    folder = next(each for each in folders if not each.exists())
    folder.mkdir()
    for name in names:
        (out / name).rename(folder / name)
    say(f"Earlier results were moved to {folder}")


class Report:
    def __init__(self, out: Path, scratch: Path, steps: list[Step], is_quick: bool) -> None:
        self.out = out
        self.scratch = scratch
        self.is_quick = is_quick
        self.saved_at = time.monotonic()
        self.started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self.steps: Json = {
            step.name: {"status": "not run", "reason": "", "results": {}} for step in steps
        }
        out.mkdir(parents=True, exist_ok=True)
        move_earlier_results_aside(out)
        # A folder that cannot be written to is found now, before any time is spent.
        self.write_files()

    def begin_step(self, step: str) -> None:
        self.steps[step]["status"] = "running"
        self.save()
        say(f"{step}:")

    def add_results(self, step: str, messages: list[Json]) -> None:
        if not messages and time.monotonic() < self.saved_at + SAVE_INTERVAL:
            return
        self.steps[step]["results"].update({each["name"]: each["result"] for each in messages})
        self.save()
        for each in messages:
            if each["result"]["text"]:
                say(self.result_line(each["name"], each["result"]))

    def end_step(self, step: str, status: str, reason: str, seconds: float) -> None:
        """It is saved as the next step begins, or by finish()."""
        self.steps[step].update(status=status, reason=reason, seconds=round(seconds, 1))
        say(self.step_line(step))

    def finish(self) -> None:
        self.save()
        say("\n".join(["", *self.summary(), f"The runs are in {self.out / ARCHIVE}"]))

    def results(self) -> list[tuple[str, Json]]:
        return [
            (f"{step}/{name}", result)
            for step, entry in self.steps.items()
            for name, result in entry["results"].items()
        ]

    def is_real_gpu(self) -> bool:
        signs = [each["opened_driver"] for _, each in self.results() if "opened_driver" in each]
        return bool(signs) and all(signs)

    def names_with(self, verdict: str, *statuses: str) -> list[str]:
        steps = [name for name, step in self.steps.items() if step["status"] in statuses]
        return steps + [name for name, result in self.results() if result["verdict"] == verdict]

    def failures(self) -> list[str]:
        return self.names_with(MISSED, "failed", "timeout")

    def unknowns(self) -> list[str]:
        return self.names_with(UNKNOWN, "skipped", "interrupted", "running", "not run")

    def exit_status(self) -> int:
        if self.failures():
            return 1
        return 3 if self.unknowns() or self.is_quick or not self.is_real_gpu() else 0

    def summary(self) -> list[str]:
        lines = [] if self.is_real_gpu() else [NOT_A_GPU]
        if self.is_quick:
            lines.append("With --quick, the measurements are too short to rely on.")
        if self.failures():
            lines.append("Failed or missed: " + ", ".join(self.failures()))
        if self.unknowns():
            lines.append("Not judged: " + ", ".join(self.unknowns()))
        return lines or ["Every chosen step ran, and every target was met."]

    def result_line(self, name: str, result: Json) -> str:
        label = "" if self.is_real_gpu() else "  [not a GPU]"
        verdict = "  " + result["verdict"] if result["verdict"] else ""
        return f"  {name:<25} {result['text']}{verdict}{label}"

    def step_line(self, name: str) -> str:
        step = self.steps[name]
        took = f" ({step['seconds']:.0f} s)" if "seconds" in step else ""
        reason = ": " + " ".join(step["reason"].split())[:300] if step["reason"] else ""
        return f"{name:<27} {step['status']}{took}{reason}"

    def as_text(self) -> str:
        lines = [*self.summary(), ""]
        for name, step in self.steps.items():
            lines.append(self.step_line(name))
            lines += [
                self.result_line(*each) for each in step["results"].items() if each[1]["text"]
            ]
        return "\n".join(lines) + "\n"

    def save(self) -> None:
        self.saved_at = time.monotonic()
        try:
            self.write_files()
        except OSError as error:
            say(f"warning: the results could not be saved ({error}). Keep this output.", 2)

    def write_files(self) -> None:
        document = {
            "format": 1,
            "started": self.started,
            "real_gpu": self.is_real_gpu(),
            "quick": self.is_quick,
            "steps": self.steps,
        }
        files = {
            TEXT: self.as_text().encode(errors="replace"),
            JSON: json.dumps(document, indent=1).encode(),
        }
        if self.is_real_gpu():
            (self.out / MARKER).unlink(missing_ok=True)
        else:
            files[MARKER] = (NOT_A_GPU + "\n").encode()
        with contextlib.suppress(FileNotFoundError):
            rows = (self.scratch / "recording" / RECORDING).read_bytes()
            files[RECORDING] = rows[: rows.rfind(b"\n") + 1]
        for name, content in files.items():
            self.replace(name, content)
        self.replace(ARCHIVE, pack({**files, **files_under(self.scratch)}))

    def replace(self, name: str, content: bytes) -> None:
        partial = self.out / ".check-on-gpu.partial"
        partial.write_bytes(content)
        partial.replace(self.out / name)


def files_under(root: Path) -> dict[str, bytes]:
    """A running step may add, extend and remove files meanwhile."""
    files = {}
    for folder, _, names in os.walk(root):
        for path in (Path(folder, name) for name in names):
            with contextlib.suppress(OSError):
                if path.is_file():
                    with path.open("rb") as file:
                        files[str(path.relative_to(root))] = file.read(LARGEST_FILE)
    return files


def pack(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.mtime = int(time.time())
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()
