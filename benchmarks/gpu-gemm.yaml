name: gpu-gemm
purpose: Matrix products in seven precisions, with the error of each
standard: true
duration: about 1 min
install: scripts/build makes it, beside wattmark
tools: ['{bin}/wattmark-gpu', wattmark-gpu]
step: gpu-devices
parameters:
  device: {type: choice, choices: [gpu, cpu], default: gpu}
  backend: {type: choice, choices: [auto, cuda, opencl], default: auto}
  phase_time: {type: number, default: 2, quick: 0.5, help: Seconds of each timed phase}
  precisions: {type: text, default: auto, help: 'Some of fp64,fp32,tf32,fp16,bf16,fp8,int8'}
  order: {type: count, default: 0, help: 'Of the matrices; 0 to suit the device'}
command: ['{tool}', gemm, --device, '{device}', --backend, '{backend}',
          --time, '{phase_time}', --precisions, '{precisions}', --order, '{order}']
reader: wattmark-gpu
efficiency:
  flops_per_watt: {per_watt: flops, phase: fp32, unit: FLOP/s/W}
  fp64_flops_per_watt: {per_watt: fp64_flops, phase: fp64, unit: FLOP/s/W}
  fp32_flops_per_watt: {per_watt: fp32_flops, phase: fp32, unit: FLOP/s/W}
  tf32_flops_per_watt: {per_watt: tf32_flops, phase: tf32, unit: FLOP/s/W}
  fp16_flops_per_watt: {per_watt: fp16_flops, phase: fp16, unit: FLOP/s/W}
  bf16_flops_per_watt: {per_watt: bf16_flops, phase: bf16, unit: FLOP/s/W}
  fp8_flops_per_watt: {per_watt: fp8_flops, phase: fp8, unit: FLOP/s/W}
  int8_flops_per_watt: {per_watt: int8_flops, phase: int8, unit: FLOP/s/W}
trials: {budget: 75s}
timeout: 30m
