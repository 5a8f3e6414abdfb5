# shellcheck shell=sh
# The record of faults on silicon, in a folder of the test's own.

test_a_wrong_result_fails_beside_a_job_until_it_is_repaired() {
    export CUPROBE_STATE_DIR="$PWD/state"
    address=$(./cuprobe -d 0 -a pci_address)
    run 0 --health
    [ ! -e state ] || fail "a healthy machine was written to"
    faulty 1 'KERNEL=fp32 BAD_SM=3 BAD_ROUND=20' -d 0 --smtest
    has state/*.faults "fault kind=wrong_result address=$address uuid=$(./cuprobe -d 0 -a uuid)"

    CUPROBE_STATE_DIR='' ./cuprobe -d 0 --smtest=100000 > /dev/null 2>&1 &
    trap 'kill $! && wait' EXIT
    sleep 1
    run 1 --health -a pci_address,tested,action
    has out "$(printf '%s\t0\trepair' "$address")"
    cause test-failed 'had a wrong result in --smtest, found on' 'fp32'
    run 0 --repaired "$address"
    has out "$address: cleared a wrong result in --smtest"
    run 0 --health
}
