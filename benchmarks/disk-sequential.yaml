name: disk-sequential
purpose: Large sequential reads
standard: true
duration: 2 min
install: sudo apt-get install fio
uses_gpus: false
step: scratch-file
parameters:
  directory: {type: folder, default: ., help: A folder on the disk to test, affects_work: false}
  pattern: {type: choice, choices: [read, write, rw], default: read}
  block_size: {type: size, default: 1M}
  engine: {type: choice, choices: [libaio, io_uring, posixaio, psync], default: libaio}
  depth: {type: integer, default: 64, help: Requests in flight}
  size: {type: size, default: 1G, quick: 128M, help: Of the scratch file}
  time: {type: duration, default: 60s, quick: 1s, help: Length of a trial}
  direct: {type: boolean, default: true, help: Bypass the page cache}
command: [fio, --name=disk-sequential, --filename=scratch, '--rw={pattern}', '--bs={block_size}',
          '--ioengine={engine}', '--iodepth={depth}', '--size={size}', '--runtime={time}',
          --time_based, --end_fsync=1, '--direct={direct}', --output-format=json]
reader: fio
trials: {least: 2, budget: 130s}
timeout: 2m
