# shellcheck shell=sh
# --smtest. tests/gpu has the same on silicon.

UNITS='int32 fp32 fp64 fp16 special shuffle shared mma.f64 mma.f16 mma.bf16 mma.tf32 mma.e4m3 mma.e5m2 mma.int8 mma.int4 mma.b1'

test_the_hash_sees_every_kind_of_wrong_result() {
    expect 0 "$BUILD/hash"
    has out 'sees them all'
}

test_each_gpu_gets_the_units_that_it_has() {
    while read -r major minor count last; do
        fake_driver 'multiprocessor_count 4' "compute_capability_major $major" "compute_capability_minor $minor"
        run 0 -a smtest_units,smtest_errors,smtest_names
        same "$(awk '{ print $1, $2, $NF }' out)" "$count 0 $last"
        empty err
    done <<'END'
3 5 6 shared
6 1 7 shared
7 0 8 mma.f16
7 5 11 mma.b1
8 6 14 mma.b1
12 0 16 mma.b1
END
    fake_driver 'multiprocessor_count 4'
    run 0 --smtest
    shows "smtest_names $UNITS"
}

test_a_failure_names_the_unit_and_the_sm() {
    for unit in $UNITS; do
        fake_driver 'multiprocessor_count 4' "bad_unit $unit"
        run 1 --smtest -a test,smtest_errors
        out_is 'fail|2'
        cause test-failed 0000:00:06.0 "$unit: the result of SM 1 differs from the others'"
        fake_driver 'multiprocessor_count 4' "zeros $unit"
        run 1 --smtest
        cause test-failed "$unit: the result of SMs 0, 1, 2, 3 differs from the host's"
    done
}

test_one_or_two_sms_have_no_majority() {
    fake_driver 'multiprocessor_count 2' 'bad_unit fp32'
    run 1 --smtest
    cause test-failed 'fp32: the results on SMs 0, 1 disagree'
    fake_driver 'multiprocessor_count 1' 'bad_unit fp32'
    run 1 --smtest
    cause test-failed 'fp32: the results on SM 0 disagree'
    fake_driver 'multiprocessor_count 1'
    run 0 --smtest
}

test_what_was_not_tested_is_a_note() {
    fake_driver 'multiprocessor_count 4' 'rejected e4m3'
    run 0 -a smtest_units,smtest_names
    has out 15
    lacks out e4m3
    has err 'note: ' 'could not compile' mma.e4m3
    fake_driver 'multiprocessor_count 4' 'reached_sms 3'
    run 0 -a smtest_units
    out_is 0
    has err 'ran on only 3 of 4 SMs'
}

test_each_pass_has_new_operands() {
    fake_driver 'multiprocessor_count 4' "log $PWD/calls"
    run 0 --smtest=3
    # The launch that the host knows is the same each time.
    same "$(grep '^operands-fp32' calls | sort -u | wc -l)" 7
}

test_health_runs_it_and_a_snapshot_may_lack_it() {
    fake_machine
    fake_driver 'multiprocessor_count 4' 'bad_unit shared'
    run 1 --sysroot root --health
    shows 'fail smtest'
    snap bad --health
    # Releases before this test know a failure by these two keys.
    has bad.snap ' step=smtest' ' wrong=the+result+of+SM+1'
    snap plain --test
    run 0 --from plain.snap --health
    shows 'note smtest'
    run 2 --from plain.snap --smtest
    run 0 --from "$ROOT/tests/fixtures/frozen-1.1.0/tested.snap" --health=full
    shows 'note smtest'
}
