#!/usr/bin/env bash
# pytorch.sh WATTMARK STAND_IN_NVML_FOLDER: installs the Python package with pip, and measures real
# PyTorch with it, alone and under torchrun. The GPU's side is a stand-in that draws 200 W.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../../scripts/lib.sh"

wattmark=$1
prefix=$(from_conda_forge pytorch-cpu pip)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r python tests/python/train.py "$scratch"
cd "$scratch"
export HOME=$scratch XDG_CONFIG_HOME=$scratch PATH=$prefix/bin:$PATH PYTHONPATH=$scratch/installed
export LD_LIBRARY_PATH=$2 FAKE_NVML='gpus=1 watts=200' GLOO_SOCKET_IFNAME=lo
python -m pip install --quiet --no-index --no-build-isolation --target installed ./python
[[ -e installed/wattmark/py.typed ]] || fail 'the installed package is not marked as typed'
# The first import reads hundreds of megabytes, which later ones find in the cache.
python train.py 0

# check NAME STEPS_IN_AN_EPOCH COMMAND...
check() {
  local epochs
  for epochs in 3 20; do
    "$wattmark" run --out "$1-$epochs" --gpus all --carbon fixed:100 -- "${@:3}" "$epochs"
  done
  "$wattmark" forecast "$1-3" --phase epoch --count 20 --json >forecast.json
  jq -e --argjson steps "$2" --slurpfile forecast forecast.json '
    def near($truth; $share): (. / $truth - 1 | fabs) < $share;
    . as $run | (.phases[] | select(.name == "epoch")) as $epoch
    | ["wall_time", "energy", "carbon"] as $names
    | ($names | map($forecast[0].metrics[.].value / $run.metrics[.].value) | debug) as $ratios
    | ($ratios | all(near(1; 0.1)))
      and .series.loss.count == 20 * $steps and .series.loss.last < .series.loss.first / 2
      and $epoch.count == 20 and $epoch.work.amount == 20 * 1024
      and ($epoch.metrics.energy_per_entry.value | near($epoch.metrics.energy.value / 20; 0.001))
      and ($epoch.metrics.gpu_energy.value | near(200 * $epoch.metrics.wall_time.value; 0.05))' \
    "$1-20/summary.json" || fail "the figures of $1 are wrong"
  "$wattmark" report "$1-20" --output report.html
  grep -q '"title": "loss"' report.html || fail "the report of $1 has no curve of the loss"
}

check alone 64 python train.py
port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
check torchrun 32 torchrun --nproc-per-node=2 --master-addr=127.0.0.1 --master-port="$port" train.py
