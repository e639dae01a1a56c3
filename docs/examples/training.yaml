# For a train.py beside this file that prints a line such as
#   epoch 3: 41.2 s, 1213.6 samples/s, loss 0.214
name: training
purpose: Our model's training speed
parameters:
  epochs: {type: integer, default: 5, quick: 1}
  batch_size: {type: integer, default: 256}
command: [python3, -u, '{folder}/train.py', --epochs, '{epochs}', --batch-size, '{batch_size}']
metrics:
  samples_per_second: {unit: 1/s, better: higher, regex: '([\d.]+) samples/s', take: mean}
  epoch_time: {unit: s, better: lower, regex: '^epoch \d+: ([\d.]+) s', take: mean}
  loss: {better: lower, regex: 'loss (\S+)'}
efficiency:
  energy_per_sample: {energy_per: samples_per_second, unit: J/sample}
trials: {budget: 30m}
timeout: 2h
