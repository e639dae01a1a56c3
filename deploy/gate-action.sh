#!/usr/bin/env bash
# The body of action.yml, which passes its inputs as variables. Builds wattmark if it is not on PATH.
set -euo pipefail

if ! command -v wattmark >/dev/null; then
  root=$(cd "$(dirname "$0")/.." && pwd)
  "$root/scripts/build"
  PATH=$root/build/bin:$PATH
fi

folder=$(mktemp -d "$RUNNER_TEMP/wattmark-XXXXXX")
words=(--markdown "$folder/gate.md" --junit "$folder/gate.xml")
add() { [[ -z $2 ]] || words+=("--$1=$2"); }
add_each() {
  local values value
  read -r -d '' -a values <<<"$2" || true
  for value in "${values[@]}"; do add "$1" "$value"; done
}
add base-command "${BASE_COMMAND:-}"
add new-command "${NEW_COMMAND:-}"
add threshold "${THRESHOLD:-}"
add max-trials "${MAX_TRIALS:-}"
add_each on "${METRICS:-}"
add_each allow "${ALLOW:-}"
[[ -z ${BASE:-}${NEW:-} ]] || words+=(-- "${BASE:-}" "${NEW:-}")

status=0
wattmark gate "${words[@]}" || status=$?
[[ -e $folder/gate.md ]] || exit "$status"

verdicts=([0]=pass [1]=regression [3]=inconclusive [4]=incomparable)
cat "$folder/gate.md" >>"$GITHUB_STEP_SUMMARY"
printf '%s\n' "verdict=${verdicts[status]:-}" "markdown=$folder/gate.md" "junit=$folder/gate.xml" \
  >>"$GITHUB_OUTPUT"
if ((status == 3)) && [[ ${IF_INCONCLUSIVE:-} == warn ]]; then
  echo '::warning::wattmark could not tell whether this change is slower. See the summary.'
  exit 0
fi
exit "$status"
