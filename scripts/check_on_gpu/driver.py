"""Says which driver and cards these are, and whether they are real."""

from __future__ import annotations

import contextlib
import os
import subprocess
from pathlib import Path

from .nvml import Nvml
from .step import Context

# WSL reaches the GPU through /dev/dxg.
DRIVER_FILES = ("/dev/nvidia", "/dev/dxg")


def has_opened_driver() -> bool:
    """A stand-in library can give any name and version, but it has no kernel driver to open."""
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            if os.readlink(descriptor).startswith(DRIVER_FILES):
                return True
    return False


def describe_driver(context: Context) -> None:
    nvml = Nvml()
    version = nvml.text("nvmlSystemGetDriverVersion")
    context.record("version", version, opened_driver=has_opened_driver())
    for card in nvml.cards:
        text = f"{card.name}, {card.uuid}" + (" (polled)" if card is nvml.card else "")
        context.record(f"gpu_{card.number}", text, model=card.name, uuid=card.uuid)
    # Nothing has used the driver yet, so without persistence mode this is a cold start.
    seconds = nvml.init.duration
    context.record("first_nvmlInit", f"{seconds * 1000:.1f} ms", seconds=seconds)
    with (context.folder / "nvidia-smi.xml").open("w") as file:
        subprocess.run(["nvidia-smi", "-q", "-x"], stdout=file, check=False)
