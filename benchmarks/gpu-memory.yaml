name: gpu-memory
purpose: The bandwidth of the device's own memory
standard: true
duration: 20 s
install: scripts/build makes it, beside wattmark
tools: ['{bin}/wattmark-gpu', wattmark-gpu]
step: gpu-devices
parameters:
  device: {type: choice, choices: [gpu, cpu], default: gpu}
  backend: {type: choice, choices: [auto, cuda, opencl], default: auto}
  phase_time: {type: number, default: 2, quick: 0.5, help: Seconds of each timed phase}
  buffer: {type: text, default: '0', help: 'Its size, such as 1G; 0 to suit the device'}
command: ['{tool}', memory, --device, '{device}', --backend, '{backend}',
          --time, '{phase_time}', --buffer, '{buffer}']
reader: wattmark-gpu
efficiency:
  bandwidth_per_watt: {per_watt: bandwidth, phase: copy, unit: B/s/W}
trials: {budget: 25s}
timeout: 15m
