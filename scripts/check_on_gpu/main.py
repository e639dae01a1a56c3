"""Checks wattmark's sensors and benchmarks on a real NVIDIA card, beside nvidia-smi and PyTorch.

It needs build/bin and no network, and changes no setting. Results are saved as they come.
Exits 1 if a step fails or a target is missed, and 3 if something could not be judged.
"""

from __future__ import annotations

import argparse
import math
import shutil
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

from .plan import BENCHMARKS, STEPS
from .report import Report
from .step import FULL, QUICK, Options, Step
from .supervisor import Supervisor


def seconds(text: str) -> float:
    value = float(text)
    if not 0 < value < math.inf:
        raise ValueError(text)
    return value


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Steps: " + ", ".join(step.name for step in STEPS)
    )
    add = parser.add_argument
    built = Path(__file__).resolve().parents[2] / "build/bin"
    add("--bin", type=Path, default=built, metavar="DIR", help="holds wattmark and wattmark-gpu")
    add("--out", type=Path, default=Path(), metavar="DIR", help="default: the current folder")
    add("--steps", default="*", metavar="LIST", help="only these, such as 'counter-*,doctor'")
    add("--skip", default="", metavar="LIST", help="all but these")
    add("--budget", type=seconds, default=540, metavar="SECONDS", help="in all; default: 540")
    add("--timeout", action="append", default=[], metavar="STEP=SECONDS", help="for one step")
    add("--quick", action="store_true", help="short, coarse measurements, for a rehearsal")
    add("--set", action="append", default=[], metavar="BENCHMARK.KEY=VALUE")
    return parser


def matching_steps(patterns: str) -> set[str]:
    names: set[str] = set()
    for pattern in filter(None, patterns.split(",")):
        found = {step.name for step in STEPS if fnmatchcase(step.name, pattern)}
        if not found:
            raise ValueError(f"no step is called '{pattern}'. --help lists them")
        names |= found
    return names


def choose_steps(arguments: argparse.Namespace) -> list[Step]:
    chosen = matching_steps(arguments.steps) - matching_steps(arguments.skip)
    if not chosen:
        raise ValueError("--steps and --skip leave no step to run")
    timeouts: dict[str, float] = {}
    for setting in arguments.timeout:
        patterns, _, text = setting.partition("=")
        try:
            limit = seconds(text)
        except ValueError:
            raise ValueError(f"--timeout takes STEP=SECONDS, not '{setting}'") from None
        timeouts.update(dict.fromkeys(matching_steps(patterns), limit))
    # The driver's step always runs, because it finds out whether the GPU is real.
    return [
        step._replace(timeout=timeouts.get(step.name, step.timeout))
        for step in STEPS
        if step.name in chosen or step.name == "driver"
    ]


def check_before_starting(arguments: argparse.Namespace) -> None:
    for setting in arguments.set:
        if setting.partition(".")[0] not in BENCHMARKS or "=" not in setting:
            raise ValueError(
                f"--set takes BENCHMARK.KEY=VALUE for one of {', '.join(BENCHMARKS)}, "
                f"not '{setting}'"
            )
    for program in ("wattmark-gpu", "wattmark"):
        if not (arguments.bin / program).exists():
            raise ValueError(
                f"{arguments.bin} has no {program}. Run scripts/build where there is a network"
            )
    if shutil.which("nvidia-smi") is None:
        raise ValueError("nvidia-smi is not installed, so this machine has no NVIDIA driver")


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    options = Options(arguments.bin.resolve(), arguments.set, QUICK if arguments.quick else FULL)
    with tempfile.TemporaryDirectory(prefix="check-on-gpu-") as scratch:
        try:
            steps = choose_steps(arguments)
            check_before_starting(arguments)
            report = Report(arguments.out, Path(scratch), steps, arguments.quick)
        except (ValueError, OSError) as error:
            parser.error(str(error))
        interruption = Supervisor(options, report, arguments.budget).run(steps)
        report.finish()
    return 128 + interruption if interruption else report.exit_status()
