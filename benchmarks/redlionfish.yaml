name: redlionfish
purpose: RedLionfish's Richardson-Lucy deconvolution of a volume
duration: 1 min
install: scripts/build-images redlionfish
image: localhost/wattmark/redlionfish
parameters:
  edge: {type: integer, default: 256, quick: 64, help: Of the cube}
  iterations: {type: integer, default: 10}
command: [python, /opt/redlionfish.py, '{edge}', '{iterations}']
headline: score
trials: {budget: 2m}
