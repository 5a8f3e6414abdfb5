# shellcheck shell=sh
# The file of the record of faults: where it is, its format, and what can happen to it.

# shellcheck source=tests/harness/remembering.sh
. "$ROOT/tests/harness/remembering.sh"

test_each_host_name_has_its_own_record() {
    remembering 2
    xid 60 1 64
    live 1 --health
    restart
    live 1 --health --hostname other
    put proc/sys/kernel/hostname n1.rack2
    live 0 --health
}

test_a_copied_tree_and_a_test_library_have_no_record() {
    needs_strace
    remembering 2 'on cuLaunchKernel corrupt'
    for flag in '--sysroot root' "--libcuda $BUILD/fake/libcuda.so.1"; do
        # shellcheck disable=SC2086
        expect 1 env -u CUPROBE_STATE_DIR strace -f -o trace -e trace=%file ./cuprobe $flag --test
        lacks trace /var/lib/cuprobe
    done
    expect 2 env CUPROBE_STATE_DIR= ./cuprobe --sysroot root --repaired "$FIRST"
    has err "echo 'cuprobe: repaired $FIRST' > /dev/kmsg"
}

test_the_default_folder_needs_no_set_up() {
    needs_namespaces
    node 1 'on cuLaunchKernel corrupt'
    mkdir lib
    expect 1 env -u CUPROBE_STATE_DIR unshare -Urm sh -c 'mount --bind lib /var/lib && exec ./cuprobe --test'
    has lib/cuprobe/*.faults 'fault kind=wrong_result'
}

test_everyone_reads_it_and_only_its_owner_writes() {
    needs setpriv
    only_kinds static dynamic
    [ "$(id -u)" = 0 ] || skip "needs root"
    remembering 2
    xid 60 1 64
    (umask 077 && live 1 --health)
    same "$(stat -c %a state "$RECORD" "$RECORD.lock" | xargs)" '755 644 600'
    restart
    cp "$BUILD/cuprobe" open
    cp "$RECORD" before
    nobody='setpriv --reuid 65534 --regid 65534 --clear-groups'
    # shellcheck disable=SC2086
    {
        expect 0 $nobody ./open --sysroot root --cards -a action
        out_is none repair
        for target in "$SECOND" "$FIRST"; do
            expect 2 $nobody ./open --sysroot root --repaired "$target"
            has err 'Permission denied' 'as root'
        done
    }
    same_files before "$RECORD"
}

test_a_damaged_record_keeps_its_sound_lines() {
    remembering 2
    holder python
    xid 60 0 64
    xid 60 1 64
    live 1 --health
    restart
    cp "$RECORD" whole
    while read -r damage; do
        eval "$damage" < whole > "$RECORD"
        live 1 --health -d 1
        has err 'warning: record-damaged' "$RECORD"
    done <<'END'
sed '2s/address=0/address=x/'
sed '2s/found=/found=x/'
sed '2s/ kind=/\x00kind=/'
sed '3s/GPU-a1a1/GPU-/'
sed 1d
sed '$d'
END
    sed '1s/^/\xef\xbb\xbf/; s/$/\r/; s/ code=/ later=1 code=/' whole > "$RECORD"
    live 1 --health
    lacks err record-damaged
    for text in '' 'junk'; do
        printf %s "$text" > "$RECORD"
        health 0
        has err record-damaged
    done
    xid 5 1 48
    live 1 --health
    has "$RECORD" code=48
    has "$RECORD.damaged" junk
}

test_a_record_that_cannot_be_written_changes_no_verdict() {
    needs_namespaces
    remembering 2
    holder python
    xid 60 0 64
    live 1 --health
    cp "$RECORD" before
    xid 50 1 48
    # The record itself fills this disk.
    expect 1 unshare -Urm sh -c "mount -t tmpfs -o size=4k none state && cp before $RECORD &&
        { ./cuprobe --sysroot root --health -q; status=\$?; cp $RECORD after; exit \$status; }"
    has err 'warning: record-not-written' 'No space left'
    same_files before after
    sed -i 1s/1/2/ "$RECORD"
    cp "$RECORD" before
    live 1 --health
    has err 'only a newer cuprobe' record-not-written
    live 2 --repaired all
    same_files before "$RECORD"
    export CUPROBE_STATE_DIR="$PWD/before/state"
    live 1 --health
    has err 'Not a directory'
    live 2 --repaired all
}

test_a_kill_in_the_middle_loses_nothing() {
    needs_strace
    remembering 2
    holder python
    xid 60 0 64
    live 1 --health
    cp "$RECORD" before
    xid 50 1 48
    for call in fchmod fsync '?rename,?renameat,?renameat2'; do
        expect 1 strace -f -o trace -e "inject=$call:signal=KILL" ./cuprobe --sysroot root --health
        has err record-not-written
        same_files before "$RECORD"
    done
    live 1 --health
    has "$RECORD" code=48 code=64
}

test_runs_at_the_same_time_lose_nothing() {
    needs flock
    remembering 2
    holder python
    mkdir state
    for code in 48 62 64 74 95 119; do
        cp -a root "root$code"
        echo "4,0,9,-;NVRM: Xid (PCI:0000:01:06): $code, fault" > "root$code/dev/kmsg"
    done
    # While the lock is held, all of them read the empty record, and none writes.
    exec 9> "$RECORD.lock"
    flock 9
    for code in 48 62 64 74 95 119; do
        ./cuprobe --sysroot "root$code" --health -q 2> /dev/null 9>&- &
    done
    sleep 1
    [ ! -e "$RECORD" ] || fail "a writer did not wait for the lock"
    exec 9>&-
    wait
    same "$(grep -o 'code=[0-9]*' "$RECORD" | sort -V | xargs)" 'code=48 code=62 code=64 code=74 code=95 code=119'
}

test_a_full_record_keeps_the_gravest_fault_of_each_card() {
    remembering 2
    holder python
    xid 60 1 48
    live 1 --health
    for round in 1 2 3; do
        restart "$round"
        [ "$round" != 1 ] || wrap
        awk -v round="$round" 'BEGIN { for (i = 0; i < 100; i++)
            printf "4,%d,99990000000,-;nvidia-nvswitch0: SXid (PCI:0000:d1:00.0): %d, Fatal, x\n", 900001 + i, 1000 * round + i }' >> root/dev/kmsg
        rm -rf "root/$(card 1)" "root/proc/driver/nvidia/gpus/$SECOND"
        driver 'count 1'
        live 1 --health
    done
    same "$(grep -c '^fault' "$RECORD")" 128
    has "$RECORD" "address=$SECOND"
}

test_the_first_format_still_opens() {
    remembering 2
    mkdir state
    cp "$ROOT/tests/fixtures/record-1.faults" "$RECORD"
    xid 99999 0 119
    live 0 --cards -a action
    out_is reset repair
    lacks err record-damaged
    live 0 --repaired all
    has out 'a wrong result in --smtest' 'Xid 64' 'Xid 63' 'an error in --memtest' 'a wrong copy' 'nvidia_uvm' 'SXid 20034'
    lacks out 'Xid 119'
}
