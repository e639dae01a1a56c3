"""Times RedLionfish on a seeded cube: redlionfish.py EDGE ITERATIONS.

Its usual entry point falls back to the CPU with only a log message, so the OpenCL routine is called
directly, and any device but a GPU is refused.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pyopencl
from RedLionfishDeconv.RLDeconv3DReiknaOCL import nonBlock_RLDeconvolutionReiknaOCL


def main() -> None:
    edge, iterations = (int(word) for word in sys.argv[1:3])
    devices = [each for platform in pyopencl.get_platforms() for each in platform.get_devices()]
    if not devices or not all(each.type & pyopencl.device_type.GPU for each in devices):
        sys.exit("error: OpenCL must offer GPUs and nothing else")
    print("device:", devices[0].name)

    volume = np.random.default_rng(1).uniform(1, 2, (edge,) * 3).astype(np.float32)
    bell = np.exp(-(np.linspace(-3, 3, 15) ** 2))
    spread = np.einsum("i,j,k", bell, bell, bell).astype(np.float32)
    # The first call compiles the kernels.
    nonBlock_RLDeconvolutionReiknaOCL(volume, spread, niter=1)
    began = time.perf_counter()
    result = nonBlock_RLDeconvolutionReiknaOCL(volume, spread, niter=iterations)
    seconds = time.perf_counter() - began
    # Richardson-Lucy keeps the total intensity.
    if result is None or not abs(result.mean() / volume.mean() - 1) < 0.05:
        sys.exit("error: the deconvolution gave a wrong answer")

    folder = Path("/root/results")
    folder.mkdir(exist_ok=True)
    (folder / "metrics.yml").write_text(f"time: {seconds:.6f}\n")


main()
