#!/bin/sh
# Drains this node when CUDA is broken on it, with the cause as the reason. In slurm.conf:
#
#     HealthCheckProgram=/usr/local/sbin/health-check.sh
#     HealthCheckInterval=300
#
# slurmd passes no environment on. Set CUPROBE_CHECKS, and SLURM_CONF if it is not in the usual
# place, in /etc/default/cuprobe. A node with MIG needs other checks, such as -r pci_gpu_count=8.

export PATH=/usr/local/bin:/usr/bin:/bin
CUPROBE_CHECKS='-r device_count=pci_gpu_count'
# shellcheck source=/dev/null
[ ! -r /etc/default/cuprobe ] || . /etc/default/cuprobe

set -f
# shellcheck disable=SC2086
messages=$(cuprobe --quiet $CUPROBE_CHECKS 2>&1)
case $? in
0 | 8) exit 0 ;; # A GPU that is too busy to test is not broken.
2 | 126 | 127) logger -t cuprobe "$messages"; exit 1 ;; # A mistake here must not drain a cluster.
esac

# A reason that is already there may be an administrator's.
scontrol show node "$SLURMD_NODENAME" | grep -q 'State=[^ ]*DRAIN' ||
    scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN Reason="$(printf '%s\n' "$messages" | head -n 1)"
