FROM localhost/wattmark/sciml-base
RUN sciml-bench install stemdl_classification && sciml-bench download stemdl_ds1
CMD ["sciml-bench", "run", "stemdl_classification", "--output_dir=/root/results/", "-b", "epochs", "10", "-b", "gpus", "-1"]
