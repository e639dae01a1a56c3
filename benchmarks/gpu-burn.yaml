name: gpu-burn
purpose: Sustained load on all GPUs, with every result checked
duration: 10 min
install: scripts/build makes it, beside wattmark
tools: ['{bin}/wattmark-gpu', wattmark-gpu]
step: gpu-devices
parameters:
  device: {type: choice, choices: [gpu, cpu], default: gpu}
  backend: {type: choice, choices: [auto, cuda, opencl], default: auto}
  time: {type: duration, default: 10m, quick: 2s}
  precision: {type: choice, choices: [auto, fp64, fp32, tf32, fp16, bf16, fp8, int8], default: auto}
  order: {type: count, default: 0, help: 'Of the matrices; 0 to suit the device'}
  memory_share: {type: number, default: 0.9, help: Of the device's free memory}
command: ['{tool}', burn, --device, '{device}', --backend, '{backend}',
          --time, '{time}', --precisions, '{precision}', --order, '{order}',
          --memory-share, '{memory_share}']
reader: wattmark-gpu
trials: {least: 1, most: 1}
timeout: 5m
