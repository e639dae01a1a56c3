"""nvidia-smi's own log, read without wattmark's code so that it is an independent check."""

from __future__ import annotations

import contextlib
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Callable

from .step import Context

ROW_TIMEOUT = 8
LONGEST_GAP = 2
POWER_LIMIT = "enforced.power.limit"
# nvidia-smi's field, wattmark's metric, its unit in wattmark's, and how rows make one figure.
GAUGES: list[tuple[str, str, float, Callable[[list[float]], float]]] = [
    ("temperature.gpu", "gpu_temperature_max", 1, max),
    ("clocks.sm", "gpu_clock_mean", 1e6, statistics.fmean),
    ("clocks.mem", "gpu_memory_clock_mean", 1e6, statistics.fmean),
    ("utilization.gpu", "gpu_utilization_mean", 1, statistics.fmean),
    ("memory.used", "gpu_memory_used_max", 2**20, max),
]

# A beginning and an end, in Unix time.
Span = tuple[float, float]


class SmiLog:
    def __init__(self, context: Context) -> None:
        self.path = context.folder / "nvidia-smi.csv"
        # The instant power follows short phases, but it is field 186. Polling that may lower the
        # very counter that is being checked, so it is used only once it is known not to.
        loss = context.earlier("counter-loss", "loss_by_field186")
        is_harmless = loss.get("disturbs_counter") is False
        self.power = "power.draw.instant" if is_harmless else "power.draw"
        self.fields = [self.power, POWER_LIMIT, *(gauge[0] for gauge in GAUGES)]
        self.rows: list[tuple[float, str, list[str]]] = []

    @contextlib.contextmanager
    def logging(self) -> Iterator[None]:
        """The log has a row from before this block and a row from after it."""
        query = ",".join(["timestamp", "uuid", *self.fields])
        command = ["nvidia-smi", f"--query-gpu={query}", "--format=csv,nounits", "-lms", "100"]
        with self.path.open("w") as file:
            logger = subprocess.Popen(command, stdout=file, env={**os.environ, "TZ": "UTC"})
        try:
            self.wait_for_new_rows(logger)
            yield
            self.wait_for_new_rows(logger)
        finally:
            logger.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                logger.wait(2)
        self.read()

    def wait_for_new_rows(self, logger: subprocess.Popen[bytes]) -> None:
        now = time.time()
        deadline = time.monotonic() + ROW_TIMEOUT
        while logger.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
            self.read()
            # A card's second row shows that a whole round of the cards has been logged.
            cards = [uuid for moment, uuid, _ in self.rows if moment > now]
            if len(cards) > len(set(cards)):
                return

    def read(self) -> None:
        self.rows = []
        for line in self.path.read_text(errors="replace").split("\n")[:-1]:
            with contextlib.suppress(ValueError):
                stamp, uuid, *cells = line.split(", ")
                moment = datetime.strptime(stamp, "%Y/%m/%d %H:%M:%S.%f")
                if len(cells) == len(self.fields):
                    self.rows.append((moment.replace(tzinfo=timezone.utc).timestamp(), uuid, cells))

    def series(self, uuid: str, field: str) -> list[tuple[float, float]]:
        found = []
        for moment, card, cells in self.rows:
            # A cell may be [N/A].
            with contextlib.suppress(ValueError):
                if card == uuid:
                    found.append((moment, float(cells[self.fields.index(field)])))
        return found

    def values(self, uuids: list[str], field: str, span: Span) -> list[float]:
        points = (point for uuid in uuids for point in self.series(uuid, field))
        return [value for moment, value in points if span[0] <= moment <= span[1]]

    def energy(self, uuids: list[str], spans: list[Span]) -> float | None:
        """None unless the log covers every span, on every card."""
        cards = [self.series(uuid, self.power) for uuid in uuids]
        parts = [integrate(series, *span) for series in cards for span in spans]
        known = [part for part in parts if part is not None]
        return sum(known) if parts and len(known) == len(parts) else None


def integrate(series: list[tuple[float, float]], begin: float, end: float) -> float | None:
    if not series or series[0][0] > begin or series[-1][0] < end:
        return None
    area = 0.0
    for (t0, p0), (t1, p1) in zip(series, series[1:]):
        low, high = max(t0, begin), min(t1, end)
        if low >= high:
            continue
        if t1 - t0 > LONGEST_GAP:
            return None
        area += (high - low) * (p0 + (p1 - p0) * ((low + high) / 2 - t0) / (t1 - t0))
    return area
