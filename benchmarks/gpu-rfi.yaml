name: gpu-rfi
purpose: Flagging radio-frequency interference in spectra
duration: 30 s
install: scripts/build makes it, beside wattmark
tools: ['{bin}/wattmark-gpu', wattmark-gpu]
step: gpu-devices
parameters:
  device: {type: choice, choices: [gpu, cpu], default: gpu}
  backend: {type: choice, choices: [auto, cuda, opencl], default: auto}
  phase_time: {type: number, default: 3, quick: 0.5, help: Seconds of each timed phase}
  images: {type: text, default: '256,4001,0', help: 'Channels, times and images; 0 to suit the device'}
command: ['{tool}', rfi, --device, '{device}', --backend, '{backend}',
          --time, '{phase_time}', --images, '{images}']
reader: wattmark-gpu
efficiency:
  energy_per_sample: {energy_per: samples_per_second, phase: flagging, unit: J/sample}
trials: {budget: 40s}
timeout: 15m
