---
# The tarball from scripts/package, on this machine.
wattmark_package: >-
  {{ query('fileglob', playbook_dir ~ '/../build/dist/wattmark-*-' ~ ansible_facts.architecture ~ '.tar.gz')
     | sort | last | default('') }}
# auto (a branch that suits the card), none, or a branch such as 580. An installed driver is kept.
wattmark_driver: auto
# auto (podman, or docker on Ubuntu 22.04), podman, docker or none.
wattmark_engine: auto
# Let the group "energy" read the CPU's energy counters.
wattmark_rapl: false
# Install the prolog and epilog that measure every Slurm job. slurm.conf must name them.
wattmark_slurm_hooks: false
# Reboot if a new driver needs it.
wattmark_reboot: false
# How many nodes are changed at a time. Ansible takes this from -e, and not from the inventory.
wattmark_serial: [1, 25%]
# A specification on this machine. With one, a node that is unfit or does not meet it fails.
wattmark_expect: ""
