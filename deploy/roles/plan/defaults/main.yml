---
# The tarball from scripts/package, on this machine.
wattmark_package: >-
  {{ query('fileglob', playbook_dir ~ '/../build/dist/wattmark-*-' ~ ansible_facts.architecture ~ '.tar.gz')
     | sort | last | default('') }}
# auto (a branch that suits the card), none, or a branch such as 580.
wattmark_driver: auto
# podman, docker or none.
wattmark_engine: podman
# Let the group "energy" read the CPU's energy counters.
wattmark_rapl: false
# Reboot if a new driver needs it.
wattmark_reboot: false
# A specification on this machine. With one, a node that is unfit or does not meet it fails.
wattmark_expect: ""
