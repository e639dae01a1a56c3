"""The steps, with the most valuable first. Each timeout leaves room for a slow start."""

from functools import partial

from . import benchmarks, pytorch, runs
from .call_costs import measure_call_costs
from .counter_loss import measure_counter_loss
from .counter_steps import measure_counter_steps
from .driver import describe_driver
from .load import choose_load
from .recording import record_load_step
from .step import Step

BENCHMARKS = ["gpu-gemm", "gpu-memory", "gpu-transfer", "gpu-burn", "gpu-peak", "gpu-rfi"]


def benchmark(name: str, timeout: float) -> Step:
    return Step(name, timeout, partial(benchmarks.run_benchmark, name))


STEPS = [
    Step("driver", 40, describe_driver),
    Step("load", 80, choose_load),
    # This gives the counter's period, which the next step fits its windows to.
    Step("counter-steps", 45, measure_counter_steps),
    Step("counter-loss", 150, measure_counter_loss),
    Step("nvml-calls", 40, measure_call_costs),
    Step("recording", 50, record_load_step),
    Step("run-steady", 60, runs.run_steady_job),
    Step("run-bursty", 60, runs.run_bursty_job),
    Step("doctor", 40, runs.run_doctor),
    # The first import of PyTorch reads gigabytes from disk, so it has a step to itself.
    Step("pytorch", 75, pytorch.describe),
    # PyTorch follows each benchmark at once, and the burn comes later, so that both sides get a
    # card that is equally warm.
    benchmark("gpu-gemm", 120),
    *(
        Step(f"pytorch-{precision}", 40, partial(pytorch.compare_gemm, precision))
        for precision in pytorch.DATA_TYPES
    ),
    benchmark("gpu-memory", 60),
    Step("pytorch-copy", 30, pytorch.compare_copy),
    benchmark("gpu-transfer", 90),
    Step("pytorch-to-device", 30, partial(pytorch.compare_transfer, "to_device")),
    Step("pytorch-to-host", 30, partial(pytorch.compare_transfer, "to_host")),
    Step("gpu-burn", 120, benchmarks.run_burn),
    benchmark("gpu-peak", 45),
    benchmark("gpu-rfi", 60),
    Step("run-100ms", 60, partial(runs.run_steady_job, options=["--interval", "100ms"])),
]
