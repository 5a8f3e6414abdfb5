#!/bin/sh
# Copies cuprobe to each node of an allocation and names the odd ones. Arguments go to each node:
#
#     salloc -N 64 --exclusive --gres=gpu:8 survey.sh --measure
set -eu

copy=${TMPDIR:-/tmp}/cuprobe.$SLURM_JOB_ID
on_each_node() {
    srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 "$@"
}

sbcast --force "$(command -v cuprobe)" "$copy"
# A node's failure is in its snapshot, so its task succeeds, and srun lets the others finish.
# shellcheck disable=SC2016
on_each_node sh -c '"$0" --snapshot --hostname "$SLURMD_NODENAME" "$@" 2> /dev/null; rm -f "$0"' "$copy" "$@" |
    cuprobe --from - --compare --hosts "$SLURM_JOB_NODELIST"
