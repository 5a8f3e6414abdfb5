# shellcheck shell=sh
# The manual, the README and the completions, held to the program.

MANUAL=$ROOT/man/cuprobe.1

flags() {
    sed -n 's/^FLAG([A-Z0-9_]*, [^,]*, "\([a-z0-9-]*\)".*/\1/p' "$ROOT/src/cli/flags.def"
}

test_the_manual_has_every_field_and_key() {
    for page in cuprobe-fields.7 cuprobe-snapshot.5; do
        sh "$ROOT/man/update.sh" ./cuprobe < "$ROOT/man/$page" > fresh
        cmp -s fresh "$ROOT/man/$page" || fail "run make man"
    done
    for field in $(./cuprobe --list | cut -d ' ' -f 1); do
        has "$ROOT/man/cuprobe-fields.7" ".It Cm $field Pq"
    done
    printf '#define KEY_AS(tag, type, member, key) key\n#include "model/records.def"\n' |
        cc -E -P -iquote "$ROOT/src" - | grep -oE '[A-Za-z0-9_]+' | sort > expected
    sed -n 's/^\.It \(Li\|Ev\) //p' "$ROOT/man/cuprobe-snapshot.5" | sort > found
    same_files expected found
}

test_the_manual_has_every_flag_format_and_status() {
    sed -n "s/^FLAG([A-Z0-9_]*, '\(.\)', \"\([a-z0-9-]*\)\".*/Fl \1 , Fl -\2/p; s/^FLAG([A-Z0-9_]*, 0, \"\([a-z0-9-]*\)\".*/Fl -\1/p" \
        "$ROOT/src/cli/flags.def" | sort > expected
    sed -n 's/^\.It \(\(Fl . , \)*Fl -[a-z0-9-]*\).*/\1/p' "$MANUAL" | sort > found
    same_files expected found
    same "$(./cuprobe --help | sed -n 's/^STYLE: *//p; s/^FORMAT: *//p' | tr ' ' '\n' | sort)" \
        "$(sed -n 's/^\.It Cm \([a-z]*\)$/\1/p' "$MANUAL" | sort)"
    same "$(sed -n 's/^\.It \([0-9]\)$/\1/p' "$MANUAL" | wc -l)" "$(grep -c '^    STATUS_' "$ROOT/src/base/base.h")"
}

test_the_manual_has_every_cause() {
    grep '^    STATUS_' "$ROOT/src/base/base.h" | tr -d ' ,' | awk '{ print "s/ " substr($1, 8) "$/ " NR - 1 "/" }' > numbers
    sed -n 's/^[A-Z_]*([a-z0-9_]*,[A-Z, ]* "\([a-z-]*\)", \([A-Z_]*\),.*/.It Cm \1 Pq \2/p' "$ROOT"/src/check/causes.def "$ROOT"/src/check/*/causes.def |
        sed -f numbers | sort -u > expected
    grep -x '\.It Cm [a-z-]* Pq [0-9]' "$MANUAL" | sort > found
    same_files expected found
}

# shellcheck disable=SC2016
test_the_readmes_examples() {
    fake_machine 8
    fake_driver 'gpus 8'
    snap one
    clones one.snap 1 511 | sed '/gpu017/s/ 32=1/ 32=0/; /gpu204.*card3/s/ width=16/ width=8/' > fleet
    awk '/^```/ { inside = $0 == "```console"; next } inside' "$ROOT/README.md" > expected
    [ "$(grep -c '^\$ ' expected)" -ge 8 ] || fail "the examples were not found"

    ln -s "$ROOT/demo" demo
    fake_machine
    : > root/dev/kmsg
    fake_driver 'free_memory 84465025024'

    sed -n 's/^\$ //p' expected | while IFS= read -r command; do
        printf '$ %s\n' "$command"
        case $command in *--health) command="$command --sysroot root" ;; esac
        PATH=$PWD:$PATH sh -c "$command" 2>&1 || true
    done > found
    same_files expected found

    run 0
    sed -n '/^```text$/,/^```$/p' "$ROOT/README.md" | grep -vxF -f out > shortened
    same "$(cat shortened)" "$(printf '%s\n' '```text' '  ...' '```')"
}

test_the_demo_needs_no_driver() {
    expect 0 env -u LD_LIBRARY_PATH sh "$ROOT/demo/run.sh" ./cuprobe
    has out 'Result = PASS' '$ cuprobe --from demo/h100.snap' 'cuprobe: gpu-needs-reset: ' 'cuprobe: firmware-missing: ' '# Real: ' '# Simulated: '
    has out "$(printf '132\t9.0')"
    shows 'pass burn' '0000:01:06.0 reset' 'gpu3 0 ecc_enabled yes no' 'gpu5 0 measured_bandwidth_gbs'
}

# completes LINE: bash's offers for the line's last word.
completes() {
    bash -c '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _cuprobe ./cuprobe "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"' \
        "$ROOT/contrib/completion/cuprobe.bash" cuprobe "$@"
}

test_bash_completion() {
    needs bash
    same "$(completes -- | tr ' ' '\n' | sort)" "$(flags | sed 's/^/--/' | sort)"
    same "$(completes -a name,warp)" name,warp_size
    same "$(completes --require = cuda_)" 'cuda_version cuda_cores'
    same "$(completes -f p) $(completes --arch s)" 'prometheus sm spack'
}

test_zsh_completion() {
    needs zsh
    same "$(grep -o '[{,'\''*]--[a-z0-9-]*' "$ROOT/contrib/completion/_cuprobe" | sed 's/.*--//' | sort)" "$(flags | sort)"
    cat > typist <<'END'
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D; bindkey -e; PS1=ready'> '"
for line in '--snap' '-a name,warp_' '--arch=cm' '-f prom'; do
    zpty -r shell seen '*ready> *'
    zpty -w -n shell "./cuprobe $line"$'\t\C-aecho >> lines \r'
done
zpty -r shell seen '*ready> *'
END
    expect 0 timeout 30 zsh -f typist "$ROOT/contrib/completion"
    mv lines out
    out_is './cuprobe --snapshot' './cuprobe -a name,warp_size' './cuprobe --arch=cmake' './cuprobe -f prometheus'
}

test_each_mutant_still_applies() {
    only_kinds static
    expect 0 sh "$ROOT/tests/mutants/run.sh" --check
}
