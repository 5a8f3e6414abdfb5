# shellcheck shell=sh
# Files that have the headers of GPU code, for --can-run.

# fatbin FILE CONTAINER...: tests/harness/fatbin.py says how to spell them.
fatbin() {
    needs python3
    mkdir -p "$(dirname -- "$1")"
    _file=$1
    shift
    python3 "$ROOT/tests/harness/fatbin.py" "$@" > "$_file"
}

# object FILE SECTION CONTAINER...
object() {
    _object=$1 _section=$2
    shift 2
    fatbin payload "$@"
    printf '.section %s,"a"\n.balign 8\n.incbin "payload"\n.section .note.GNU-stack,""\n' "$_section" |
        cc -c -x assembler - -o "$_object"
}

verdict_is() {
    _verdict=$1
    shift
    case $_verdict in
    no | partly) run 1 -f csv --can-run "$@" ;;
    *) run 0 -f csv --can-run "$@" ;;
    esac
    same "$* $(tail -n 1 out | cut -d , -f 7)" "$* $_verdict"
}

# library FILE 'CONTAINER...' [ARGUMENT OF cc]...: its soname is its name, and it needs each library given.
library() {
    _library=$1
    # shellcheck disable=SC2086
    object library.o .nv_fatbin $2
    shift 2
    mkdir -p "$(dirname "$_library")"
    cc -shared library.o -Wl,-soname,"${_library##*/}",--no-as-needed "$@" -o "$_library"
}

# program FILE [ARGUMENT OF cc]...
program() {
    _program=$1
    shift
    mkdir -p "$(dirname "$_program")"
    echo 'int main(void) { return 0; }' |
        cc -x c - -x none -Wl,--no-as-needed,--allow-shlib-undefined "$@" -o "$_program" 2> link.log || fail "$(cat link.log)"
}

# strings_object FILE TEXT...: each is a C string in .rodata.
strings_object() {
    _object=$1
    shift
    { printf '.section .rodata\n.byte 0\n' && printf '.asciz "%s"\n' "$@" && echo '.section .note.GNU-stack,""'; } |
        cc -c -x assembler - -o "$_object"
}

# imports_object FILE FUNCTION...
imports_object() {
    _object=$1
    shift
    { echo .data && printf '.quad %s\n' "$@" && echo '.section .note.GNU-stack,""'; } | cc -c -x assembler - -o "$_object"
}

# exports_object FILE FUNCTION...
exports_object() {
    _object=$1
    shift
    printf 'void %s(void) {}\n' "$@" | cc -fPIC -c -x c - -o "$_object"
}

# package NAME [FILE 'CONTAINER...']...: in $site, or else in site-packages.
package() {
    _package=${site:-site-packages}/$1
    shift
    mkdir -p "$_package"
    : > "$_package/__init__.py"
    while [ $# -gt 0 ]; do
        library "$_package/$1" "$2"
        shift 2
    done
}
