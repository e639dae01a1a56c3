#!/bin/sh
# Slurm's Prolog and Epilog alike. Slurm drains a node whose hook fails, so this one never does.
# Its settings are in /etc/wattmark/slurm.yaml.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
case ${SLURM_SCRIPT_CONTEXT:-} in
  prolog_slurmd) wattmark slurm prolog "$@" ;;
  epilog_slurmd) wattmark slurm epilog "$@" ;;
esac
exit 0
