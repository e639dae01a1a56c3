FROM localhost/wattmark/mantid-base
RUN micromamba run -n tomophantom python /opt/tomophantomtool/tomophantomtool.py spheres_8GB.yaml data
