# shellcheck shell=sh
# --can-run reads its files while the probe waits for cuInit.

# shellcheck source=tests/harness/binaries.sh
. "$ROOT/tests/harness/binaries.sh"

# Only a thorough reading finds that k.so has the runtime of CUDA 13 linked into it.
with_static_runtime() {
    strings_object names.o cudaErrorUnsupportedPtxVersion cudaErrorInsufficientDriver cudaErrorCdpVersionMismatch \
        cudaMemDiscardBatchAsync
    library k.so sm_70,sm_90 names.o
}

# reads_it STATUS TIMES: how often k.so is opened. The driver takes its time, as a real one does.
reads_it() {
    echo 'on cuInit sleep 500' >> profile
    expect "$1" strace -o trace -e trace=%file ./cuprobe --sysroot root --can-run k.so
    same "$(grep -c 'open.*"k.so"' trace)" "$2"
}

test_files_are_read_before_cuinit_returns() {
    needs_strace
    only_kinds static dynamic
    fatbin k sm_90
    fake_driver 'on cuInit hang' "log $PWD/calls"
    strace -o trace -e trace=%file ./cuprobe --can-run k > out 2> err &
    probe=$(hanging_pid)
    until_true grep -qs 'open.*"k"' trace
    empty err
    kill -KILL "$probe"
    wait $! && fail 'it passed without a driver'
    cause crash cuInit
}

test_a_right_forecast_reads_once() {
    needs_strace
    only_kinds static dynamic
    with_static_runtime
    fake_machine
    reads_it 0 1
    fake_driver 'cuda_version 12090'
    reads_it 1 1
    cause runtime-too-new 'CUDA 13'
    fake_driver 'compute_capability_major 7' 'compute_capability_minor 0'
    put "$(card 0)/device" 0x1db4
    reads_it 1 1
    cause runtime-too-new 'Use a build for sm_70'
}

test_a_wrong_forecast_changes_no_verdict() {
    with_static_runtime
    fake_machine
    fake_driver 'compute_capability_major 7' 'compute_capability_minor 0' 'on cuInit sleep 500'
    run 1 --sysroot root --can-run k.so
    cause runtime-too-new 'Use a build for sm_70'
}

test_a_driver_that_fails_ends_the_early_reading() {
    needs_strace
    only_kinds static dynamic
    for name in a b c d; do
        fatbin "k/$name" sm_90
    done
    fake_machine
    # An older driver and none that works both call for a thorough reading.
    fake_driver 'cuda_version 12090' 'on cuInit sleep 200' 'on cuInit fail 803'
    expect 5 strace -o trace -P "$PWD/k/a" -P "$PWD/k/d" -e trace=open,openat \
        -e inject=open,openat:delay_exit=2s:when=1 ./cuprobe --sysroot root --can-run "$PWD/k"
    same "$(grep -o 'k/[ad]"' trace | tr -d '"\n')" k/ak/ak/d
    has out k/d
    lacks err 'had not all been read'
}

test_under_a_timeout_the_driver_goes_first() {
    needs_strace
    only_kinds static dynamic
    fatbin k sm_90
    fake_driver 'on cuInit hang'
    expect 6 strace -o trace -e trace=open,openat ./cuprobe --can-run k -t 0.5
    cause timeout cuInit
    lacks trace '"k"'
}
