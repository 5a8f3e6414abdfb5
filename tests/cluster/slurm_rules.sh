# shellcheck shell=sh
# Each rule of the Slurm health check, run by hand. slurm.sh has it under slurmd.

# check STATUS GRES [STATE]: on the node n1. What it calls is in the file called.
check() {
    mkdir -p bin
    touch settings
    : > called
    printf '   Gres=%s\n   State=%s ThreadsPerCore=1\n   Comment=was State=DOWN\n' "$2" "${3:-IDLE}" > shown
    printf 'ClusterName=test\nSlurmctldHost=localhost\n' > slurm.conf
    cat > bin/scontrol <<END
#!/bin/sh
case \$2 in hostnames) exec $(command -v scontrol) "\$@" ;; node) exec cat shown ;; esac
echo "scontrol \$*" >> called
END
    cat > bin/cuprobe <<'END'
#!/bin/sh
case $1 in --from) exec ./cuprobe "$@" ;; esac
echo "${CUDA_VISIBLE_DEVICES:-all} $*" >> called
exec ./cuprobe --sysroot root "$@"
END
    printf '#!/bin/sh\necho "logger $*" >> called\n' > bin/logger
    chmod +x bin/*
    sed "s|PATH=/usr/local/bin|PATH=$PWD/bin|; s|/etc/default/cuprobe|$PWD/settings|; s|=/run/|=$PWD/|" \
        "$ROOT/contrib/slurm/health-check.sh" > check.sh
    expect "$1" env SLURMD_NODENAME=n1 SLURM_CONF="$PWD/slurm.conf" sh check.sh
    empty err
}

# prolog STATUS GPUS
prolog() {
    SLURM_SCRIPT_CONTEXT=prolog_slurmd CUDA_VISIBLE_DEVICES=$2 check "$1" gpu:2
}

# instances MINOR COUNT
instances() {
    for instance in $(seq "$2"); do
        put "proc/driver/nvidia/capabilities/gpu$1/mig/gi$instance/access" ''
    done
}

test_a_node_that_is_out_of_service_keeps_its_reason() {
    node 1
    xid 60 0 48
    for state in DOWN 'DOWN*' DOWN+NOT_RESPONDING MIXED+FAIL IDLE+DRAIN; do
        check 0 gpu:1 "$state"
        lacks called scontrol
    done
    for state in ALLOCATED IDLE+POWER_DOWN IDLE+CLOUD+POWERED_DOWN; do
        check 0 gpu:1 "$state"
        has called 'State=DRAIN Reason=cuprobe: gpu-needs-reset: '
    done
}

test_only_nvml_numbers_gpus_by_address() {
    needs scontrol
    node 2
    for lines in AutoDetect=nvidia 'NodeName=n[2-4] AutoDetect=nvml' 'AutoDetect=nvml\nNodeName=n[1-2] AutoDetect=off' \
        'Name=gpu # AutoDetect=nvml'; do
        printf '%b\n' "$lines" > gres.conf
        prolog 0 0
        has called '1 --health --test'
    done
    for lines in AutoDetect=nvml 'autodetect=NVML\r' 'NodeName=m1,n[0-4] AutoDetect=nvml\nAutoDetect=nvidia'; do
        printf '%b\n' "$lines" > gres.conf
        prolog 0 0
        has called '0 --health --test'
    done
    rm gres.conf
    uuid=$(./cuprobe -d 1 -a uuid)
    prolog 0 "$uuid"
    has called "$uuid --health --test"
}

test_the_prolog_checks_as_the_settings_say() {
    node 2
    xid 7200 0 48
    prolog 1 0
    for checks in '--since 1h -r device_count=2' '-r device_count=2 --since=1h' '--ignore-xid 63,48'; do
        echo "CUPROBE_CHECKS='$checks'" > settings
        prolog 0 0,1
        prolog 0 0
        lacks called scontrol logger
    done
}

test_mig_instances_are_counted() {
    node 2 'count 1'
    export FAKE_CUDA_NAME='H100 MIG 1g.10gb'
    # The kernel's count is not visible yet.
    check 0 gpu:1g.10gb:14
    lacks called scontrol
    instances 1 7
    for gres in gpu:1g.10gb:7,gpu:h100:1 gpu:8; do
        check 0 $gres
        lacks called scontrol
    done
    instances 0 1
    for gres in gpu:1g.10gb:14 'gpu:1g.10gb:7(S:0),gpu:2g.20gb:3(S:1)' gpu:9; do
        check 0 "$gres"
        has called 'Reason=cuprobe: requirement-failed: expected ' ' MIG instances, found 8'
    done
    for gres in gpu:1g.10gb:7,gpu:7g.80gb:1 gpu:1g.10gb:7,gpu:1c.7g.80gb:7 gpu:8; do
        check 0 $gres
        lacks called scontrol
    done
    # A reboot has turned MIG off.
    unset FAKE_CUDA_NAME
    node 2
    check 0 gpu:1g.10gb:14
    has called 'expected 14 MIG instances, found 0'
}

test_a_message_is_only_text_to_the_check() {
    # shellcheck disable=SC2016
    node 1 'name it'\''s $(touch ran) "*'
    echo "CUPROBE_CHECKS='-r name=H100'" > settings
    check 0 gpu:1
    # shellcheck disable=SC2016
    has called 'Reason=cuprobe: requirement-failed: ' '$(touch ran) "*'
    [ ! -e ran ] || fail "the shell ran a message"
}
