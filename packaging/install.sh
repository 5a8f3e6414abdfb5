#!/bin/sh
# Installs the unpacked tarball that this script is in, under PREFIX or ~/.local. It needs no root.
# Usage: [DESTDIR=FOLDER] install.sh [PREFIX [SOURCE DESTINATION]]
set -eu

prefix=${1:-$HOME/.local}
case $prefix in
-*) sed -n '2,3s/^# //p' "$0" >&2 && exit 2 ;;
/*) ;;
*) prefix=$PWD/$prefix ;;
esac

# install_file SOURCE DESTINATION
install_file() {
    target=${DESTDIR:-}$prefix/$2
    case $2 in
    bin/* | *.sh) install -D -m 755 "$1" "$target" ;;
    *) install -D -m 644 "$1" "$target" ;;
    esac
    # These run without the user's PATH, so they name the prefix.
    case $2 in
    *.service | */health-check.sh | *.nhc) sed -i "s|/usr/local|$(printf '%s\n' "$prefix" | sed 's/[|&\]/\\&/g')|" "$target" ;;
    esac
}

if [ $# -eq 3 ]; then
    install_file "$2" "$3"
else
    cd "$(dirname "$0")"
    [ -x bin/cuprobe ] || { echo "install.sh: there is no bin/cuprobe beside this script" >&2 && exit 2; }
    find bin lib share -type f | while read -r file; do
        install_file "$file" "$file"
    done
    echo "Installed $prefix/bin/cuprobe"
fi
