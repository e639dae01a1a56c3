name: sciml-regression
purpose: sciml-bench's synthetic_regression, on large dense layers
duration: minutes
install: scripts/build-images sciml-regression
image: localhost/wattmark/sciml-regression
parameters:
  epochs: {type: integer, default: 5, quick: 1}
  hidden_size: {type: integer, default: 9000}
command: [sciml-bench, run, synthetic_regression, --output_dir=/root/results/, -b, hidden_size, '{hidden_size}',
          -b, epochs, '{epochs}']
headline: score
trials: {budget: 30m}
timeout: 6h
