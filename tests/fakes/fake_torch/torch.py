"""Stands in for PyTorch on the stand-in's first GPU. It computes nothing and keeps its own clock,
so its speeds are exact whatever the machine is doing.

FAKE_TORCH has words of the form key=value:
  speed                multiplies every rate in RATES
  pids                 a file that gets the id of each process that holds a "context"
  WORK=raise|hang|crash  for a key of RATES, or for `import`
"""

import os
import signal
import subprocess
import time
from types import SimpleNamespace

__version__ = "stand-in"

SETTINGS = dict(word.split("=") for word in os.environ.get("FAKE_TORCH", "").split())
# Operations or bytes a second. Each differs, so that a figure shows which work was asked for.
RATES = {
    "fp64": 1,
    "fp32": 2,
    "tf32": 3,
    "fp16": 4,
    "bf16": 5,
    "fp8": 6,
    "int8": 7,
    "copy": 8,
    "to-device": 9,
    "to-host": 10,
}

float64, float32, float16, bfloat16, float8_e4m3fn = "fp64", "fp32", "fp16", "bf16", "fp8"
int8, uint8 = "int8", "uint8"
state = SimpleNamespace(clock=0.0, allows_tf32=False)


def misbehave(work):
    if SETTINGS.get(work) == "raise":
        raise RuntimeError(f"CUDA error in {work}")
    if SETTINGS.get(work) == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if SETTINGS.get(work) == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        print("hanging", flush=True)
        time.sleep(1e6)


def do(work, amount, slowdown=1):
    misbehave(work)
    state.clock += amount * slowdown / RATES[work] / float(SETTINGS.get("speed", 1))


class Tensor:
    def __init__(self, *shape, dtype=float32, device="cpu", pin_memory=False):
        self.shape, self.dtype, self.device, self.is_pinned = shape, dtype, device, pin_memory
        self.is_transposed = False

    def unchanged(self, *_):
        return self

    __mul__ = __sub__ = round = unchanged

    def to(self, dtype):
        return Tensor(*self.shape, dtype=dtype, device=self.device)

    def t(self):
        other = self.to(self.dtype)
        other.is_transposed = True
        return other

    def copy_(self, source, non_blocking=False):
        size = self.shape[0] * {float32: 4, uint8: 1}[self.dtype]
        if self.device == source.device == "cuda":
            do("copy", 2 * size)
        else:
            is_direct = non_blocking and (self.is_pinned or source.is_pinned)
            do("to-device" if self.device == "cuda" else "to-host", size, 1 if is_direct else 3)


rand = ones = Tensor


def set_float32_matmul_precision(level):
    state.allows_tf32 = level != "highest"


def multiply(work, a, b, slowdown=1):
    assert a.device == b.device == "cuda" and a.dtype == b.dtype
    do(work, 2 * a.shape[0] ** 3, slowdown)


def mm(a, b):
    assert a.dtype not in (int8, float8_e4m3fn)
    work = "tf32" if a.dtype == float32 and state.allows_tf32 else a.dtype
    multiply(work, a, b, 1.5 if b.is_transposed else 1)


def _int_mm(a, b):
    assert a.dtype == int8
    multiply("int8", a, b)


def _scaled_mm(a, b, scale_a, scale_b, out_dtype, use_fast_accum=False):
    assert a.dtype == float8_e4m3fn and b.is_transposed
    multiply("fp8", a, b, 1 if use_fast_accum else 1.2)


class Event:
    def __init__(self, enable_timing=False):
        assert enable_timing

    def record(self):
        self.time = state.clock

    def synchronize(self):
        time.sleep(0.01)

    def elapsed_time(self, end):
        return (end.time - self.time) * 1000


cuda = SimpleNamespace(
    Event=Event,
    is_available=lambda: True,
    get_device_properties=lambda _: SimpleNamespace(
        name="a stand-in", uuid="8932f930-0000-4000-8000-000000000000"
    ),
)

if "pids" in SETTINGS:
    # The real one starts workers too, which can outlive it.
    worker = subprocess.Popen(["sleep", "1000"])
    with open(SETTINGS["pids"], "a") as file:
        print(os.getpid(), worker.pid, file=file)
misbehave("import")
