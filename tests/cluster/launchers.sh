# shellcheck shell=sh
# Snapshots and reports through the real pdsh, clush and Ansible, none of which needs ssh here.

# ./node NAME FLAG... runs cuprobe as that host: gpu3 has ECC off, gpu5 is dead, and gpu6 is absent.
nodes() {
    fake_machine 8
    for name in gpu1 gpu2 gpu4; do
        FAKE_CUDA=$name.profile fake_driver 'gpus 8'
    done
    FAKE_CUDA=gpu3.profile fake_driver 'ecc_enabled 0' 'gpus 8'
    FAKE_CUDA=gpu5.profile fake_driver 'on cuInit fail 802'
    cat > node <<END
#!/bin/sh
cd "$PWD" && [ -e "\$1.profile" ] || { echo "ssh: no route to \$1" >&2; exit 255; }
FAKE_CUDA=\$1.profile exec ./cuprobe --sysroot root --hostname "\$@"
END
    chmod +x node
}

finds_the_odd_ones() {
    run 1 --from - --compare --hosts 'gpu[1-6]' < gathered
    shows '3 hosts gpu[1-2,4]' 'gpu3 0-7 ecc_enabled yes no' 'gpu5 fabric-manager' '1 odd, 1 failed, 1 missing'
}

test_pdsh() {
    needs pdsh
    nodes
    pdsh -R exec -w 'gpu[1-6]' ./node %h --snapshot > gathered 2>&1
    finds_the_odd_ones
    dshbak -c < gathered > folded
    mv folded gathered
    finds_the_odd_ones

    pdsh -R exec -w 'gpu[1-3]' ./node %h > reports
    run 1 --from reports --compare
    shows 'gpu3 0-7 ecc_enabled yes no'
}

test_clush() {
    needs clush
    nodes
    for flag in -L -b -N; do
        clush -R exec -w 'gpu[1-6]' "$flag" ./node %h --snapshot > gathered 2>&1
        finds_the_odd_ones
    done
}

inventory() {
    for name; do
        echo "$name ansible_connection=local ansible_python_interpreter=/usr/bin/python3 cuprobe_path=$PWD/$name.copy"
    done > hosts
    export ANSIBLE_HOME="$PWD/ansible" ANSIBLE_REMOTE_TMP="$PWD/ansible" LC_ALL=C.UTF-8
}

test_ansible_ad_hoc() {
    needs ansible
    nodes
    inventory gpu1 gpu2 gpu3 gpu4 gpu5 gpu6
    for flag in -b -o; do
        ansible -i hosts all "$flag" -e ansible_become=false -a "$PWD/node {{ inventory_hostname }} --snapshot" > gathered 2>&1 || true
        finds_the_odd_ones
    done
}

test_the_ansible_playbook() {
    needs ansible-playbook jq
    fake_driver gpu
    inventory gpu1 gpu2
    export ANSIBLE_CACHE_PLUGIN=jsonfile ANSIBLE_CACHE_PLUGIN_CONNECTION="$PWD/facts"
    expect 0 ansible-playbook -i hosts "$ROOT/contrib/ansible/cuprobe.yml" -e "cuprobe_source=$BUILD/cuprobe" -l gpu1
    has out 'ok: NVIDIA H100 80GB HBM3, NVIDIA H100 80GB HBM3'
    cmp cuprobe gpu1.copy
    same "$(jq -c '.cuprobe | [.host, .devices[1].cuda_cores]' facts/gpu1)" '["gpu1",16896]'

    fake_driver 'on cuInit fail 802'
    expect 0 ansible-playbook -i hosts "$ROOT/contrib/ansible/cuprobe.yml" -e "cuprobe_source=$BUILD/cuprobe" -l gpu2
    has out 'fabric-manager: the driver is waiting'
}
