FROM localhost/wattmark/science-base
ENV PATH=/opt/conda/envs/bench/bin:$PATH
RUN clone-pinned bryceshirley/sciml-bench /opt/sciml-bench Fixes-Bryce \
 && micromamba create -y -n bench -c conda-forge python=3.9 pip \
 && pip install --no-cache-dir /opt/sciml-bench \
 && micromamba clean -y --all
