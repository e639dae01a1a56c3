"""The same products and copies in PyTorch, on its first GPU.

PyTorch is imported only in a step's own process, so its context is gone before wattmark runs.
"""

from __future__ import annotations

import importlib
import importlib.util
import math
import os
import time
from typing import Any, Callable

from . import benchmarks, wattmark
from .driver import has_opened_driver
from .load import MARKS
from .step import UNKNOWN, Context, Json, StepSkipped

TARGET = (0.98, math.inf)
DATA_TYPES = {
    "fp64": "float64",
    "fp32": "float32",
    "tf32": "float32",
    "fp16": "float16",
    "bf16": "bfloat16",
    "fp8": "float8_e4m3fn",
    "int8": "int8",
}
# wattmark-gpu's own sizes on a large card, for when it gave none.
USUAL_ORDER = 8192
USUAL_COPY_BYTES = 2 << 30
USUAL_TRANSFER_BYTES = 256 << 20

Work = Callable[[], Any]


def import_torch(context: Context) -> Any:
    status = context.steps.get("pytorch", {}).get("status")
    if status in ("skipped", "timeout"):
        raise StepSkipped("PyTorch could not be started")
    if importlib.util.find_spec("torch") is None:
        raise StepSkipped("PyTorch is not installed")
    torch = importlib.import_module("torch")
    if not torch.cuda.is_available():
        raise StepSkipped("PyTorch sees no GPU")
    return torch


def runs_per_second(torch: Any, work: Work, seconds: float) -> float:
    """By wattmark-gpu's method: a warm-up, then batches of 0.1 s that the device times."""

    def batch(count: int) -> float:
        begin, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        begin.record()
        for _ in range(count):
            work()
        end.record()
        end.synchronize()
        return max(float(begin.elapsed_time(end)) / 1000, 1e-6)

    # The first call loads libraries and chooses an algorithm.
    batch(1)
    count = 1
    until = time.monotonic() + min(seconds / 4, 0.5)
    while time.monotonic() < until:
        count = max(1, min(2000, int(min(0.1, seconds / 4) * count / batch(count))))
    until = time.monotonic() + seconds
    times = [batch(count)]
    while time.monotonic() < until:
        times.append(batch(count))
    return count * len(times) / sum(times)


def products(torch: Any, precision: str, order: int) -> dict[str, Work]:
    """Each layout that PyTorch offers. The inputs are even from -1 to 1, as wattmark-gpu's are."""
    torch.set_float32_matmul_precision("high" if precision == "tf32" else "highest")
    a, b = (torch.rand(order, order, device="cuda", dtype=torch.float64) * 2 - 1 for _ in range(2))
    if precision == "int8":
        a, b = ((each * 127).round() for each in (a, b))
    a, b = (each.to(getattr(torch, DATA_TYPES[precision])) for each in (a, b))
    transposed = b.t()
    if precision == "int8":
        return {"a @ b.t()": lambda: torch._int_mm(a, transposed)}
    if precision == "fp8":
        one = torch.ones((), device="cuda", dtype=torch.float32)
        return {
            "a @ b.t()": lambda: torch._scaled_mm(
                a,
                transposed,
                scale_a=one,
                scale_b=one,
                out_dtype=torch.bfloat16,
                use_fast_accum=True,
            )
        }
    return {"a @ b.t()": lambda: torch.mm(a, transposed), "a @ b": lambda: torch.mm(a, b)}


