#!/bin/sh
# Drains this node when cuprobe --health fails, or it has fewer GPUs than its Gres. In slurm.conf:
#
#     HealthCheckProgram=/usr/local/share/cuprobe/slurm/health-check.sh
#     HealthCheckInterval=300
#     Prolog=/usr/local/share/cuprobe/slurm/health-check.sh
#
# As a prolog it also tests the job's GPUs. On a failure Slurm requeues the job, and holds it unless
# SchedulerParameters has nohold_on_prolog_fail. The prolog calls Slurm only to drain the node, so it
# knows the Gres only from the last periodic check.
#
# To find a job's GPUs, gres.conf must use AutoDetect, or list File=/dev/nvidia[0-N] from 0 upwards.
#
# slurmd passes no environment on. Put these settings in /etc/default/cuprobe, and also export
# SLURM_CONF there if slurm.conf is not in the usual place:
CUPROBE_CHECKS=         # More flags, with no quotes inside: '-r ecc_enabled=yes -r pci_gpu_count>=8'.
CUPROBE_FABRIC_WAIT=300 # Seconds that the fabric manager may take to start.

export PATH=/usr/local/bin:/usr/bin:/bin
settings=/etc/default/cuprobe
node=$SLURMD_NODENAME
waiting=/run/cuprobe-fabric.$node
last_gres=/run/cuprobe-gres.$node
job_gpus=${CUDA_VISIBLE_DEVICES:-}
unset CUDA_VISIBLE_DEVICES
export CUDA_DEVICE_ORDER=PCI_BUS_ID

# A mistake in the settings must neither drain a cluster nor turn the check off.
log() {
    logger -t cuprobe "$node: $1"
}

give_up() {
    log "not checked: $1"
    exit 0
}

in_prolog() {
    [ "${SLURM_SCRIPT_CONTEXT:-}" = prolog_slurmd ]
}

# ask FLAG...: puts a question to the snapshot that check took.
ask() {
    printf '%s\n' "$snapshot" | cuprobe --from - "$@"
}

# Prints the whole GPUs of a Gres such as gpu:h100:7(S:0-1),gpu:3g.40gb:2,shard:8, and then the MIG
# slices, of which a card has at most 7.
count_gres() {
    printf '%s\n' "$1" | sed 's/([^)]*)//g' | awk -v RS=, -F '[:\n]' '$1 == "gpu" {
        count = 1
        for (i = 2; i <= NF; i++) if ($i ~ /^[0-9]+$/) count = $i
        if (match($2, /([0-9]c[.])?[0-9]g[.][0-9]+gb/)) slices += count * substr($2, RSTART, 1)
        else gpus += count
    } END { print gpus + 0, slices + 0 }'
}

# CUDA does not list every MIG instance, so with MIG only the cards can be counted.
least_gpus() {
    if [ "$slices" -gt 0 ]; then
        echo "pci_gpu_count>=$((gpus + (slices + 6) / 7))"
    elif ask -a mig 2> /dev/null | grep -qx 1; then
        echo "pci_gpu_count>=$(((gpus + 6) / 7))"
    else
        echo "device_count>=$gpus"
    fi
}

# Slurm numbers GPUs by address under AutoDetect, as CUDA does here, and otherwise by device file.
job_indexes() {
    if grep -qsi '^[^#]*AutoDetect=nv' "$(dirname "${SLURM_CONF:-/etc/slurm/slurm.conf}")/gres.conf" /run/slurm/conf/gres.conf; then
        echo "$job_gpus"
    else
        ask -a device_file,index 2> /dev/null | awk -v job="$job_gpus" '{ at[$1] = $2 } END {
            for (i = 1; i <= split(job, gpu, ","); i++)
                printf "%s%s", (i > 1 ? "," : ""), (("/dev/nvidia" gpu[i]) in at ? at["/dev/nvidia" gpu[i]] : gpu[i])
        }'
    fi
}

# Status 8 means too busy to test, which is not broken.
has_passed() {
    status=$1
    [ "$status" -eq 0 ] || [ "$status" -eq 8 ]
}

# Sets status, and output to what cuprobe said.
check() {
    # shellcheck disable=SC2086
    output=$(cuprobe --health --snapshot $CUPROBE_CHECKS 2>&1)
    status=$? snapshot=$output
    if [ "$status" -eq 2 ] && [ -n "$CUPROBE_CHECKS" ]; then
        log "checking without CUPROBE_CHECKS: $(printf '%s\n' "$output" | grep -m 1 '^cuprobe: ')"
        CUPROBE_CHECKS=
        check
    elif has_passed "$status"; then
        output=$(ask -r "$(least_gpus)" 2>&1)
        has_passed $? && [ -n "$job_gpus" ] || return
        output=$(CUDA_VISIBLE_DEVICES=$(job_indexes) cuprobe --health --test -q 2>&1)
        status=$?
    fi
}

fabric_may_be_starting() {
    case $reason in
    'cuprobe: fabric-manager: '*) [ -s "$waiting" ] || date +%s > "$waiting" ;;
    *) rm -f "$waiting" ;;
    esac
    [ -s "$waiting" ] && [ $(($(date +%s) - $(cat "$waiting"))) -lt "$CUPROBE_FABRIC_WAIT" ]
}

# shellcheck source=/dev/null
if [ ! -r "$settings" ]; then
    :
elif mistake=$(sh -n "$settings" 2>&1); then
    . "$settings"
else
    log "checking without the settings: $mistake"
fi
case $CUPROBE_FABRIC_WAIT in
'' | *[!0-9]*) log 'CUPROBE_FABRIC_WAIT is not a number of seconds; using 300'; CUPROBE_FABRIC_WAIT=300 ;;
esac
set -f

if in_prolog; then
    gres=$(cat "$last_gres" 2> /dev/null) || gres=${job_gpus:+gpu}
else
    record=$(scontrol show node "$node" 2>&1) || give_up "$record"
    gres=$(printf '%s\n' "$record" | sed -n 's/^ *Gres=//p')
    printf '%s\n' "$gres" > "$last_gres.$$" && mv "$last_gres.$$" "$last_gres"
fi
counts=$(count_gres "$gres")
gpus=${counts% *} slices=${counts#* }
[ "$counts" != '0 0' ] || exit 0

while :; do
    check
    reason=$(printf '%s\n' "$output" | grep -m 1 '^cuprobe: ')
    fabric_may_be_starting || break
    # A job that started now would fail, so it waits.
    in_prolog || exit 0
    sleep 2
done

case $status in
0 | 8) exit 0 ;;
2 | 126 | 127) give_up "$output" ;;
# The GPUs of this Gres are another maker's.
3 | 4) ! printf '%s\n' "$snapshot" | grep -q '^cuprobe/.* other_gpus=[1-9]' || exit 0 ;;
esac

# A reason that is already there may be an administrator's.
scontrol show node "$node" | grep -q 'State=[^ ]*DRAIN' ||
    scontrol update NodeName="$node" State=DRAIN Reason="${reason:-cuprobe: exit status $status}"
! in_prolog
