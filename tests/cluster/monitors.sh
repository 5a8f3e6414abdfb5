# shellcheck shell=sh
# The manifests for Kubernetes, and the alert rules.

DETECTOR=$ROOT/contrib/kubernetes/node-problem-detector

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
