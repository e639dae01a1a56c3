name: cpu
purpose: Integer speed of all usable CPUs
standard: true
duration: 30 s to 1 min
install: sudo apt-get install sysbench
uses_gpus: false
parameters:
  threads: {type: integer, default: cpus, help: Worker threads}
  max_prime: {type: integer, default: 20000, help: One event finds the primes up to this}
  time: {type: duration, default: 10s, quick: 1s, help: Length of a trial}
command: [sysbench, cpu, '--cpu-max-prime={max_prime}', '--threads={threads}', '--time={time}', run]
version:
  command: [sysbench, --version]
  old: '^0\.'
  old_command: [sysbench, --test=cpu, '--cpu-max-prime={max_prime}', '--num-threads={threads}',
                '--max-time={time}', --max-requests=2000000000, run]
reader: sysbench
timeout: 30s
