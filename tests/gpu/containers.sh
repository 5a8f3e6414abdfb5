# shellcheck shell=sh
# The real driver in containers that were given too little. All mounts are private to one command.

needs_containers() {
    [ "$(id -u)" -eq 0 ] || skip "needs root"
    needs unshare setpriv
    unshare -m true 2> /dev/null || skip "needs mount namespaces"
}

# with_dev STATUS COMMAND: runs cuprobe unprivileged, on a copy of /dev that the command has changed.
with_dev() {
    mkdir -p dev
    expect "$1" unshare -m sh -ec "mount -t tmpfs -o mode=755 none dev
        cp -a /dev/null /dev/nvidia* dev
        (cd dev && $2)
        mount --bind dev /dev
        exec setpriv --reuid 65534 --regid 65534 --clear-groups --no-new-privs ./cuprobe -q"
}

test_device_nodes() {
    needs_containers
    with_dev 0 true
    with_dev 5 'rm -r nvidia*'
    cause device-nodes-missing
    with_dev 5 'rm nvidia[0-9]*'
    cause device-nodes-missing
    with_dev 5 'rm nvidia-uvm*'
    cause uvm-unavailable
    for nodes in nvidiactl 'nvidia[0-9]*' nvidia-uvm; do
        with_dev 5 "chmod 600 $nodes"
        cause permission-denied EACCES
    done
}

# in_image STATUS ARGUMENT...: runs cuprobe in the folder image, which sees the host's kernel and GPUs.
in_image() {
    status=$1
    shift
    mkdir -p image/proc image/sys image/dev
    cp cuprobe image
    # shellcheck disable=SC2016
    expect "$status" env -u LD_LIBRARY_PATH -u NVIDIA_VISIBLE_DEVICES -u NVIDIA_DRIVER_CAPABILITIES \
        unshare -m sh -ec 'for tree in proc sys dev; do
        mount --rbind "/$tree" "image/$tree"; done; exec chroot image /cuprobe "$@"' sh "$@"
}

test_libraries() {
    needs_containers
    ldd cuprobe > /dev/null 2>&1 && skip "needs the static build"
    libcuda=$(./cuprobe -a libcuda_path)
    in_image 3
    cause no-loader

    ldd "$libcuda" | grep -o '/[^ ]*' | xargs cp -L --parents -t image
    in_image 3
    cause no-libcuda 'module is loaded'

    mkdir -p image/usr/local/nvidia/lib64
    : > image/usr/local/nvidia/lib64/libcuda.so.1
    in_image 3
    cause bad-libcuda 'an empty file'

    cp "$libcuda" image/usr/local/nvidia/lib64/libcuda.so.1
    in_image 3 -r 'device_count>0'
    cause libcuda-off-path
    in_image 1 --libcuda /usr/local/nvidia/lib64/libcuda.so.1 --test -d 0
    cause test-failed ptxjitcompiler
}
