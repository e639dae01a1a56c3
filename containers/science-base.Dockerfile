# CUDA 12, which still serves the V100.
FROM docker.io/nvidia/cuda:12.2.2-base-ubuntu22.04
COPY --from=docker.io/mambaorg/micromamba:1.5.10 /bin/micromamba /usr/local/bin/
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git wget libgl1 libglib2.0-0 \
 && rm -rf /var/lib/apt/lists/*
ENV MAMBA_ROOT_PREFIX=/opt/conda NVIDIA_DRIVER_CAPABILITIES=compute,utility PYTHONUNBUFFERED=1
# The workloads publish no releases, so each is pinned to its last commit before this day.
ENV PINNED_DAY=2024-10-01
COPY containers/clone-pinned.sh /usr/local/bin/clone-pinned
