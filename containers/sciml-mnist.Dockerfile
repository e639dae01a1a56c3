FROM localhost/wattmark/sciml-base
RUN sciml-bench install mnist_tf_keras && sciml-bench download mnist
CMD ["sciml-bench", "run", "mnist_tf_keras", "--output_dir=/root/results/"]
