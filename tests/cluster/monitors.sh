# shellcheck shell=sh
# The recipes for NHC and node-problem-detector, against their protocols, and the alert rules.

DETECTOR=$ROOT/contrib/kubernetes/node-problem-detector

# nhc STATUS LINE: as NHC runs a line of nhc.conf under -a, where die returns and does not exit.
nhc() {
    printf '#!/bin/sh\nexec %s --sysroot root "$@"\n' "$PWD/cuprobe" > on_the_node
    chmod +x on_the_node
    # shellcheck disable=SC2016
    expect "$1" env CUPROBE=./on_the_node bash -c 'set -f; die() { echo "die $*"; }; syslog() { echo "syslog $*"; }
        . "$0"; eval "$1"' "$ROOT/contrib/nhc/cuprobe.nhc" "$2"
    empty err
}

test_the_check_for_nhc() {
    node 2
    nhc 0 "CUDA_VISIBLE_DEVICES= check_cuprobe -r 'device_count>=2'"
    empty out
    nhc 1 "check_cuprobe -r 'pci_gpu_count>=8'"
    out_is 'die 1 check_cuprobe:  cuprobe: requirement-failed: expected pci_gpu_count>=8, found 2'
    nhc 0 'check_cuprobe --mistyped'
    has out 'syslog check_cuprobe:  checking without'
    nhc 1 'CUPROBE=absent check_cuprobe'
    xid 60 1 48
    nhc 1 'check_cuprobe --mistyped'
    has out 'die 1 check_cuprobe:  cuprobe: gpu-needs-reset: GPU 0000:01:06.0'
    node 1 'on cuCtxCreate_v2 fail 2'
    put sys/module/nvidia_uvm/refcnt 2
    nhc 0 'check_cuprobe --memtest'
    node 1 'on cuInit hang'
    nhc 1 'TIMEOUT=1 check_cuprobe'
    has out 'cuprobe: timeout: ' 'within the 1 s'
}

# plugin STATUS [ARGUMENT...]: as the detector runs it, which reads both outputs to their ends.
plugin() {
    status=$1
    shift
    # shellcheck disable=SC2016
    expect "$status" bash -o pipefail -c '"$0" "$@" 2> >(cat >&2) | cat' "$DETECTOR/check-gpus.sh" "$@"
    same "$(wc -l < out)" 1
    [ "$(wc -c < out)" -le "$(jq .pluginConfig.max_output_length "$DETECTOR/cuprobe-monitor.json")" ] || fail "it is too long"
}

# The folder host is a root that has glibc and the fake driver, and no cuprobe.
plugin_keeps_the_protocol() {
    mkdir -p host/proc host/driver host/dev bin
    # shellcheck disable=SC2046
    cp -L --parents $(ldd "$BUILD/cuprobe-worker" "$BUILD/fake/libcuda.so.1" | grep -o '[[:space:]]/lib[^ ]*' | sort -u) host
    cp "$BUILD/fake/libcuda.so.1" host/driver
    mount --rbind /dev host/dev
    mount -t proc none host/proc
    # The fake driver needs what the plugin has removed from the environment.
    printf '#!/bin/sh\nFAKE_CUDA=/profile LD_LIBRARY_PATH=/driver exec %s "$@" --sysroot /root\n' "$(PATH=$PATH:/usr/sbin command -v chroot)" > bin/chroot
    chmod +x bin/chroot
    export PATH="$PWD/bin:/usr/local/bin:$PATH" HOST_ROOT="$PWD/host" CUDA_VISIBLE_DEVICES=
    cd host || exit
    export FAKE_CUDA="$PWD/profile"

    node 2
    plugin 0
    plugin 1 -r 'device_count>=8'
    has out 'requirement-failed (host_action='
    xid 60 1 48
    plugin 1 --mistyped
    out_is 'gpu-needs-reset (host_action=reset): GPU 0000:01:06.0 needs a reset after Xid 48 (double-bit ECC error)'
    rm root/dev/kmsg
    plugin 0
    node 1 'on cuCtxCreate_v2 fail 2'
    put sys/module/nvidia_uvm/refcnt 2
    plugin 2 --memtest
    node 1 'on cuInit hang'
    CUPROBE_TIMEOUT=0.5 plugin 1
    has out 'timeout (host_action=reboot)'
    HOST_ROOT=absent plugin 2
    has out 'not checked'

    node 1
    mkdir -p usr/bin ../operator/run/nvidia
    : > usr/bin/nvidia-smi
    ln -s "$PWD" ../operator/run/nvidia/driver
    HOST_ROOT=../operator plugin 0
}

test_the_plugin_for_node_problem_detector() {
    needs jq
    # The plugin may run cuprobe twice, and each run may end two seconds late.
    jq -e --argjson deadline "$(sed -n 's/.*CUPROBE_TIMEOUT:-\([0-9]*\).*/\1/p' "$DETECTOR/check-gpus.sh")" \
        '(.pluginConfig.timeout | rtrimstr("s") | tonumber) > 2 * ($deadline + 2) and .rules[0].condition == .conditions[0].type' \
        "$DETECTOR/cuprobe-monitor.json" > out || fail "the detector would not take these settings"
    isolated monitors.sh plugin_keeps_the_protocol
}

kube() {
    kubectl --kubeconfig /dev/null --cache-dir cache -s https://127.0.0.1:6443 --insecure-skip-tls-verify --token secret "$@"
}

manifests_are_accepted() {
    openssl genrsa -out key 2048 2> err
    echo secret,admin,1,system:masters > tokens
    etcd --data-dir etcd > etcd.log 2>&1 &
    kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir certificates --bind-address 127.0.0.1 \
        --advertise-address 192.0.2.1 --token-auth-file tokens --authorization-mode RBAC --allow-privileged \
        --service-cluster-ip-range 192.0.2.128/25 --service-account-key-file key --service-account-signing-key-file key \
        --service-account-issuer test > server.log 2>&1 &
    until_true kube get --raw /readyz > out 2> err
    expect 0 kube create serviceaccount default
    expect 0 kube apply --validate=strict --warnings-as-errors -f "$DETECTOR/daemonset.yaml" -f "$ROOT/contrib/kubernetes/pod.yaml"
    has out 'daemonset.apps/cuprobe created' 'pod/training created'
    expect 0 kube auth can-i patch nodes --subresource status --as system:serviceaccount:kube-system:cuprobe
    sed s/hostPID/hostPid/ "$DETECTOR/daemonset.yaml" > mistyped.yaml
    expect 1 kube apply --validate=strict -f mistyped.yaml
}

test_a_real_api_server_accepts_the_manifests() {
    for tool in kube-apiserver kubectl etcd openssl; do
        command -v $tool > /dev/null || skip "needs $tool; conda-forge has kubernetes and etcd"
    done
    isolated monitors.sh manifests_are_accepted
}

test_the_alert_rules() {
    needs promtool
    expect 0 promtool test rules "$ROOT/tests/fixtures/alerts.yml"
}
