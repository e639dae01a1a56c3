name: gpu-transfer
purpose: Copies to and from the host, and between GPUs
standard: true
duration: 30 s to 2 min
install: scripts/build makes it, beside wattmark
tools: ['{bin}/wattmark-gpu', wattmark-gpu]
step: gpu-devices
parameters:
  device: {type: choice, choices: [gpu, cpu], default: gpu}
  backend: {type: choice, choices: [auto, cuda, opencl], default: auto}
  phase_time: {type: number, default: 0.5, quick: 0.25, help: Seconds of each timed phase}
  buffer: {type: text, default: '0', help: 'Its size, such as 1G; 0 to suit the device'}
command: ['{tool}', transfer, --device, '{device}', --backend, '{backend}',
          --time, '{phase_time}', --buffer, '{buffer}']
reader: wattmark-gpu
trials: {budget: 30s}
timeout: 30m
