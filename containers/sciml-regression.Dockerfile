FROM localhost/wattmark/sciml-base
RUN sciml-bench install synthetic_regression
CMD ["sciml-bench", "run", "synthetic_regression", "--output_dir=/root/results/", "-b", "hidden_size", "9000", "-b", "epochs", "5"]
