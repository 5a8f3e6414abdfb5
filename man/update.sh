#!/bin/sh
# Copies the manual from stdin to stdout, with its lists of fields written afresh from the program.
# Usage: update.sh CUPROBE
set -eu

fields() {
    "$1" --list -f csv | tr -d '\r' | awk -F , -v scope="$2" '
        NR > 1 && ($2 ? "attribute" : $4) == scope {
            meaning = $0
            sub(/^[^,]*,[^,]*,[^,]*,[^,]*,"?/, "", meaning)
            sub(/"$/, "", meaning)
            printf ".It Cm %s Pq %s%s\n", $1, $2 ? $2 ", " : "", $3
            # mdoc wants lines of at most 80 bytes.
            if (length(meaning) > 75 && match(meaning, /: /)) {
                print substr(meaning, 1, RSTART)
                meaning = substr(meaning, RSTART + 2)
            }
            print meaning "."
        }'
}

while IFS= read -r line; do
    case $line in
    '.\" end of fields') generated= ;;
    esac
    [ -n "${generated:-}" ] || printf '%s\n' "$line"
    case $line in
    '.\" fields, written by make man: '*) fields "$1" "${line##* }" && generated=yes ;;
    esac
done
