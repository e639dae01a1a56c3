name: wattmark gate
description: Fail a pull request that is slower than its base, beyond noise
inputs:
  base-command:
    description: A shell command for the base. It and new-command are run by turns
  new-command:
    description: A shell command for the change
  base:
    description: In place of the commands, a stored result or a baseline such as @main
  new:
    description: The result to set against it
  threshold:
    description: The loss that fails
    default: 5%
  metrics:
    description: What to judge, separated by spaces. Default is the headline, or wall_time
  allow:
    description: Differences to overlook, separated by spaces, such as hardware
  max-trials:
    description: The most trials of each command
  if-inconclusive:
    description: fail, or warn
    default: fail
outputs:
  verdict:
    description: pass, regression, inconclusive or incomparable
    value: ${{ steps.gate.outputs.verdict }}
  markdown:
    description: The file that holds the summary, for a comment
    value: ${{ steps.gate.outputs.markdown }}
  junit:
    description: The file that holds the JUnit XML
    value: ${{ steps.gate.outputs.junit }}
runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      # Inputs travel as variables, so none of them becomes a part of the script.
      env:
        BASE_COMMAND: ${{ inputs.base-command }}
        NEW_COMMAND: ${{ inputs.new-command }}
        BASE: ${{ inputs.base }}
        NEW: ${{ inputs.new }}
        THRESHOLD: ${{ inputs.threshold }}
        METRICS: ${{ inputs.metrics }}
        ALLOW: ${{ inputs.allow }}
        MAX_TRIALS: ${{ inputs.max-trials }}
        IF_INCONCLUSIVE: ${{ inputs.if-inconclusive }}
      run: '"$GITHUB_ACTION_PATH/deploy/gate-action.sh"'
