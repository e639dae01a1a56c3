# Gates a merge request against its target. The runner needs wattmark on PATH.
performance:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - git fetch origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - git worktree prune && git worktree add --detach base FETCH_HEAD
    - make -C base && make
    - wattmark gate --base-command base/solve --new-command ./solve --markdown gate.md --junit gate.xml
  allow_failure:
    exit_codes: [3]  # Inconclusive shows as a warning.
  artifacts:
    when: always
    expose_as: wattmark gate
    paths: [gate.md]
    reports:
      junit: gate.xml
