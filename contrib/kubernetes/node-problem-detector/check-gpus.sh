#!/bin/sh
# A custom plugin for node-problem-detector. Its arguments are more flags for cuprobe --health.
# It prints one line, and exits with 0 for healthy, 1 for a problem, and 2 for unknown.
#
# cuprobe runs in the file system that has the driver: the GPU Operator's container if there is one,
# and otherwise the host's. A pod that asked for GPUs could not start while the driver is broken.
root=${HOST_ROOT:-/host}
[ ! -e "$root/run/nvidia/driver/usr/bin/nvidia-smi" ] || root=$root/run/nvidia/driver

# The static binary runs from a descriptor, so the host needs no copy. The deadline is under the
# timeout in cuprobe-monitor.json.
check() {
    values=$(env -i PATH="$PATH" chroot "$root" /proc/self/fd/3 --health -f env -a status,host_action \
        -t "${CUPROBE_TIMEOUT:-45}" "$@" 3< "$(command -v cuprobe)")
    status=$?
}

check "$@"
# A mistake in the arguments must not turn the check off.
[ "$status" -ne 2 ] || [ $# -eq 0 ] || check
CUPROBE_STATUS='' CUPROBE_HOST_ACTION='' CUPROBE_ERROR_MESSAGE=''
eval "$values"

case $status in
# 7 means that the kernel log cannot be read, so host_action is unavailable.
0 | 7) echo 'cuprobe --health passes' && exit 0 ;;
1 | 3 | 4 | 5 | 6) verdict=1 ;;
*) verdict=2 ;;
esac
# Without the age of an Xid the message stays the same, and causes one event, not one for each run.
printf '%s (host_action=%s): %s\n' "${CUPROBE_STATUS:-not checked}" "${CUPROBE_HOST_ACTION:-unavailable}" \
    "${CUPROBE_ERROR_MESSAGE:-exit status $status; see the log of this pod}" | sed 's/ [0-9.]* [a-z]* ago//g' | cut -c 1-240
exit "$verdict"
