name: gpu-peak
purpose: Fused multiply-adds in FP32 and FP64
standard: true
duration: 15 s
install: scripts/build makes it, beside wattmark
tools: ['{bin}/wattmark-gpu', wattmark-gpu]
step: gpu-devices
parameters:
  device: {type: choice, choices: [gpu, cpu], default: gpu}
  backend: {type: choice, choices: [auto, cuda, opencl], default: auto}
  phase_time: {type: number, default: 2, quick: 0.5, help: Seconds of each timed phase}
command: ['{tool}', peak, --device, '{device}', --backend, '{backend}',
          --time, '{phase_time}']
reader: wattmark-gpu
efficiency:
  flops_per_watt: {per_watt: flops, phase: fp32, unit: FLOP/s/W}
  fp32_flops_per_watt: {per_watt: fp32_flops, phase: fp32, unit: FLOP/s/W}
  fp64_flops_per_watt: {per_watt: fp64_flops, phase: fp64, unit: FLOP/s/W}
trials: {budget: 20s}
timeout: 15m