class Comparison:
    """PyTorch beside one of wattmark's benchmarks, on the same card and for as long."""

    def __init__(self, context: Context, benchmark: str, result: Json) -> None:
        self.context = context
        self.torch = import_torch(context)
        self.parameters = {**context.options.settings_of(benchmark), **result.get("parameters", {})}
        self.seconds = float(self.parameters.get("phase_time", context.lengths.loaded / 5))
        self.card: Json = {}
        gpus = result.get("gpus", []) if result.get("status") == "ok" else []
        # Old releases give no UUID, and then only a lone card is sure to be the same one.
        uuid = str(getattr(self.torch.cuda.get_device_properties(0), "uuid", ""))
        for gpu in gpus:
            if gpu["uuid"] == f"GPU-{uuid}" or (not uuid and len(gpus) == 1):
                self.card = gpu

    def rate(self, work: Work) -> float:
        return runs_per_second(self.torch, work, self.seconds)

    def record(self, name: str, theirs: float, **data: Any) -> None:
        data["opened_driver"] = has_opened_driver()
        ours = wattmark.metric(self.card, name)
        if ours is None and name not in self.card.get("absent", {}):
            text = f"not measured by wattmark on this card; PyTorch {theirs:.4g}"
            self.context.record(name, text, UNKNOWN, peer=theirs, **data)
        else:
            self.context.compare(name, ours, "PyTorch", theirs, TARGET, **data)


def describe(context: Context) -> None:
    torch = import_torch(context)
    # One small product, so that a PyTorch that hangs does so here, and not in every later step.
    runs_per_second(torch, products(torch, "fp32", 256)["a @ b"], 0)
    text = f"{torch.__version__}, on {torch.cuda.get_device_properties(0).name}"
    context.record("version", text, opened_driver=has_opened_driver())


def compare_gemm(precision: str, context: Context) -> None:
    result = wattmark.saved_result(context, "gpu-gemm")
    if result.get("status") == "failed":
        result = benchmarks.retry_gemm(context, precision)
    comparison = Comparison(context, "gpu-gemm", result)
    name = f"{precision}_flops"
    reason = comparison.card.get("absent", {}).get(name, "")
    # PyTorch would emulate what the card lacks, or raise.
    if "compute capability" in reason:
        context.record(name, f"not on this card: {reason}")
        return
    order = int(wattmark.metric(comparison.card, f"{precision}_order") or USUAL_ORDER)
    layouts = products(comparison.torch, precision, order)
    flops = {layout: 2 * order**3 * comparison.rate(work) for layout, work in layouts.items()}
    comparison.record(name, max(flops.values()), order=order, layouts=flops)


def compare_copy(context: Context) -> None:
    comparison = Comparison(context, "gpu-memory", wattmark.saved_result(context, "gpu-memory"))
    size = int(wattmark.metric(comparison.card, "buffer_size") or USUAL_COPY_BYTES)
    source, target = (comparison.torch.rand(size // 4, device="cuda") for _ in range(2))
    # Reads and writes together, as gpu-memory counts them.
    bandwidth = 2 * size * comparison.rate(lambda: target.copy_(source))
    comparison.record("copy_bandwidth", bandwidth, bytes=size)


def parse_size(text: str) -> int:
    """Such as 4096, 64M or 1GiB, as wattmark-gpu reads it."""
    digits = text.lower().rstrip("kmgtib")
    letter = text.lower()[len(digits) :].rstrip("ib")
    return int(float(digits) * (1 << 10 * ["", "k", "m", "g", "t"].index(letter)))


def compare_transfer(direction: str, context: Context) -> None:
    comparison = Comparison(context, "gpu-transfer", wattmark.saved_result(context, "gpu-transfer"))
    torch = comparison.torch
    size = parse_size(comparison.parameters.get("buffer", "0")) or USUAL_TRANSFER_BYTES
    host = torch.ones(size, dtype=torch.uint8, pin_memory=True)
    device = torch.ones(size, dtype=torch.uint8, device="cuda")
    source, target = (host, device) if direction == "to_device" else (device, host)
    bandwidth = size * comparison.rate(lambda: target.copy_(source, non_blocking=True))
    comparison.record(f"{direction}_bandwidth", bandwidth, bytes=size)


def main() -> None:
    """The load of last resort, for a card that wattmark-gpu cannot use."""
    torch = importlib.import_module("torch")
    work = products(torch, "fp32", USUAL_ORDER // 2)["a @ b"]
    runs_per_second(torch, work, 0)
    with open(os.environ[MARKS], "w") as marks:
        marks.write("mark load\0")
    runs_per_second(torch, work, 600)
