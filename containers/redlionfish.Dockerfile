FROM localhost/wattmark/science-base
ENV PATH=/opt/conda/envs/redlionfish/bin:$PATH PYTHONPATH=/opt/RedLionfish
# It calls numpy.product, which NumPy 2 dropped.
RUN clone-pinned rosalindfranklininstitute/RedLionfish /opt/RedLionfish \
 && micromamba create -y -n redlionfish -c conda-forge python=3.11 numpy=1.26 scipy=1.13 reikna=0.8 \
      pyopencl=2024.2 ocl-icd-system \
 && micromamba clean -y --all \
 && mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd
COPY containers/redlionfish.py /opt/redlionfish.py
CMD ["python", "/opt/redlionfish.py", "256", "10"]
