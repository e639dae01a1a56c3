name: sciml-mnist
purpose: sciml-bench's mnist_tf_keras, a small network in TensorFlow
duration: minutes
install: scripts/build-images sciml-mnist
image: localhost/wattmark/sciml-mnist
command: [sciml-bench, run, mnist_tf_keras, --output_dir=/root/results/]
headline: score
trials: {budget: 30m}
timeout: 6h
