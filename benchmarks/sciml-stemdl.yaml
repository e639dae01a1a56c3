name: sciml-stemdl
purpose: sciml-bench's stemdl_classification, on electron diffraction
duration: minutes
install: scripts/build-images sciml-stemdl
image: localhost/wattmark/sciml-stemdl
parameters:
  epochs: {type: integer, default: 10, quick: 1}
command: [sciml-bench, run, stemdl_classification, --output_dir=/root/results/, -b, epochs, '{epochs}', -b, gpus, '-1']
headline: score
trials: {budget: 30m}
timeout: 6h
