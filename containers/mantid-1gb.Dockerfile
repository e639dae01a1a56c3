FROM localhost/wattmark/mantid-base
RUN micromamba run -n tomophantom python /opt/tomophantomtool/tomophantomtool.py spheres_1GB.yaml data
