# shellcheck shell=sh
# What the cluster tests add to the usual start.

# shellcheck source=tests/harness/lib.sh
. "$ROOT/tests/harness/lib.sh"

# isolated FILE FUNCTION: runs it with cuprobe installed, and with a network, mounts and processes of
# its own. Slurm binds every address that it can, and this way no daemon outlives the test.
isolated() {
    [ "$(id -u)" -eq 0 ] || skip "needs root"
    needs ip
    # shellcheck disable=SC2016
    unshare --net --mount --uts --pid --kill-child --mount-proc sh -euc '
        . "$ROOT/tests/cluster/lib.sh"; . "$ROOT/tests/cluster/$1"
        ip link set lo up
        for folder in bin lib share; do
            mount -t tmpfs none "/usr/local/$folder"
        done
        make -s -C "$ROOT" install BINARY="$BUILD/cuprobe"
        "$2"' sh "$@"
}

# boot DIGIT: the fake machine is in that boot.
boot() {
    put proc/sys/kernel/random/boot_id "0000000$1-0000-0000-0000-000000000000"
}
