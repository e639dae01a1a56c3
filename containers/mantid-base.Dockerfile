FROM localhost/wattmark/science-base
RUN clone-pinned samtygier-stfc/mantid_imaging_cloud_bench /opt/bench \
 && clone-pinned samtygier-stfc/tomophantomtool /opt/tomophantomtool \
 && clone-pinned mantidproject/mantidimaging /tmp/mantidimaging stable \
 && micromamba create -y -n tomophantom -f /opt/tomophantomtool/environment.yaml \
 && CONDA_OVERRIDE_CUDA=12.2 micromamba create -y -n mantidimaging \
      -f /tmp/mantidimaging/environment.yml 'mantidimaging=2.8' \
 && micromamba clean -y --all && rm -rf /tmp/mantidimaging
WORKDIR /opt/bench
# It writes its time to ~/results/metrics.yml.
CMD ["env", "HOME=/root", "micromamba", "run", "-n", "mantidimaging", "python", "/opt/bench/do_recon.py", \
     "/opt/bench/data/Tomo/Spheres_0000.tiff", "/tmp/reconstruction"]
