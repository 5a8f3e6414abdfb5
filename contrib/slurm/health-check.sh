#!/bin/sh
# Drains this node when cuprobe --health fails, or it has fewer GPUs or MIG instances than its Gres.
# In slurm.conf:
#
#     HealthCheckProgram=/usr/local/share/cuprobe/slurm/health-check.sh
#     HealthCheckInterval=300
#     Prolog=/usr/local/share/cuprobe/slurm/health-check.sh
#
# As a prolog it also tests the job's GPUs. On a failure Slurm requeues the job, and holds it unless
# SchedulerParameters has nohold_on_prolog_fail. The prolog calls slurmctld only to drain the node, so it
# knows the Gres only from the last periodic check.
#
# To find a job's GPUs, gres.conf must use AutoDetect, or list File=/dev/nvidia[0-N] from 0 upwards.
#
# After a repair, run cuprobe --repaired ADDRESS before you resume the node, or it is drained again.
#
# slurmd passes no environment on. Put these settings in /etc/default/cuprobe, and also export
# SLURM_CONF there if slurm.conf is not in the usual place:
CUPROBE_CHECKS=         # More flags, with no quotes inside: '-r pci_gpu_count>=8 --ignore-xid 63'.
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

# Prints the line of cuprobe's output that names the failure.
failure_in() {
    printf '%s\n' "$1" | grep -a '^cuprobe: ' | grep -a -m 1 -vE '^cuprobe: (warning|note): '
}

# Prints three counts for a Gres such as gpu:h100:7(S:0-1),gpu:3g.40gb:2,shard:8: the whole GPUs; the
# MIG slices, of which a card has at most 7; and the GPU instances. Three of 1c.3g.40gb share one.
count_gres() {
    printf '%s\n' "$1" | sed 's/([^)]*)//g' | awk -v RS=, -F '[:\n]' '$1 == "gpu" {
        count = 1
        for (i = 2; i <= NF; i++) if ($i ~ /^[0-9]+$/) count = $i
        if (!match($2, /([0-9]c[.])?[0-9]g[.][0-9]+gb/)) { gpus += count; next }
        own = count * substr($2, RSTART, 1)
        slices += own
        match($2, /[0-9]g[.][0-9]+gb/)
        instances += own / substr($2, RSTART, 1)
    } END { print gpus + 0, slices + 0, int(instances + 0.99) }'
}

cuda_shows_mig() {
    ask -a mig 2> /dev/null | grep -qx 1
}

# CUDA does not list every MIG instance, so with MIG this counts the cards.
least_gpus() {
    if [ "$slices" -gt 0 ]; then
        echo "pci_gpu_count>=$((gpus + (slices + 6) / 7))"
    elif cuda_shows_mig; then
        echo "pci_gpu_count>=$(((gpus + 6) / 7))"
    else
        echo "device_count>=$gpus"
    fi
}

# Fails, and says why, if the kernel counts fewer MIG instances than the Gres has.
count_instances() {
    [ "$instances" -gt 0 ] || cuda_shows_mig || return 0
    per_card=$(ask --cards -a mig_instances 2> /dev/null)
    found=$(printf '%s\n' "$per_card" | awk '{ sum += $1 } END { print sum + 0 }')
    # The kernel's count is not visible if it has none where CUDA has one.
    [ "$found" -gt 0 ] || ! cuda_shows_mig || return 0

    expected=$instances
    # A Gres without types counts instances and whole cards alike.
    [ "$instances" -gt 0 ] || expected=$((gpus - $(printf '%s\n' "$per_card" | grep -cx 0)))
    [ "$found" -lt "$expected" ] || return 0
    echo "cuprobe: requirement-failed: expected $expected MIG instances, found $found"
    return 1
}

# scontrol expands a list of hosts without asking the controller.
is_among() {
    [ "$1" = "$node" ] || scontrol show hostnames "$1" | grep -qxF "$node"
}

# Prints this node's AutoDetect in lower case. A line that names the node overrides a general one.
autodetect() {
    for file in "$(dirname "${SLURM_CONF:-/etc/slurm/slurm.conf}")/gres.conf" /run/slurm/conf/gres.conf; do
        [ ! -r "$file" ] || break
    done
    awk '{
        sub(/#.*/, ""); gsub(/["\r]/, ""); method = names = ""
        for (i = 1; i <= NF; i++) {
            if (tolower($i) ~ /^autodetect=/) method = tolower(substr($i, 12))
            if (tolower($i) ~ /^nodename=/) names = substr($i, 10)
        }
        if (method && names) print method, names; else if (method) general = method
    } END { print general }' "$file" 2> /dev/null | while read -r method names; do
        [ -z "$names" ] || is_among "$names" || continue
        echo "$method"
        break
    done
}

# Under AutoDetect=nvml Slurm numbers GPUs by address, as CUDA does here, and otherwise by device file.
# A UUID needs no translation.
job_indexes() {
    if [ "$(autodetect)" = nvml ]; then
        echo "$job_gpus"
    else
        ask -a device_file,index 2> /dev/null | awk -v job="$job_gpus" '{ at[$1] = $2 } END {
            for (i = 1; i <= split(job, gpu, ","); i++)
                printf "%s%s", (i > 1 ? "," : ""), (("/dev/nvidia" gpu[i]) in at ? at["/dev/nvidia" gpu[i]] : gpu[i])
        }'
    fi
}

# Prints the flags that say how to check. Requirements are about the whole node, and not one job's GPUs.
flags_for_job() {
    while [ $# -gt 0 ]; do
        case $1 in
        --since | --ignore-xid | --timeout | -t | --libcuda | --hostname) printf '%s\n' "$1" "$2" && shift ;;
        --since=* | --ignore-xid=* | --timeout=* | -t?* | --libcuda=* | --hostname=*) printf '%s\n' "$1" ;;
        esac
        shift
    done
}

# Status 8 means too busy to test, which is not broken.
has_passed() {
    status=$1
    [ "$status" -eq 0 ] || [ "$status" -eq 8 ]
}

# Sets status, and output to what cuprobe said. It stops at the first step that fails.
# shellcheck disable=SC2046,SC2086
check() {
    output=$(cuprobe --health --snapshot $CUPROBE_CHECKS 2>&1)
    status=$? snapshot=$output
    if [ "$status" -eq 2 ] && [ -n "$CUPROBE_CHECKS" ]; then
        log "checking without CUPROBE_CHECKS: $(failure_in "$output")"
        CUPROBE_CHECKS=
        check
        return
    fi
    has_passed "$status" || return
    output=$(ask -r "$(least_gpus)" 2>&1)
    has_passed $? || return
    output=$(count_instances)
    has_passed $? || return
    [ -n "$job_gpus" ] || return
    output=$(CUDA_VISIBLE_DEVICES=$(job_indexes) cuprobe --health --test -q $(flags_for_job $CUPROBE_CHECKS) 2>&1)
    status=$?
}

# Whether the node is out of service already. POWERED_DOWN and its like are not.
is_out_of_service() {
    scontrol show node "$node" | sed -n 's/^ *State=\([^ ]*\).*/\1/p' | head -n 1 | grep -qE '(^|\+)(DRAIN|DOWN|FAIL)'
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
# shellcheck disable=SC2046
set -- $(count_gres "$gres")
gpus=$1 slices=$2 instances=$3
[ "$gpus" -gt 0 ] || [ "$slices" -gt 0 ] || exit 0

while :; do
    check
    reason=$(failure_in "$output")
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
is_out_of_service || scontrol update NodeName="$node" State=DRAIN Reason="${reason:-cuprobe: exit status $status}"
! in_prolog
